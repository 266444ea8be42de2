//! Fatal errors, which are a `longjmp`, and panics, which must not reach PHP.

use super::{PhpResult, Thrown};
use ext_php_rs::zend::{CatchError, try_catch};
use std::panic::AssertUnwindSafe;

/// Continues a fatal error. Nothing on the way is dropped.
pub fn bail_out() -> ! {
    // SAFETY: PHP runs all request code under a bailout point.
    unsafe { ext_php_rs::zend::bailout() }
}

/// Runs `body`; if a fatal error passes through it, runs `recover` before letting the error go on.
pub fn on_bailout<T>(body: impl FnOnce() -> PhpResult<T>, recover: fn()) -> PhpResult<T> {
    match try_catch(AssertUnwindSafe(body)) {
        Ok(result) => result,
        Err(CatchError::Bailout) => {
            recover();
            bail_out()
        }
        Err(_) => Err(Thrown::internal_error()),
    }
}

/// Runs `body`; `None` means that a fatal error ended it, which the caller must [`bail_out`] with.
pub fn catch_bailout<T>(body: impl FnOnce() -> PhpResult<T>) -> Option<PhpResult<T>> {
    match try_catch(AssertUnwindSafe(body)) {
        Err(CatchError::Bailout) => None,
        other => Some(other.unwrap_or_else(|_| Err(Thrown::internal_error()))),
    }
}

/// Runs `body`, turning a panic into an `Error`.
pub fn without_panic<T>(body: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
    std::panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(Thrown::internal_error()))
}
