//! Reading ini settings, and declaring ours.

use super::tables::find_pointer;
use super::tables::string_bytes;
use super::{Value, eg, ffi};
use crate::request_local;
use ext_php_rs::ffi::{zend_ini_entry, zend_string};
use ext_php_rs::flags::IniEntryPermission;
use ext_php_rs::zend::IniEntryDef;
use std::cell::Cell;
use std::ffi::{CStr, c_void};

request_local! {
    static IS_UNCHANGED: Cell<bool> = false;
}

/// Whether any of our settings may have changed since this was last asked in this request.
pub fn take_change() -> bool {
    !IS_UNCHANGED.replace(true)
}

/// A setting that `ini_set()` may change.
pub const fn declare(name: &'static CStr, default: &'static CStr) -> IniEntryDef {
    type Argument = *mut c_void;
    extern "C" fn note(
        _: *mut zend_ini_entry,
        _: *mut zend_string,
        _: Argument,
        _: Argument,
        _: Argument,
        _: i32,
    ) -> i32 {
        IS_UNCHANGED.set(false);
        ffi::SUCCESS
    }
    IniEntryDef { on_modify: Some(note), ..IniEntryDef::new(name, default, IniEntryPermission::All) }
}

/// Valid until the setting changes.
fn value(name: &CStr) -> Option<*mut ffi::zend_string> {
    // SAFETY: the table is live, and its entries have valid or null values.
    unsafe {
        let entry = find_pointer::<ffi::zend_ini_entry>((*eg()).ini_directives, name.to_str().ok()?)?;
        Some(entry.as_ref().value).filter(|value| !value.is_null())
    }
}

/// This thread's globals of the extension that keeps the setting in them, and the setting's offset there.
pub(super) fn place(name: &CStr) -> Option<(*mut u8, usize)> {
    // SAFETY: the table is live. Such a setting has the offset, and the globals or their id, as its arguments.
    unsafe {
        let entry = find_pointer::<ffi::zend_ini_entry>((*eg()).ini_directives, name.to_str().ok()?)?.as_ref();
        #[cfg(not(php_zts))]
        let globals = entry.mh_arg2;
        #[cfg(php_zts)]
        let globals = ffi::ts_resource_ex(*entry.mh_arg2.cast::<i32>().as_ref()?, std::ptr::null_mut());
        (!globals.is_null()).then_some((globals.cast(), entry.mh_arg1.addr()))
    }
}

pub fn flag(name: &CStr) -> bool {
    // SAFETY: the string is valid.
    value(name).is_some_and(|value| unsafe { ffi::zend_ini_parse_bool(value) })
}

/// A copy of the value, or null.
pub fn text(name: &CStr) -> Value {
    // SAFETY: the string is valid, and is copied at once.
    value(name).map(|text| unsafe { string_bytes(text) }).into()
}
