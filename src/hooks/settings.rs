//! The ini settings.

use super::{atomic, check};
use crate::engine::key::Key;
use crate::engine::settings::{declare, flag, take_change, text};
use crate::sys::caught::{self, Signal};
use crate::{core, engine, request_local};
use ext_php_rs::zend::{IniEntryDef, IniEntryDefs};
use std::cell::Cell;
use std::ffi::CStr;

const PLAIN_CALLS: &CStr = c"phaenon.plain_calls";
const ATOMIC: &CStr = c"phaenon.atomic";
const ATOMIC_LIBRARIES: &CStr = c"phaenon.atomic_libraries";
const CHECK: &CStr = c"phaenon.check";
const DUMP_SIGNAL: &CStr = c"phaenon.dump_signal";

pub static SETTINGS: IniEntryDefs<6> = IniEntryDefs::new([
    declare(PLAIN_CALLS, c"1"),
    declare(ATOMIC, c""),
    declare(ATOMIC_LIBRARIES, c"1"),
    declare(CHECK, c"0"),
    declare(DUMP_SIGNAL, c""),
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
    let flag = |name| flag(Key::of_c_text(name));
    CURRENT.set(Settings { plain_calls: flag(PLAIN_CALLS), check: flag(CHECK) });
    atomic::configure(flag(ATOMIC_LIBRARIES), text(ATOMIC).as_bytes().unwrap_or_default());
    check::switch(CURRENT.get().check);
    core::existing().inspect(|scheduler| scheduler.set_dump_signal(dump_signal().ok().flatten()));
}

/// The error is the setting's text.
fn dump_signal() -> Result<Option<Signal>, String> {
    let name = String::from_utf8_lossy(text(DUMP_SIGNAL).as_bytes().unwrap_or_default()).into_owned();
    if name.is_empty() { Ok(None) } else { caught::by_name(&name).map(Some).ok_or(name) }
}

/// Keeps the dump signal from ending a process that has no scope open.
pub fn start_request() {
    match dump_signal() {
        Ok(signal) => _ = signal.map(caught::ignore),
        Err(name) => engine::warn(&format!("phaenon.dump_signal: \"{name}\" is not a signal that can be caught")),
    }
}
