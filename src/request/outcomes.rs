//! What the ways in which a request's code can end mean for it.

use crate::core::Current;
use crate::engine::request::RequestGlobals;
use crate::engine::{self, PhpResult, Thrown};

/// `first`, unless `then` failed as well or instead. No failure is lost, and an exit always wins.
pub fn both<T>(first: PhpResult<T>, then: PhpResult) -> PhpResult<T> {
    match (first, then) {
        (first, Ok(())) => first,
        (Err(first), Err(then)) if first.is_exit() => Err(then.superseding(&PhpResult::<()>::Err(first))),
        (Err(first), Err(then)) if !then.is_exit() => Err(first.with_failures([then])),
        (_, Err(then)) => Err(then),
    }
}

/// Whether the running code has called `exit()`, and is not just being unwound by another's.
pub fn is_own_exit(thrown: &Thrown) -> bool {
    thrown.is_script_exit() && !Current::find().is_some_and(|current| current.is_dying())
}

/// Whether the code in force has run into a fatal error. SOAP's own bailouts leave none behind.
pub fn has_crashed() -> bool {
    engine::has_bailed_out() && RequestGlobals::has_fatal_error()
}
