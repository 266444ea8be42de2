//! Deciding whether other tasks may run during a wait. They may only if all the code on the stack, C or
//! PHP, is known to bear that. Anywhere else the wait is atomic.

use super::cause::Cause;
use super::frames::{frames_in_scope, is_safe};
use super::marks::Marks;
use super::{magic, stretches, variables};
use crate::core::{Current, Terms};
use crate::engine::Frame;
use crate::request_local;
use crate::spec::{SAPI_ADAPTER, settings};
use std::cell::RefCell;

request_local! {
    /// For the checker, while that is on.
    static LAST_CAUSE: RefCell<Option<String>> = None;
}

/// Why the task is atomic whichever frames it is in.
fn standing_cause(current: &Current, top: Frame) -> Option<Cause<'static>> {
    let scope = current.scope.as_ref()?;
    if scope.runs_alone() {
        return Some(Cause::Other("in a scope that was opened in atomic code"));
    }
    stretches::find_open(current, scope, top)
        .or_else(|| variables::changed(scope).map(Cause::Rule))
        .or_else(|| super::wordpress::cause(current, top))
}

/// Why the running code is atomic, if it is.
pub fn find_cause<'a>(current: &Current, top: Frame<'a>) -> Option<Cause<'a>> {
    let (mut marks, mut lowest) = (Marks::default(), top);
    for frame in frames_in_scope(current, top) {
        lowest = frame;
        let Some(function) = frame.function() else { continue };
        if !function.is_user() || frame.is_callback() {
            if function.class().is_some_and(|class| function.is_user() && class.is_named(SAPI_ADAPTER)) {
                if function.name() == b"read" { continue } else { return None }
            }
            if !is_safe(frame, function) && !magic::is_allowed(frame, function) {
                return Some(Cause::Engine(frame));
            }
        }
        if function.is_user() && marks.is_atomic_at(current, top, frame, function) {
            return marks.conclude(current, top);
        }
    }
    // Another extension's coroutine has a stack of its own, which ends nowhere.
    if current.scope.is_some() && lowest.caller().is_none() {
        return Some(Cause::Engine(lowest));
    }
    marks.conclude(current, top).or_else(|| standing_cause(current, top))
}

pub fn is_atomic(current: &Current) -> bool {
    Frame::with_current(|top| find_cause(current, top).is_some())
}

/// Whether the running code, and all that led to it, can bear other tasks running.
#[inline(never)] // Its locals would stay on the stack of a parked task.
pub fn may_park(current: &Current) -> bool {
    let is_checking = settings().check;
    let note = |cause: &Cause| {
        if is_checking {
            LAST_CAUSE.set(Some(cause.to_string()))
        }
    };
    (is_checking || current.can_switch())
        && Frame::with_current(|top| find_cause(current, top).inspect(note).is_none())
        && current.can_switch()
}

/// Why [`may_park`] has last said no, since this was last asked.
pub fn take_last_cause() -> Option<String> {
    LAST_CAUSE.take()
}

/// For a wait for other tasks.
pub fn terms(current: &Current, cancellable: bool) -> Terms {
    Terms { cancellable, is_atomic: !may_park(current) }
}
