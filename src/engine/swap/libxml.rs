//! libxml's last error, and the list of errors that `libxml_use_internal_errors()` turns on.

use crate::engine::function::Function;
use crate::engine::{Value, extension, ffi, symbol};
use crate::request_local;
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::{mem, ptr};

/// How the extension's globals begin. Its header needs those of libxml2, which may be absent.
#[repr(C)]
struct Globals {
    stream_context: ffi::zval,
    error_buffer: ffi::smart_str,
    error_list: *mut ffi::zend_llist,
}

/// `xmlError`
#[repr(C)]
struct Error {
    domain: c_int,
    code: c_int,
    message: *mut c_char,
    level: c_int,
    file: *mut c_char,
    line: c_int,
    texts: [*mut c_char; 3],
    numbers: [c_int; 2],
    context_and_node: [*mut c_void; 2],
}

#[derive(Clone, Copy)]
struct Libxml {
    list: *mut *mut ffi::zend_llist,
    last: *mut Error,
    reset: unsafe extern "C" fn(*mut Error),
}

request_local! {
    static FOUND: Cell<Option<Option<Libxml>>> = None;
}

fn libxml() -> Option<Libxml> {
    FOUND.get().unwrap_or_else(find)
}

/// What `libxml_set_streams_context()` was given.
pub(super) fn stream_context() -> Option<Value> {
    // SAFETY: see `Globals`. The value is copied at once.
    extension("libxml").map(|(_, globals)| unsafe { Value::view(&(*globals.cast::<Globals>()).stream_context) }.clone())
}

fn find() -> Option<Libxml> {
    // SAFETY: the types are those of libxml2's headers, and the address is that of this thread's last error.
    let found = extension("libxml").and_then(|(_, globals)| unsafe {
        let last = symbol::<unsafe extern "C" fn() -> *mut Error>(c"__xmlLastError")?();
        Some(Libxml { list: &raw mut (*globals.cast::<Globals>()).error_list, last, reset: symbol(c"xmlResetError")? })
    });
    FOUND.set(Some(found));
    found
}

pub fn collects_errors() -> bool {
    // SAFETY: a plain read of this thread's globals.
    libxml().is_some_and(|libxml| unsafe { !(*libxml.list).is_null() })
}

pub fn is_in_use() -> bool {
    // SAFETY: plain reads of this thread's globals.
    let is_used = |libxml: Libxml| unsafe { (*libxml.list).addr() | (*libxml.last).code as usize != 0 };
    FOUND.get().map_or_else(|| find().is_some_and(is_used), |found| found.is_some_and(is_used))
}

/// Turning it off frees the list. No exception may be in flight.
pub fn collect_errors(is_on: bool) {
    if let Some(function) = Function::find("libxml_use_internal_errors") {
        _ = function.handler().run_directly(function, &is_on.into());
    }
}

pub struct Errors(Libxml, *mut ffi::zend_llist, Error);

impl Errors {
    /// Leaves none, and their collection off.
    pub fn take() -> Option<Self> {
        let libxml = libxml().filter(|_| is_in_use())?;
        // SAFETY: both pass to us, and zeros mean "none".
        let errors = unsafe { Self(libxml, libxml.list.replace(ptr::null_mut()), libxml.last.replace(mem::zeroed())) };
        if !errors.1.is_null() {
            collect_errors(false);
        }
        Some(errors)
    }

    /// Frees those in force.
    pub fn clear() {
        if collects_errors() {
            collect_errors(false);
        }
        if let Some(libxml) = libxml() {
            // SAFETY: it is this thread's last error.
            unsafe { (libxml.reset)(libxml.last) };
        }
    }

    /// Those in force must have been cleared.
    pub fn put_back(self) {
        let Self(libxml, list, last) = self;
        // SAFETY: the globals own both again.
        unsafe { (*libxml.list, *libxml.last) = (list, last) };
        if !list.is_null() {
            collect_errors(true);
        }
    }
}
