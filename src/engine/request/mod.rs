//! The engine's globals that belong to one web request or to one task.
//!
//! Each kind is a value with a `swap` method, which exchanges it with what is in force. So while it
//! is swapped in, it holds what it displaced, and it must be swapped out before it is dropped.

mod error_handlers;
mod extensions;
#[cfg(not(php84))]
pub mod form;
mod globals;
mod ini;
pub mod input;
pub mod intercept;
pub mod observers;
pub mod output;
pub mod server;
pub mod session;
pub mod superglobals;

pub use error_handlers::ErrorHandlers;
pub use globals::{Body, RequestGlobals, RequestInfo};

use super::{Value, eg, sys};

globals! {
    sg: sapi_globals_struct = sapi_globals or sys::tsrm_get_ls_cache().byte_add(sys::sapi_globals_offset);
    og: zend_output_globals = output_globals or sys::ts_resource_ex(sys::output_globals_id, std::ptr::null_mut());
}

/// Exchanges each `$saved` place with the `$live` one.
macro_rules! exchange {
    ($($saved:expr => $live:expr),* $(,)?) => {{ $(std::ptr::swap(&raw mut $saved, &raw mut $live);)* }};
}
use exchange;

/// Once the executor is down, it has freed all request memory itself.
pub fn is_executing() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*eg()).active }
}

/// # Safety
/// The caller must own a reference to `string`, unless that is null.
unsafe fn release(string: *mut sys::zend_string) {
    // SAFETY: the caller's promise. Strings in ini entries may be persistent.
    unsafe {
        let Some(header) = string.as_mut().map(|string| &mut string.gc) else {
            return;
        };
        if header.u.type_info & sys::IS_STR_INTERNED == 0 {
            header.refcount -= 1;
            match (header.refcount, header.u.type_info & sys::IS_STR_PERSISTENT) {
                (0, 0) => sys::_efree(string.cast()),
                (0, _) => libc::free(string.cast()),
                _ => {}
            }
        }
    }
}

/// # Safety
/// `string` must be valid or null.
unsafe fn retain(string: *mut sys::zend_string) {
    if !string.is_null() {
        // SAFETY: the caller's promise.
        std::mem::forget(unsafe { Value::share_string(string) });
    }
}

/// # Safety
/// `zval` must be valid.
unsafe fn retain_value(zval: *const sys::zval) {
    // SAFETY: `Value` is a transparent zval.
    std::mem::forget(unsafe { &*zval.cast::<Value>() }.clone());
}

/// Runs `code` with Fiber switches forbidden, so that its waits block.
pub fn without_switching<T>(code: impl FnOnce() -> T) -> T {
    // SAFETY: the two calls only count up and down.
    unsafe { sys::zend_fiber_switch_block() };
    let result = code();
    // SAFETY: as above.
    unsafe { sys::zend_fiber_switch_unblock() };
    result
}
