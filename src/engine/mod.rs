//! Wrappers over Zend: the only place that knows struct layouts and PHP versions.
//!
//! Everything here must be called on a PHP thread, during a request unless it says otherwise. Any
//! call that allocates may end in a fatal error, which is a `longjmp` that skips `Drop`.

pub mod ambient;
mod args;
mod array;
mod class;
pub mod drivers;
mod exception;
pub mod fiber;
mod frame;
pub mod function;
pub mod late;
pub mod method;
pub mod signals;
pub mod stream;
pub mod sys;
mod value;

pub use args::Args;
pub use array::{Array, Items};
pub use class::Class;
pub use exception::{HeldWarnings, Thrown};
pub use frame::{Frame, Site};
pub use value::Value;

use ext_php_rs::zend::{CatchError, try_catch};
use std::panic::AssertUnwindSafe;

pub type PhpResult<T = ()> = Result<T, Thrown>;

macro_rules! globals {
    ($($name:ident: $type:ident = $symbol:ident or $thread_safe:expr;)*) => {$(
        #[inline(always)]
        pub fn $name() -> *mut sys::$type {
            #[cfg(not(php_zts))]
            return &raw mut sys::$symbol;
            #[cfg(php_zts)]
            // SAFETY: TSRM gave this PHP thread its storage before it ran any request.
            return unsafe { $thread_safe.cast() };
        }
    )*};
}

globals! {
    eg: zend_executor_globals = executor_globals or sys::tsrm_get_ls_cache().byte_add(sys::executor_globals_offset);
    cg: zend_compiler_globals = compiler_globals or sys::tsrm_get_ls_cache().byte_add(sys::compiler_globals_offset);
    pg: php_core_globals = core_globals or sys::tsrm_get_ls_cache().byte_add(sys::core_globals_offset);
    bg: php_basic_globals = basic_globals or sys::ts_resource_ex(sys::basic_globals_id, std::ptr::null_mut());
    fg: php_file_globals = file_globals or sys::ts_resource_ex(sys::file_globals_id, std::ptr::null_mut());
}

// After the macro above, which it uses.
pub mod request;

/// Whether a fatal error (or another bailout) has happened in this request.
#[inline]
pub fn has_bailed_out() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*cg()).unclean_shutdown }
}

/// Whether the request is shutting down after a bailout. SOAP catches its own, and goes on.
#[inline]
pub fn is_after_fatal_error() -> bool {
    // SAFETY: a plain read of this thread's globals.
    has_bailed_out() && u32::from(unsafe { (*eg()).flags }) & sys::EG_FLAGS_IN_SHUTDOWN != 0
}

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
#[inline(always)]
pub fn without_panic<T>(body: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
    std::panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(Thrown::internal_error()))
}

/// The function with this name in any library that PHP has loaded.
///
/// # Safety
/// `T` must be the type of that function.
pub unsafe fn symbol<T: Copy>(name: &std::ffi::CStr) -> Option<T> {
    // SAFETY: the caller's promise. PHP loads its extensions, and so their libraries, globally.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

/// The value of an ini setting, valid until that changes.
#[inline]
fn ini_value(name: &std::ffi::CStr) -> Option<*mut sys::zend_string> {
    // SAFETY: the table is live, and its entries are `zend_ini_entry`s with valid or null values.
    unsafe {
        let found = sys::zend_hash_str_find((*eg()).ini_directives, name.as_ptr(), name.count_bytes()).as_ref()?;
        Some((*found.value.ptr.cast::<sys::zend_ini_entry>()).value).filter(|value| !value.is_null())
    }
}

/// The value of a boolean ini setting.
pub fn ini_flag(name: &std::ffi::CStr) -> bool {
    // SAFETY: the string is valid.
    ini_value(name).is_some_and(|value| unsafe { sys::zend_ini_parse_bool(value) })
}

/// A copy of the value of an ini setting, or null.
pub fn ini_text(name: &std::ffi::CStr) -> Value {
    // SAFETY: the string is valid, and is copied at once.
    ini_value(name).map(|text| unsafe { value::string_bytes(text) }).into()
}
