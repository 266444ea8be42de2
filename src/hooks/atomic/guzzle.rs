//! The exceptions to Guzzle's entries in the list, without which ordinary requests would not overlap.

use crate::engine::{Frame, Value};

pub fn is_of_guzzle(object: &Value) -> bool {
    object.class().is_some_and(|class| class.name_bytes().starts_with(b"GuzzleHttp\\"))
}

fn is_in(frame: Frame, class: &str) -> bool {
    frame.function().and_then(|function| function.class()).is_some_and(|own| own.is_named(class))
}

/// Whether `frame` runs the one queue of all promises only for a redirect or a retry of this task's own
/// synchronous request. No other task can be waiting for that callback.
pub fn is_own_synchronous_step(top: Frame, frame: Frame) -> bool {
    if !is_in(frame, "GuzzleHttp\\Promise\\TaskQueue") {
        return false;
    }
    let above = || top.stack().take_while(|above| above.id() != frame.id());
    let waiter = frame.stack().find(|below| !below.is_under(&["GuzzleHttp\\Promise\\"]));
    waiter.is_some_and(|waiter| is_in(waiter, "GuzzleHttp\\Client"))
        && above().any(|above| is_in(above, "GuzzleHttp\\Handler\\CurlHandler"))
        && !above().any(|above| is_in(above, "GuzzleHttp\\Client"))
}
