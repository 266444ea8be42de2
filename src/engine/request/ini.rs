//! A request's own values for some ini settings.
//!
//! This only suits settings whose effects lie wholly in globals that are swapped along with them.

use super::{exchange, is_executing, release, retain};
use crate::engine::tables::pointers;
use crate::engine::{eg, ffi};

/// The entries for which `wanted` holds. They are valid on this thread until the request ends.
pub(super) fn entries(wanted: impl Fn(&ffi::zend_ini_entry) -> bool) -> Vec<*mut ffi::zend_ini_entry> {
    // SAFETY: the table holds ini entries under their names, and does not change here.
    unsafe {
        let all = pointers::<ffi::zend_ini_entry>((*eg()).ini_directives);
        all.map(|(_, entry)| entry).filter(|&entry| wanted(&*entry)).collect()
    }
}

/// Those that the engine will restore at the end of the request.
///
/// # Safety
/// The list in force must not change during the walk.
pub(super) unsafe fn listed() -> impl Iterator<Item = *mut ffi::zend_ini_entry> {
    // SAFETY: the list is null or holds entries.
    unsafe { (*eg()).modified_ini_directives.as_ref().into_iter().flat_map(|list| pointers(list)).map(|(_, it)| it) }
}

pub(super) struct Setting {
    entry: *mut ffi::zend_ini_entry,
    /// Keeps alive the string into which the request's copy of the globals points.
    inherited: *mut ffi::zend_string,
    value: *mut ffi::zend_string,
    original: *mut ffi::zend_string,
    modified: u8,
    /// Who may change it once it is restored.
    original_access: u8,
}

impl Setting {
    /// Starts from `value`, which is also what `ini_restore()` will go back to.
    ///
    /// # Safety
    /// `entry` must come from [`entries`], and `value` be valid or null.
    pub unsafe fn new(entry: *mut ffi::zend_ini_entry, value: *mut ffi::zend_string) -> Self {
        // SAFETY: the caller's promise.
        unsafe { retain(value) };
        Self { entry, inherited: value, value, original: value, modified: 0, original_access: 0 }
    }

    /// Starts as the entry is now, changed or not.
    ///
    /// # Safety
    /// `entry` must come from [`entries`].
    pub unsafe fn copy(entry: *mut ffi::zend_ini_entry) -> Self {
        // SAFETY: the caller's promise. As an entry does, the copy owns a value that differs from its original.
        unsafe {
            let live = &*entry;
            let mut copy = Self::new(entry, if live.modified == 0 { live.value } else { live.orig_value });
            if live.value != copy.inherited {
                retain(live.value);
            }
            (copy.value, copy.modified, copy.original_access) = (live.value, live.modified, live.orig_modifiable);
            copy
        }
    }

    pub fn swap(&mut self) {
        // SAFETY: plain swaps of a valid entry.
        unsafe {
            exchange! {
                self.value => (*self.entry).value,
                self.original => (*self.entry).orig_value,
                self.modified => (*self.entry).modified,
                self.original_access => (*self.entry).orig_modifiable,
            }
        }
    }
}

/// An `ini_restore()` in a request strikes the worker's own change off the list of those that the
/// engine undoes at the end. This puts it back.
///
/// # Safety
/// `entry` must come from [`entries`].
pub(super) unsafe fn relist(entry: *mut ffi::zend_ini_entry) {
    // SAFETY: the caller's promise, and the list is null or holds entries.
    unsafe {
        if (*entry).modified != 0 && !(*eg()).modified_ini_directives.is_null() {
            let mut listed: ffi::zval = std::mem::zeroed();
            (listed.value.ptr, listed.u1.type_info) = (entry.cast(), ffi::IS_PTR);
            ffi::zend_hash_add((*eg()).modified_ini_directives, (*entry).name, &mut listed);
        }
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        // SAFETY: an entry owns a value that differs from its original, and `inherited` is ours.
        unsafe {
            if self.value != self.inherited {
                release(self.value);
            }
            release(self.inherited);
        }
    }
}
