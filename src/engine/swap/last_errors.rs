//! What one native function leaves for the next to pick up: the last error of PHP, JSON, PCRE and
//! libxml, and the position of `strtok`. Each task has its own.

use super::libxml;
use super::state::Swapped;
use crate::engine::request::{RequestGlobals, release};
use crate::engine::{bg, ffi, has_bailed_out, json, pcre, pg};
use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::{self, replace};

struct Saved {
    error: (i32, i32, *mut ffi::zend_string, *mut ffi::zend_string),
    json: ffi::php_json_error_code,
    pcre: ffi::php_pcre_error_code,
    strtok: (*mut ffi::zend_string, *mut c_char, usize),
    xml: Option<libxml::Errors>,
}

#[derive(Default)]
pub struct LastErrors(Cell<Option<Saved>>);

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
    fn take() -> Self {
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
            Self { error, json, pcre, strtok, xml: libxml::Errors::take() }
        }
    }

    fn put_back(self) {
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

impl LastErrors {
    #[inline(always)]
    pub(super) fn are_in_use() -> bool {
        are_in_use()
    }

    /// Frees those in force, but for a fatal error, which shutdown functions will look for.
    pub fn clear() {
        if !are_in_use() {
            return;
        }
        // SAFETY: the globals own their strings.
        unsafe {
            if !(RequestGlobals::has_fatal_error() && has_bailed_out()) {
                ((*pg()).last_error_type, (*pg()).last_error_lineno) = (0, 0);
                release(replace(&raw mut (*pg()).last_error_message, ptr::null_mut()));
                release(replace(&raw mut (*pg()).last_error_file, ptr::null_mut()));
            }
            release(replace(&raw mut (*bg()).strtok_string, ptr::null_mut()));
            ((*json()).error_code, (*pcre()).error_code) = (0, 0);
        }
        libxml::Errors::clear();
    }
}

impl Swapped for LastErrors {
    fn leave(&self) {
        self.0.set(Some(Saved::take()));
    }

    fn enter(&self) {
        self.0.take().into_iter().for_each(Saved::put_back);
    }
}
