//! The time zone and intl's default locale, with the ini settings behind them.

use super::globals::free;
use super::ini::{self, Setting};
use super::{exchange, is_executing};
use crate::engine::tables::find_pointer;
use crate::engine::{eg, ffi, settings};
use crate::request_local;
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr;

const SETTINGS: [&CStr; 2] = [c"date.timezone", c"intl.default_locale"];

type Text = *mut c_char;

/// A setting, and where its extension points to the text of its value.
#[derive(Clone, Copy)]
struct Place {
    entry: *mut ffi::zend_ini_entry,
    text: *mut Text,
}

request_local! {
    static PLACES: Cell<[Option<Place>; 2]> = [None; 2];
}

fn places() -> [Option<Place>; 2] {
    let find = |name: &CStr| {
        // SAFETY: the table holds entries.
        let entry = unsafe { find_pointer((*eg()).ini_directives, name.to_str().ok()?) }?.as_ptr();
        settings::place(name).map(|(globals, offset)| Place { entry, text: globals.wrapping_add(offset).cast() })
    };
    if PLACES.get()[0].is_none() {
        PLACES.set(SETTINGS.map(find));
    }
    PLACES.get()
}

/// Where `date_default_timezone_set()` keeps its own copy of a name, which outranks the setting before it.
fn chosen_zone() -> *mut Text {
    places()[0].expect("every PHP has it").text.wrapping_add(1)
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn duplicate(text: Text) -> Text {
    // SAFETY: the caller's promise.
    if text.is_null() { ptr::null_mut() } else { unsafe { ffi::_estrdup(text) } }
}

pub struct Region {
    chosen_zone: Text,
    /// Each text is that of a value which the setting keeps alive.
    settings: [Option<(Place, Setting, Text)>; 2],
}

impl Region {
    pub fn has_setting(name: &[u8]) -> bool {
        SETTINGS.iter().any(|own| own.to_bytes() == name)
    }

    /// A copy of the one in force.
    pub fn copy() -> Self {
        // SAFETY: the entry is valid.
        Self::with(|entry| unsafe { Setting::copy(entry) })
    }

    /// The same for an isolated request, whose `ini_restore()` goes back to a setting as it is now.
    pub fn copy_as_default() -> Self {
        // SAFETY: the entry is valid.
        Self::with(|entry| unsafe { Setting::new(entry, (*entry).value) })
    }

    fn with(copy: fn(*mut ffi::zend_ini_entry) -> Setting) -> Self {
        // SAFETY: plain reads of this thread's globals. The zone is null or a C string.
        unsafe {
            let settings = places().map(|place| place.map(|place| (place, copy(place.entry), *place.text)));
            Self { chosen_zone: duplicate(*chosen_zone()), settings }
        }
    }

    pub fn swap(&mut self) {
        // SAFETY: plain swaps of this thread's globals, and the entries are valid.
        unsafe {
            exchange!(self.chosen_zone => *chosen_zone());
            for (place, setting, text) in self.settings.iter_mut().flatten() {
                setting.swap();
                exchange!(*text => *place.text);
                ini::relist(place.entry);
            }
        }
    }

    /// Does what `date_default_timezone_set()` would with the zone of this, which is swapped out.
    pub fn choose_zone(&self) {
        let configured = self.settings[0].as_ref().filter(|_| self.chosen_zone.is_null());
        let name = configured.map_or(self.chosen_zone, |&(_, _, text)| text);
        // SAFETY: the name is null or a C string, and the globals own theirs.
        unsafe { free(ptr::replace(chosen_zone(), duplicate(name))) };
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if is_executing() {
            // SAFETY: we own it, and it comes from PHP's allocator.
            unsafe { free(self.chosen_zone) };
        }
    }
}
