//! The ini settings.

use crate::core::Component;
use crate::engine::settings::{declare, flag, take_change, text};
use crate::sys::caught::{self, Signal};
use crate::{core, engine, request_local};
use ext_php_rs::zend::{IniEntryDef, IniEntryDefs};
use std::cell::Cell;
use std::ffi::CStr;

const PLAIN_CALLS: &CStr = c"phaenon.plain_calls";
pub const ATOMIC: &CStr = c"phaenon.atomic";
pub const ATOMIC_LIBRARIES: &CStr = c"phaenon.atomic_libraries";
pub const PER_TASK: &CStr = c"phaenon.per_task";
const CHECK: &CStr = c"phaenon.check";
const DUMP_SIGNAL: &CStr = c"phaenon.dump_signal";

pub static SETTINGS: IniEntryDefs<7> = IniEntryDefs::new([
    declare(PLAIN_CALLS, c"1"),
    declare(ATOMIC, c""),
    declare(ATOMIC_LIBRARIES, c"1"),
    declare(PER_TASK, c""),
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

/// Also tells all components of a change.
pub fn settings() -> Settings {
    if take_change() {
        read();
    }
    CURRENT.get()
}

fn read() {
    CURRENT.set(Settings { plain_calls: flag(PLAIN_CALLS), check: flag(CHECK) });
    core::tell_components(Component::change_settings);
}

/// The error is the setting's text.
fn dump_signal() -> Result<Option<Signal>, String> {
    let name = String::from_utf8_lossy(text(DUMP_SIGNAL).as_bytes().unwrap_or_default()).into_owned();
    if name.is_empty() { Ok(None) } else { caught::by_name(&name).map(Some).ok_or(name) }
}

pub struct DumpSignal;

impl Component for DumpSignal {
    /// Keeps the dump signal from ending a process that has no scope open.
    fn start_request(&self) {
        match dump_signal() {
            Ok(signal) => _ = signal.map(caught::ignore),
            Err(name) => engine::warn(&format!("phaenon.dump_signal: \"{name}\" is not a signal that can be caught")),
        }
    }

    fn change_settings(&self) {
        if let Some(scheduler) = core::existing() {
            scheduler.set_dump_signal(dump_signal().ok().flatten());
        }
    }
}
