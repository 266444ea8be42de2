//! Classes that are written in PHP, built into the extension, and compiled only when needed.

use super::class::OWN_FILES;
use super::tables::string_bytes;
use super::{Class, PhpResult, Thrown, ffi, without_panic};
use std::ffi::CString;
use std::ptr;

type Autoloader = unsafe extern "C" fn(*mut ffi::zend_string, *mut ffi::zend_string) -> *mut ffi::zend_class_entry;

/// Told the lower-case name of each class that the autoloaders were asked for, and if they found it or threw.
pub type Listener = fn(name: &[u8], found: PhpResult<bool>) -> PhpResult;

static mut AUTOLOADER: Option<Autoloader> = None;
static mut LISTENER: Listener = |_, found| found.map(drop);

unsafe extern "C" fn autoload(name: *mut ffi::zend_string, key: *mut ffi::zend_string) -> *mut ffi::zend_class_entry {
    // SAFETY: the statics are only written at start-up, and the engine keeps both names alive.
    let (class, listener, key) =
        unsafe { (AUTOLOADER.map_or(ptr::null_mut(), |load| load(name, key)), LISTENER, string_bytes(key)) };
    if let Err(thrown) = without_panic(|| listener(key, Thrown::check().map(|()| !class.is_null()))) {
        thrown.throw();
        return ptr::null_mut();
    }
    if !class.is_null() {
        return class;
    }
    loaded(key).map_or(ptr::null_mut(), Class::raw)
}

pub fn loaded(name: &[u8]) -> Option<Class> {
    str::from_utf8(name).ok().and_then(Class::loaded)
}

/// Puts `listener` behind all autoloaders. For module start-up only.
pub fn listen(listener: Listener) {
    // SAFETY: start-up has one thread.
    unsafe {
        LISTENER = listener;
        AUTOLOADER = ptr::replace(&raw mut ffi::zend_autoload, Some(autoload));
    }
}

/// Runs the source of a PHP file that only declares things.
pub fn declare(file: &str, source: &str) -> PhpResult {
    let code = source.strip_prefix("<?php").expect("a PHP file");
    let file = CString::new(format!("{OWN_FILES}{file}")).expect("a plain name");
    // SAFETY: the engine copies both strings.
    unsafe { ffi::zend_eval_stringl(code.as_ptr().cast(), code.len(), ptr::null_mut(), file.as_ptr()) };
    Thrown::check()
}

/// Whether an autoloader is running, in any fiber.
pub fn is_autoloading() -> bool {
    // SAFETY: the field is null or a table.
    unsafe { (*super::eg()).in_autoload.as_ref() }.is_some_and(|classes| classes.nNumOfElements > 0)
}
