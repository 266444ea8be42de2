//! What one native function leaves for the next to pick up: the last error of PHP, JSON, PCRE and
//! libxml, and the position of `strtok`. Each task has its own.

use super::request::{RequestGlobals, release};
use super::{bg, ffi, json, libxml, pcre, pg};
use std::ffi::c_char;
use std::ptr::{self, replace};

pub use libxml::{collect_errors as collect_xml_errors, collects_errors as collects_xml_errors};

struct Saved {
    error: (i32, i32, *mut ffi::zend_string, *mut ffi::zend_string),
    json: ffi::php_json_error_code,
    pcre: ffi::php_pcre_error_code,
    strtok: (*mut ffi::zend_string, *mut c_char, usize),
    xml: Option<libxml::Errors>,
}

/// Those of code that has stopped running. Dropping this puts them back, in place of any others.
pub struct TaskGlobals(Option<Box<Saved>>);

#[inline(always)]
fn are_in_use() -> bool {
    // SAFETY: plain reads of this thread's globals.
    let marks = unsafe {
        (*pg()).last_error_message.addr()
            | (*bg()).strtok_string.addr()
            | ((*json()).error_code | (*pcre()).error_code) as usize
    };
    marks != 0 || libxml::is_in_use()
}

impl Saved {
    #[cold]
    fn take() -> Box<Self> {
        // SAFETY: plain swaps of this thread's globals, whose strings pass to us.
        unsafe {
            let error = (
                replace(&raw mut (*pg()).last_error_type, 0),
                replace(&raw mut (*pg()).last_error_lineno, 0),
                replace(&raw mut (*pg()).last_error_message, ptr::null_mut()),
                replace(&raw mut (*pg()).last_error_file, ptr::null_mut()),
            );
            let strtok =
                (replace(&raw mut (*bg()).strtok_string, ptr::null_mut()), (*bg()).strtok_last, (*bg()).strtok_len);
            let (json, pcre) = (replace(&raw mut (*json()).error_code, 0), replace(&raw mut (*pcre()).error_code, 0));
            Box::new(Self { error, json, pcre, strtok, xml: libxml::Errors::take() })
        }
    }

    #[cold]
    #[allow(clippy::boxed_local)] // Unboxing it would cost the stack of each parked task.
    fn put_back(self: Box<Self>) {
        // SAFETY: the globals, which have been cleared, own the strings again.
        unsafe {
            if (*pg()).last_error_message.is_null() {
                (
                    (*pg()).last_error_type,
                    (*pg()).last_error_lineno,
                    (*pg()).last_error_message,
                    (*pg()).last_error_file,
                ) = self.error;
            } else {
                [self.error.2, self.error.3].into_iter().for_each(|text| release(text));
            }
            ((*bg()).strtok_string, (*bg()).strtok_last, (*bg()).strtok_len) = self.strtok;
            ((*json()).error_code, (*pcre()).error_code) = (self.json, self.pcre);
        }
        self.xml.into_iter().for_each(libxml::Errors::put_back);
    }
}

impl TaskGlobals {
    #[inline(always)]
    pub fn set_aside() -> Self {
        Self(are_in_use().then(Saved::take))
    }

    /// As dropping it, but sure to be inlined. Only with `may_be_in_use` does it look for what other code has left.
    #[inline(always)]
    pub fn put_back(self, may_be_in_use: bool) {
        debug_assert!(may_be_in_use || !are_in_use());
        if self.0.is_some() || may_be_in_use && are_in_use() {
            return super::drop_out_of_line(Some(self));
        }
        std::mem::forget(self);
    }

    /// Frees those in force, but for a fatal error, which shutdown functions will look for.
    #[inline(always)]
    pub fn clear() {
        if are_in_use() {
            clear();
        }
    }
}

#[cold]
fn clear() {
    // SAFETY: the globals own their strings.
    unsafe {
        if !(RequestGlobals::has_fatal_error() && super::has_bailed_out()) {
            ((*pg()).last_error_type, (*pg()).last_error_lineno) = (0, 0);
            release(replace(&raw mut (*pg()).last_error_message, ptr::null_mut()));
            release(replace(&raw mut (*pg()).last_error_file, ptr::null_mut()));
        }
        release(replace(&raw mut (*bg()).strtok_string, ptr::null_mut()));
        ((*json()).error_code, (*pcre()).error_code) = (0, 0);
    }
    libxml::Errors::clear();
}

impl Drop for TaskGlobals {
    #[inline(always)]
    fn drop(&mut self) {
        Self::clear();
        if let Some(saved) = self.0.take() {
            saved.put_back();
        }
    }
}
