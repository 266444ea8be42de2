//! Steps of a library that a cancellation must not cut in half: it would be left with a live connection
//! and a wrong idea of it. Libraries do know what to do about a connection that is closed.

use super::frames::frames_in_scope;
use super::rules::{self, Kind};
use crate::core::Current;
use crate::engine::Frame;

/// Whether a method of this kind in the list is running, and each closure that it is running `is_own`. That is
/// given the closure and the name of the entry.
fn is_in_step(current: &Current, kind: Kind, is_own: impl Fn(Frame, &str) -> bool) -> bool {
    Frame::with_current(|top| {
        let frames = || frames_in_scope(current, top);
        let closures = |count| frames().take(count).filter(|it| it.function().is_some_and(|it| it.is_closure()));
        frames().enumerate().any(|(above, frame)| {
            let Some((class, function)) = frame.called_class().zip(frame.function()) else { return false };
            let rules = rules::rules_of(class);
            let mut steps = rules.1.iter().filter(|it| it.kind == kind && it.covers_method(Some(function.name())));
            steps.any(|step| closures(above).all(|closure| is_own(closure, &step.name)))
        })
    })
}

/// Whether the running call is part of such a step, and of no closure that this runs.
pub fn is_in_uninterruptible_step(current: &Current) -> bool {
    is_in_step(current, Kind::Whole, |closure, _| {
        closure.function().and_then(|it| it.class()).is_some_and(|it| it.is_supplied())
    })
}

/// Whether the running code is part of such a step. The library's own closures are, and those of our packages.
pub fn in_uninterruptible_method() -> bool {
    is_in_step(&Current::anywhere(), Kind::Whole, |closure, step| {
        closure.is_under(&["Phaenon\\", step.split_inclusive('\\').next().unwrap_or(step)])
    })
}

/// Whether the running call is under a method that would swallow a cancellation, and lose what it is sending.
#[cold]
pub fn is_shielded(current: &Current) -> bool {
    is_in_step(current, Kind::Shielded, |_, _| true)
}
