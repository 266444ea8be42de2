//! The superglobals, which are entries in the table of global variables.

use crate::engine::tables::find_entry;
use crate::engine::{Array, Property, Value, cg, eg, ffi};
use crate::request_local;
use std::cell::RefCell;

pub(super) const GET: &str = "_GET";
pub(super) const POST: &str = "_POST";
pub(super) const COOKIE: &str = "_COOKIE";
pub(super) const SERVER: &str = "_SERVER";
pub(super) const SESSION: &str = "_SESSION";
const REQUEST: &str = "_REQUEST";

/// Those that a `\Scope` owns. A *holder* keeps them in properties of the same names. All holders are of one class.
const SCOPED: [&str; 6] = [GET, POST, COOKIE, "_FILES", REQUEST, SERVER];

request_local! {
    static PROPERTIES: RefCell<Option<[Property; 6]>> = None;
}

fn find(name: &str) -> *mut ffi::zval {
    // SAFETY: the table is live. Superglobals are never compiled variables, so none is indirect.
    unsafe { find_entry(&raw const (*eg()).symbol_table, name) }
}

pub(super) fn get(name: &str) -> Option<Value> {
    // SAFETY: the entry is valid, and is copied at once.
    unsafe { find(name).as_ref().map(|entry| Value::view(entry).clone()) }
}

/// Exchanges the values of two zvals, but not their extra words, which belong to their containers.
///
/// # Safety
/// Both must be valid, and not the same.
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
    for name in [SERVER, REQUEST] {
        // SAFETY: the table holds such entries, and the engine only reads the name.
        unsafe {
            let entry = find_entry((*cg()).auto_globals, name).as_ref();
            if let Some(global) = entry.map(|it| it.value.ptr.cast::<ffi::zend_auto_global>()).filter(|&it| (*it).armed)
            {
                ffi::zend_is_auto_global((*global).name);
            }
        }
    }
}

fn for_each_scoped(holder: &Value, act: impl Fn(&str, Property)) {
    let find = || SCOPED.map(|name| holder.declared(name));
    let properties = PROPERTIES.with_borrow_mut(|found| *found.get_or_insert_with(find));
    // Written out, each lookup has a constant key, and needs no call to compare it.
    macro_rules! each {
        ($($index:literal)*) => { $(act(SCOPED[$index], properties[$index]);)* };
    }
    const { assert!(SCOPED.len() == 6) };
    each!(0 1 2 3 4 5);
}

/// Gives `holder` copies of those in force.
pub fn copy_to(holder: &Value) {
    materialize();
    for_each_scoped(holder, |name, property| property.set(holder, get(name).unwrap_or_else(|| Array::new().into())));
}

/// Exchanges those in force with those of `holder`.
pub fn swap(holder: &Value) {
    for_each_scoped(
        holder,
        // SAFETY: a property owns its value.
        |name, property| unsafe { swap_one(name, property.slot(holder)) },
    );
}

/// `$_SERVER['SCRIPT_FILENAME']`, if that is a string.
pub(super) fn script() -> Option<Value> {
    const SCRIPT: &str = "SCRIPT_FILENAME";
    let server = get(SERVER).filter(Value::is_array)?;
    // SAFETY: `server` is an array, and its entry is copied at once.
    let script = unsafe { Value::view(find_entry((*server.raw()).value.arr, SCRIPT).as_ref()?) };
    script.as_bytes().map(|_| script.clone())
}
