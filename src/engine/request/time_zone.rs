//! The time zone and intl's default locale, with their settings.

use super::globals::free;
use super::ini::{self, Setting};
use super::{exchange, is_executing};
use crate::engine::tables::find_pointer;
use crate::engine::{eg, ffi, settings};
use crate::request_local;
use std::cell::Cell;
use std::ffi::c_char;
use std::ptr;

/// How the date extension's globals begin.
#[repr(C)]
struct DateGlobals {
    /// The text of the setting, which counts while nothing is chosen.
    configured: *mut c_char,
    chosen: *mut c_char,
}

request_local! {
    static PLACES: Cell<Option<(*mut DateGlobals, *mut ffi::zend_ini_entry)>> = None;
}

fn places() -> (*mut DateGlobals, *mut ffi::zend_ini_entry) {
    let find = || {
        // SAFETY: the table holds entries.
        let entry = unsafe { find_pointer((*eg()).ini_directives, TimeZone::SETTINGS[0]) }?;
        Some((settings::place(c"date.timezone")?.0.cast(), entry.as_ptr()))
    };
    PLACES.set(PLACES.get().or_else(find));
    PLACES.get().expect("every PHP has it")
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn duplicate(text: *mut c_char) -> *mut c_char {
    // SAFETY: the caller's promise.
    if text.is_null() { ptr::null_mut() } else { unsafe { ffi::_estrdup(text) } }
}

/// Where intl keeps the text of its setting, and the entry.
fn locale_places() -> Option<(*mut *mut c_char, *mut ffi::zend_ini_entry)> {
    let (globals, offset) = settings::place(c"intl.default_locale")?;
    // SAFETY: the table holds entries, and the offset is within the globals.
    unsafe { Some((globals.add(offset).cast(), find_pointer((*eg()).ini_directives, TimeZone::SETTINGS[1])?.as_ptr())) }
}

struct Locale {
    places: (*mut *mut c_char, *mut ffi::zend_ini_entry),
    /// That of the value that `setting` keeps alive.
    text: *mut c_char,
    setting: Setting,
}

pub struct TimeZone {
    own: DateGlobals,
    setting: Setting,
    locale: Option<Locale>,
}

impl TimeZone {
    pub const SETTINGS: [&str; 2] = ["date.timezone", "intl.default_locale"];

    /// A copy of the one in force.
    pub fn copy() -> Self {
        // SAFETY: the entry is valid.
        Self::with(|entry| unsafe { Setting::copy(entry) })
    }

    /// The same for an isolated request, whose `ini_restore()` goes back to the setting as it is now.
    pub fn copy_as_default() -> Self {
        // SAFETY: the entry is valid.
        Self::with(|entry| unsafe { Setting::new(entry, (*entry).value) })
    }

    fn with(copy: fn(*mut ffi::zend_ini_entry) -> Setting) -> Self {
        // SAFETY: both are null or C strings, and the first is that of the value that `setting` keeps alive.
        let own = unsafe {
            let live = &*places().0;
            DateGlobals { configured: live.configured, chosen: duplicate(live.chosen) }
        };
        let locale = locale_places().map(|places| {
            // SAFETY: a plain read of this thread's globals.
            let text = unsafe { *places.0 };
            Locale { places, text, setting: copy(places.1) }
        });
        Self { own, setting: copy(places().1), locale }
    }

    pub fn swap(&mut self) {
        let (live, entry) = places();
        self.setting.swap();
        // SAFETY: a plain swap of this thread's globals, and the entry is valid.
        unsafe {
            exchange!(self.own => *live);
            ini::relist(entry);
            if let Some(locale) = &mut self.locale {
                locale.setting.swap();
                exchange!(locale.text => *locale.places.0);
                ini::relist(locale.places.1);
            }
        }
    }

    /// Does what `date_default_timezone_set()` would with this zone, which is swapped out.
    pub fn choose(&self) {
        let name = if self.own.chosen.is_null() { self.own.configured } else { self.own.chosen };
        // SAFETY: the name is null or a C string, and the globals own theirs.
        unsafe { free(ptr::replace(&raw mut (*places().0).chosen, duplicate(name))) };
    }
}

impl Drop for TimeZone {
    fn drop(&mut self) {
        if is_executing() {
            // SAFETY: we own it, and it comes from PHP's allocator.
            unsafe { free(self.own.chosen) };
        }
    }
}
