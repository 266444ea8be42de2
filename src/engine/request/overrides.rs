//! The ini settings that an isolated request has changed, whichever they are.
//!
//! The engine lists each setting that is changed, with its earlier value. While the request is in force,
//! that list is its own and the worker's changes pass for the defaults, so the list says what to undo
//! when it stops running, and to do again when it goes on.

use super::extensions::{is_copied, note_changed_settings};
use super::{errors, exchange, ini, is_executing, release, retain};
use crate::engine::tables::find_pointer;
use crate::engine::tables::string_bytes;
use crate::engine::{eg, ffi, pg};
use std::ffi::c_void;
use std::ptr;

type Entry = *mut ffi::zend_ini_entry;

#[derive(Default)]
pub(super) struct Overrides {
    list: *mut ffi::HashTable,
    /// While swapped out: the request's values, each with a reference.
    values: Vec<(Entry, *mut ffi::zend_string)>,
    /// While swapped in: what the worker's changes had replaced.
    defaults: Vec<(Entry, *mut ffi::zend_string, u8)>,
}

/// # Safety
/// The list in force must not change during the walk.
unsafe fn changed() -> impl Iterator<Item = Entry> {
    // SAFETY: the caller's promise, and the entries are valid.
    unsafe { ini::listed().filter(|&it| (*it).modified != 0 && !is_copied(&*it)) }
}

/// Gives `value` to the entry and to the extension behind it, with the first of `stages` at which that accepts it.
///
/// # Safety
/// `value` must have been this entry's before, and live for as long as it is again.
unsafe fn apply(entry: Entry, value: *mut ffi::zend_string, stages: &[u32]) {
    // SAFETY: the handler is called as the engine calls it.
    unsafe {
        // Each Fiber has its own level of reporting, and each request its own deadline.
        let is_switched = matches!(string_bytes((*entry).name), b"error_reporting" | b"max_execution_time");
        if let Some(handler) = (*entry).on_modify.filter(|_| !is_switched) {
            let arguments = ((*entry).mh_arg1, (*entry).mh_arg2, (*entry).mh_arg3);
            let set = |&stage: &u32| handler(entry, value, arguments.0, arguments.1, arguments.2, stage as i32);
            errors::quietly(|| stages.iter().map(set).any(|result| result == ffi::SUCCESS));
        }
        (*entry).value = value;
    }
}

impl Overrides {
    pub fn swap_in(&mut self) {
        // SAFETY: does to valid entries what `ini_set()` does. One owns its value if that is not its original.
        unsafe {
            for entry in changed() {
                self.defaults.push((entry, (*entry).orig_value, (*entry).orig_modifiable));
                (*entry).modified = 0;
            }
            exchange!(self.list => (*eg()).modified_ini_directives);
            for (entry, value) in self.values.drain(..) {
                ((*entry).orig_value, (*entry).orig_modifiable) = ((*entry).value, (*entry).modifiable);
                (*entry).modified = 1;
                if value == (*entry).value {
                    release(value);
                } else {
                    apply(entry, value, &[ffi::ZEND_INI_STAGE_RUNTIME, ffi::ZEND_INI_STAGE_DEACTIVATE]);
                }
            }
        }
    }

    pub fn swap_out(&mut self) {
        note_changed_settings();
        // SAFETY: does to valid entries what the end of a request does, but keeps their values.
        unsafe {
            for entry in changed() {
                self.values.push((entry, (*entry).value));
                if (*entry).value == (*entry).orig_value {
                    retain((*entry).value);
                } else {
                    // Only at this stage may `open_basedir` be loosened.
                    apply(entry, (*entry).orig_value, &[ffi::ZEND_INI_STAGE_DEACTIVATE]);
                }
                ((*entry).modified, (*entry).orig_value) = (0, ptr::null_mut());
            }
            exchange!(self.list => (*eg()).modified_ini_directives);
            for (entry, value, modifiable) in self.defaults.drain(..) {
                ((*entry).modified, (*entry).orig_value, (*entry).orig_modifiable) = (1, value, modifiable);
            }
        }
    }
}

impl Drop for Overrides {
    fn drop(&mut self) {
        if is_executing() && !self.list.is_null() {
            // SAFETY: we own the values, and the list, which owns nothing.
            unsafe {
                self.values.iter().for_each(|&(_, value)| release(value));
                ffi::zend_hash_destroy(self.list);
                ffi::_efree(self.list.cast());
            }
        }
    }
}

pub fn ignores_user_abort() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*pg()).ignore_user_abort }
}

/// Has `taker` asked first whenever a script sets its time limit. If that returns true, PHP's own timer,
/// which ends the process, stays as it is. For start-up only.
pub fn intercept_time_limit(taker: fn(seconds: i64) -> bool) {
    type Argument = *mut c_void;
    type Handler = unsafe extern "C" fn(Entry, *mut ffi::zend_string, Argument, Argument, Argument, i32) -> i32;
    static mut TAKER: fn(i64) -> bool = |_| false;
    static mut REAL: Option<Handler> = None;

    unsafe extern "C" fn set(
        entry: Entry,
        value: *mut ffi::zend_string,
        first: Argument,
        second: Argument,
        third: Argument,
        stage: i32,
    ) -> i32 {
        // SAFETY: the statics are only written at start-up, and PHP's strings end in a zero byte.
        unsafe {
            if stage == ffi::ZEND_INI_STAGE_RUNTIME as i32 && !value.is_null() {
                let (taker, seconds) = (TAKER, libc::atoll((&raw const (*value).val).cast()));
                if std::panic::catch_unwind(|| taker(seconds)).unwrap_or(true) {
                    return ffi::SUCCESS;
                }
            }
            REAL.map_or(ffi::SUCCESS, |real| real(entry, value, first, second, third, stage))
        }
    }
    // SAFETY: start-up has one thread, and the table holds entries.
    unsafe {
        if let Some(entry) = find_pointer::<ffi::zend_ini_entry>((*eg()).ini_directives, "max_execution_time") {
            (TAKER, REAL) = (taker, (*entry.as_ptr()).on_modify.replace(set));
        }
    }
}
