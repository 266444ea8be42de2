//! The locale, which is the process's, so that a request's own has to be set at each switch.

use super::{exchange, is_executing, release, retain};
use crate::engine::{bg, ffi};
use std::ffi::{CStr, CString};

pub(super) struct Locale {
    /// Of all categories.
    name: CString,
    /// What PCRE picks its character tables by.
    ctype: *mut ffi::zend_string,
}

fn name() -> CString {
    // SAFETY: a query always gives a C string, which is copied at once.
    unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, std::ptr::null())) }.into()
}

impl Locale {
    pub fn copy() -> Self {
        // SAFETY: the string is valid or null.
        let ctype = unsafe { (*bg()).ctype_string };
        // SAFETY: as above.
        unsafe { retain(ctype) };
        Self { name: name(), ctype }
    }

    pub fn swap(&mut self) {
        let wanted = std::mem::replace(&mut self.name, name());
        // SAFETY: what PHP's `setlocale()` does, with a name that libc gave.
        unsafe {
            exchange!(self.ctype => (*bg()).ctype_string);
            if wanted != self.name {
                libc::setlocale(libc::LC_ALL, wanted.as_ptr());
                ffi::zend_update_current_locale();
            }
        }
    }
}

impl Drop for Locale {
    fn drop(&mut self) {
        if is_executing() {
            // SAFETY: we own a reference.
            unsafe { release(self.ctype) };
        }
    }
}
