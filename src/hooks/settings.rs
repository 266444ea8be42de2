//! The ini settings.

use super::{atomic, check};
use crate::engine::settings::{declare, flag, take_change, text};
use crate::request_local;
use ext_php_rs::zend::{IniEntryDef, IniEntryDefs};
use std::cell::Cell;
use std::ffi::CStr;

const PLAIN_CALLS: &CStr = c"phaenon.plain_calls";
const ATOMIC: &CStr = c"phaenon.atomic";
const ATOMIC_LIBRARIES: &CStr = c"phaenon.atomic_libraries";
const CHECK: &CStr = c"phaenon.check";

pub static SETTINGS: IniEntryDefs<5> = IniEntryDefs::new([
    declare(PLAIN_CALLS, c"1"),
    declare(ATOMIC, c""),
    declare(ATOMIC_LIBRARIES, c"1"),
    declare(CHECK, c"0"),
    IniEntryDef::end(),
]);

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub plain_calls: bool,
    pub check: bool,
}

request_local! {
    static CURRENT: Cell<Settings> = Settings { plain_calls: false, check: false };
}

/// Also brings the list of atomic code up to date.
#[inline]
pub fn settings() -> Settings {
    if take_change() {
        read();
    }
    CURRENT.get()
}

#[cold]
fn read() {
    CURRENT.set(Settings { plain_calls: flag(PLAIN_CALLS), check: flag(CHECK) });
    atomic::configure(flag(ATOMIC_LIBRARIES), text(ATOMIC).as_bytes().unwrap_or_default());
    check::switch(CURRENT.get().check);
}
