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
pub mod ffi;
pub mod fiber;
pub mod file_object;
mod frame;
pub mod function;
pub mod instances;
pub mod interrupted;
pub mod key;
pub mod late;
mod libxml;
pub mod lifetimes;
pub mod magic_guards;
pub mod method;
mod opcodes;
pub mod ownership;
pub mod plumbing;
pub mod settings;
pub mod signals;
pub mod snapshot;
pub mod stores;
pub mod stream;
pub mod stream_context;
pub mod task_globals;
pub mod ticker;
mod traces;
mod value;
mod variable;
pub mod weak;

pub use args::Args;
pub use array::{Array, Items};
pub use class::{Class, Property};
pub use exception::{HeldWarnings, Thrown};
pub use frame::{Frame, FrameId, Site};
pub use value::Value;
pub use variable::{Fingerprint, Variable};

use ext_php_rs::zend::{CatchError, try_catch};
use std::panic::AssertUnwindSafe;

pub type PhpResult<T = ()> = Result<T, Thrown>;

macro_rules! globals {
    ($($name:ident: $type:ident = $symbol:ident or $thread_safe:expr;)*) => {$(
        #[inline(always)]
        pub fn $name() -> *mut ffi::$type {
            #[cfg(not(php_zts))]
            return &raw mut ffi::$symbol;
            #[cfg(php_zts)]
            // SAFETY: TSRM gave this PHP thread its storage before it ran any request.
            return unsafe { $thread_safe.cast() };
        }
    )*};
}

globals! {
    eg: zend_executor_globals = executor_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::executor_globals_offset);
    cg: zend_compiler_globals = compiler_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::compiler_globals_offset);
    pg: php_core_globals = core_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::core_globals_offset);
    bg: php_basic_globals = basic_globals or ffi::ts_resource_ex(ffi::basic_globals_id, std::ptr::null_mut());
    json: zend_json_globals = json_globals or ffi::ts_resource_ex(ffi::json_globals_id, std::ptr::null_mut());
    pcre: zend_pcre_globals = pcre_globals or ffi::ts_resource_ex(ffi::pcre_globals_id, std::ptr::null_mut());
    fg: php_file_globals = file_globals or ffi::ts_resource_ex(ffi::file_globals_id, std::ptr::null_mut());
}

// After the macro above, which it uses.
pub mod request;

/// The entry of a loaded extension, and its globals on this thread.
fn extension(name: &str) -> Option<(&'static ffi::zend_module_entry, *mut u8)> {
    // SAFETY: the registry holds modules, which outlive all requests and say where their globals are.
    unsafe {
        let module = class::find_pointer::<ffi::zend_module_entry>(&raw const ffi::module_registry, name)?.as_ref();
        #[cfg(not(php_zts))]
        let globals = module.globals_ptr.cast();
        #[cfg(php_zts)]
        let globals = ffi::ts_resource_ex(*module.globals_id_ptr.as_ref()?, std::ptr::null_mut()).cast();
        Some((module, globals))
    }
}

/// For what there rarely is to drop, on a path where code and stack count.
#[inline(always)]
pub fn drop_out_of_line<T>(rare: Option<T>) {
    #[cold]
    #[inline(never)]
    fn drop_now<T>(_: T) {}
    if let Some(rare) = rare {
        drop_now(rare);
    }
}

/// Raises an `E_WARNING`, whose handler may throw.
pub fn warn(message: &str) {
    // SAFETY: the message is a string that outlives the call.
    unsafe { ffi::zend_error_zstr(ffi::E_WARNING as i32, (*Value::from(message).raw()).value.str_) };
}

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
    has_bailed_out() && u32::from(unsafe { (*eg()).flags }) & ffi::EG_FLAGS_IN_SHUTDOWN != 0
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
