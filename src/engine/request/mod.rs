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

use super::{Value, eg, ffi};

globals! {
    sg: sapi_globals_struct = sapi_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::sapi_globals_offset);
    og: zend_output_globals = output_globals or ffi::ts_resource_ex(ffi::output_globals_id, std::ptr::null_mut());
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
pub(super) unsafe fn release(string: *mut ffi::zend_string) {
    // SAFETY: the caller's promise. Strings in ini entries may be persistent.
    unsafe {
        let Some(header) = string.as_mut().map(|string| &mut string.gc) else {
            return;
        };
        if header.u.type_info & ffi::IS_STR_INTERNED == 0 {
            header.refcount -= 1;
            match (header.refcount, header.u.type_info & ffi::IS_STR_PERSISTENT) {
                (0, 0) => ffi::_efree(string.cast()),
                (0, _) => libc::free(string.cast()),
                _ => {}
            }
        }
    }
}

/// # Safety
/// `string` must be valid or null.
unsafe fn retain(string: *mut ffi::zend_string) {
    if !string.is_null() {
        // SAFETY: the caller's promise.
        std::mem::forget(unsafe { Value::share_string(string) });
    }
}

/// # Safety
/// `zval` must be valid.
unsafe fn retain_value(zval: *const ffi::zval) {
    // SAFETY: `Value` is a transparent zval.
    std::mem::forget(unsafe { &*zval.cast::<Value>() }.clone());
}
