//! Steps of a library that a cancellation must not cut in half: it would be left with a live connection
//! and a wrong idea of it. Libraries do know what to do about a connection that is closed.

use super::rules::Kind;
use super::verdicts;
use crate::core::Current;
use crate::engine::Frame;
use crate::hooks::gate;

/// Whether the running call is part of a method that the list calls `whole`, and not of a callback of it.
#[cold]
pub fn is_in_whole_step(current: &Current) -> bool {
    let is_callback = |frame: &Frame| {
        frame
            .function()
            .is_some_and(|function| function.is_closure() && !function.class().is_some_and(|class| class.is_supplied()))
    };
    let is_listed = |frame: Frame| {
        frame.called_class().zip(frame.function()).is_some_and(|(class, function)| {
            let rules = verdicts::rules_of(class);
            rules.1.iter().any(|rule| rule.kind == Kind::Whole && rule.covers_method(Some(function.name())))
        })
    };
    Frame::with_current(|top| gate::frames_in_scope(current, top).take_while(|it| !is_callback(it)).any(is_listed))
}
