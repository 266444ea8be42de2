//! The superglobals, which are entries in the table of global variables.

use crate::engine::{Value, eg, ffi};
use std::ptr;

/// Those that a `\Scope` owns. An object keeps them in properties of the same names.
const SCOPED: [&str; 6] = ["_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_SERVER"];

fn find(name: &str) -> *mut ffi::zval {
    // SAFETY: the table is live. Superglobals are never compiled variables, so none is indirect.
    unsafe { ffi::zend_hash_str_find(&raw const (*eg()).symbol_table, name.as_ptr().cast(), name.len()) }
}

pub(super) fn get(name: &str) -> Option<Value> {
    // SAFETY: the entry is valid, and is copied at once.
    unsafe { find(name).as_ref().map(|entry| Value::view(entry).clone()) }
}

/// Exchanges the values of two zvals, but not their extra words, which belong to their containers.
///
/// # Safety
/// Both must be valid.
pub(super) unsafe fn swap_values(one: *mut ffi::zval, other: *mut ffi::zval) {
    // SAFETY: the caller's promise.
    unsafe { super::exchange!((*one).value => (*other).value, (*one).u1 => (*other).u1) };
}

/// Exchanges the superglobal `name` with `saved`, which is undefined for one that is not set.
///
/// # Safety
/// `saved` must be valid and own its value.
pub(super) unsafe fn swap_one(name: &str, saved: *mut ffi::zval) {
    let (entry, text, length) = (find(name), name.as_ptr().cast(), name.len());
    // SAFETY: values only move; an entry is deleted once it holds null, so no destructor runs.
    unsafe {
        let table = &raw mut (*eg()).symbol_table;
        match (entry.is_null(), (*saved).u1.type_info == ffi::IS_UNDEF) {
            (true, true) => {}
            (false, false) => swap_values(entry, saved),
            (true, false) => {
                ffi::zend_hash_str_add_new(table, text, length, saved);
                (*saved).u1.type_info = ffi::IS_UNDEF;
            }
            (false, true) => {
                (*saved).u1.type_info = ffi::IS_NULL;
                swap_values(entry, saved);
                ffi::zend_hash_str_del(table, text, length);
            }
        }
    }
}

/// Has PHP make those that it makes on first use, which would else overwrite a scope's own.
pub(super) fn materialize() {
    for name in ["_SERVER", "_REQUEST"] {
        // SAFETY: the engine only reads the name.
        unsafe { ffi::zend_is_auto_global_str(name.as_ptr().cast(), name.len()) };
    }
}

/// Gives `holder` copies of those in force.
pub fn copy_to(holder: &Value) {
    materialize();
    for name in SCOPED {
        holder.set_property(name, get(name).unwrap_or_else(|| crate::engine::Array::new().into()));
    }
}

/// Exchanges those in force with those of `holder`.
pub fn swap(holder: &Value) {
    for name in SCOPED {
        // SAFETY: a property owns its value.
        unsafe { swap_one(name, holder.declared(name).slot(holder)) };
    }
}

/// A string in `$_SERVER`.
pub(super) fn server_variable(name: &str) -> Option<Value> {
    let server = get("_SERVER").filter(Value::is_array)?;
    // SAFETY: `server` is an array, and its entry is copied at once.
    unsafe {
        let entry = ffi::zend_hash_str_find((*server.raw()).value.arr, name.as_ptr().cast(), name.len());
        ptr::NonNull::new(entry).map(|entry| Value::view(entry.as_ptr()).clone())
    }
    .filter(|value| value.as_bytes().is_some())
}
