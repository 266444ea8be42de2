//! When amp's classes are stood in for, and which of them stand for a cancellation.

use crate::core::{Cancellations, Reason, Timeout};
use crate::engine::{Class, Frame, PhpResult, Thrown, Value};
use crate::request_local;
use std::cell::Cell;

request_local! {
    static SCOPE_WAS_USED: Cell<bool> = false;
}

pub fn note_scope_use() {
    SCOPE_WAS_USED.set(true);
}

pub fn is_after_scope() -> bool {
    SCOPE_WAS_USED.get()
}

/// Until `Scope` is used, a test such as `class_exists()` fails, or libraries would take us for amp.
pub fn is_used() -> bool {
    is_after_scope() || is_needed()
}

/// Whether the class is asked for by more than a test. Libraries test for `DeferredFuture` to learn
/// whether amp 3 is installed, and then call its functions.
pub fn is_needed() -> bool {
    !Frame::with_current(|top| top.is_testing_for_class())
}

pub struct Amp;

impl Cancellations for Amp {
    fn exception(&self, reason: &Reason) -> Thrown {
        let cancelled = |previous| Class::load("Amp\\CancelledException")?.construct(&[previous]);
        let made = match reason {
            Reason::Requested(chain) => return chain[0].clone(),
            Reason::Ended => cancelled(Value::null()),
            Reason::Deadline(timeout) => Class::load("Amp\\TimeoutException")
                .and_then(|class| class.construct(&[timeout.message().as_str().into()]))
                .and_then(cancelled),
        };
        made.map_or_else(
            |thrown| thrown,
            |value| Thrown::from_value(value).unwrap_or_else(|| Thrown::error("Cancelled")),
        )
    }

    fn token(&self, timeout: Option<&Timeout>) -> PhpResult<Value> {
        let arguments = timeout.map(|timeout| [(timeout.at.0 as i64).into(), timeout.message().as_str().into()]);
        Class::load("Phaenon\\Internal\\Token")?.construct(arguments.as_ref().map_or(&[], |it| it))
    }

    fn exception_of(&self, token: &Value) -> Value {
        token.property("exception")
    }
}
