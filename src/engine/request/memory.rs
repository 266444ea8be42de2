//! What all kinds of a request's globals need: finding them, exchanging them and counting their strings.

use crate::engine::globals::globals;
use crate::engine::{Value, bail_out, eg, ffi, has_bailed_out};

globals! {
    sg: sapi_globals_struct = sapi_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::sapi_globals_offset);
    og: zend_output_globals = output_globals or ffi::ts_resource_ex(ffi::output_globals_id, std::ptr::null_mut());
}

/// Exchanges each `$saved` place with the `$live` one, which must be another.
macro_rules! exchange {
    ($($saved:expr => $live:expr),* $(,)?) => {{ $(std::ptr::swap_nonoverlapping(&raw mut $saved, &raw mut $live, 1);)* }};
}
pub(super) use exchange;

/// Once the executor is down, it has freed all request memory itself.
pub fn is_executing() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*eg()).active }
}

/// Runs C code that swallows a fatal error in the PHP code that it calls, expecting nothing to run after it.
pub(super) fn passing_bailouts_on(code: impl FnOnce()) {
    // SAFETY: plain accesses to this thread's globals.
    unsafe {
        // A bailout forgets the running frame. SOAP, which catches its own, puts that back.
        let (had_frame, had_bailed_out) = (!(*eg()).current_execute_data.is_null(), has_bailed_out());
        code();
        let has_lost_frame = had_frame && (*eg()).current_execute_data.is_null();
        if has_lost_frame || !had_frame && has_bailed_out() && !had_bailed_out {
            bail_out();
        }
    }
}

/// # Safety
/// The caller must own a reference to `string`, unless that is null.
pub(in crate::engine) unsafe fn release(string: *mut ffi::zend_string) {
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
pub(super) unsafe fn retain(string: *mut ffi::zend_string) {
    if !string.is_null() {
        // SAFETY: the caller's promise.
        std::mem::forget(unsafe { Value::share_string(string) });
    }
}

/// # Safety
/// `zval` must be valid.
pub(super) unsafe fn retain_value(zval: *const ffi::zval) {
    // SAFETY: `Value` is a transparent zval.
    std::mem::forget(unsafe { &*zval.cast::<Value>() }.clone());
}
