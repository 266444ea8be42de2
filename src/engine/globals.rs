//! Finding this thread's globals, those of extensions, and the symbols of their libraries.

use super::ffi;
use super::tables::find_pointer;

macro_rules! globals {
    ($($name:ident: $type:ident = $symbol:ident or $thread_safe:expr;)*) => {$(
        pub fn $name() -> *mut ffi::$type {
            #[cfg(not(php_zts))]
            return &raw mut ffi::$symbol;
            #[cfg(php_zts)]
            // SAFETY: TSRM gave this PHP thread its storage before it ran any request.
            return unsafe { $thread_safe.cast() };
        }
    )*};
}
pub(super) use globals;

globals! {
    eg: zend_executor_globals = executor_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::executor_globals_offset);
    cg: zend_compiler_globals = compiler_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::compiler_globals_offset);
    pg: php_core_globals = core_globals or ffi::tsrm_get_ls_cache().byte_add(ffi::core_globals_offset);
    bg: php_basic_globals = basic_globals or ffi::ts_resource_ex(ffi::basic_globals_id, std::ptr::null_mut());
    json: zend_json_globals = json_globals or ffi::ts_resource_ex(ffi::json_globals_id, std::ptr::null_mut());
    pcre: zend_pcre_globals = pcre_globals or ffi::ts_resource_ex(ffi::pcre_globals_id, std::ptr::null_mut());
    fg: php_file_globals = file_globals or ffi::ts_resource_ex(ffi::file_globals_id, std::ptr::null_mut());
}

/// The entry of a loaded extension, and its globals on this thread.
pub(super) fn extension(name: &str) -> Option<(&'static ffi::zend_module_entry, *mut u8)> {
    // SAFETY: the registry holds modules, which outlive all requests and say where their globals are.
    unsafe {
        let module = find_pointer::<ffi::zend_module_entry>(&raw const ffi::module_registry, name)?.as_ref();
        #[cfg(not(php_zts))]
        let globals = module.globals_ptr.cast();
        #[cfg(php_zts)]
        let globals = ffi::ts_resource_ex(*module.globals_id_ptr.as_ref()?, std::ptr::null_mut()).cast();
        Some((module, globals))
    }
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

/// Whether a fatal error (or another bailout) has happened in this request.
pub fn has_bailed_out() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*cg()).unclean_shutdown }
}

/// Whether the request is shutting down after a bailout. SOAP catches its own, and goes on.
pub fn is_after_fatal_error() -> bool {
    // SAFETY: a plain read of this thread's globals.
    has_bailed_out() && u32::from(unsafe { (*eg()).flags }) & ffi::EG_FLAGS_IN_SHUTDOWN != 0
}
