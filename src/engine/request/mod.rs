//! The engine's globals that belong to one web request or to one task.
//!
//! Each kind is a value with a `swap` method, which exchanges it with what is in force. So while it
//! is swapped in, it holds what it displaced, and it must be swapped out before it is dropped.

pub mod directory;
mod error_handlers;
pub mod errors;
mod extensions;
#[cfg(not(php84))]
pub mod form;
mod globals;
mod ini;
pub mod input;
pub mod intercept;
mod isolated;
mod last_calls;
mod locale;
pub mod observers;
pub mod output;
pub mod overrides;
pub mod server;
pub mod session;
pub mod superglobals;

pub use error_handlers::ErrorHandlers;
pub use globals::{Body, RequestGlobals, RequestInfo};
pub use isolated::{IsolatedGlobals, request_headers};
pub use last_calls::LastCalls;

use super::{Value, eg, ffi};

globals! {
    sg: sapi_globals_struct = sapi_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::sapi_globals_offset);
    og: zend_output_globals = output_globals or ffi::ts_resource_ex(ffi::output_globals_id, std::ptr::null_mut());
}

/// Exchanges each `$saved` place with the `$live` one, which must be another.
macro_rules! exchange {
    ($($saved:expr => $live:expr),* $(,)?) => {{ $(std::ptr::swap_nonoverlapping(&raw mut $saved, &raw mut $live, 1);)* }};
}
use exchange;

/// Once the executor is down, it has freed all request memory itself.
pub fn is_executing() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*eg()).active }
}

/// Runs C code that swallows a fatal error in the PHP code that it calls, expecting nothing to run after it.
fn passing_bailouts_on(code: impl FnOnce()) {
    // SAFETY: plain accesses to this thread's globals.
    unsafe {
        // A bailout forgets the running frame. SOAP, which catches its own, puts that back.
        let (had_frame, had_bailed_out) = (!(*eg()).current_execute_data.is_null(), super::has_bailed_out());
        code();
        let has_lost_frame = had_frame && (*eg()).current_execute_data.is_null();
        if has_lost_frame || !had_frame && super::has_bailed_out() && !had_bailed_out {
            super::bail_out();
        }
    }
}

impl super::Args {
    /// An optional bool, converted as the caller's `strict_types` allows.
    pub fn flag(&self, index: usize) -> super::PhpResult<bool> {
        let Some(value) = self.get(index).filter(|value| value.kind() != ffi::IS_FALSE) else { return Ok(false) };
        let mut flag = true;
        // SAFETY: the engine reads the argument and writes `flag`.
        let is_bool =
            value.is_true() || unsafe { ffi::zend_parse_arg_bool_slow(value.raw(), &mut flag, index as u32 + 1) };
        is_bool.then_some(flag).ok_or_else(|| self.wrong_type(index, "bool"))
    }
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
