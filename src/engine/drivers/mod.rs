//! The structs behind the objects of database and HTTP drivers.
//!
//! Each kind of object has a type here that only an object of that class can be viewed as. A view of
//! a connection must not be kept while PHP code runs, which could close it, unless a lock prevents that.

pub mod clients;
pub mod curl;
#[cfg(php_mysqlnd)]
pub mod mysql;
pub mod objects;
#[cfg(php_pdo)]
pub mod pdo;
pub mod postgres;
pub mod redis;
pub mod socket;
pub mod sqlite;
pub mod versions;

use super::tables::pointers;
use super::{Value, eg, ffi};

/// What a connection is in the middle of, between two calls. `None` is what cannot be told just now.
#[derive(Clone, Copy)]
pub struct State {
    pub in_transaction: Option<bool>,
    /// Whether an answer has yet to be fetched.
    pub has_unread: Option<bool>,
    pub is_dead: bool,
}

impl State {
    pub const IDLE: Self = Self { in_transaction: Some(false), has_unread: Some(false), is_dead: false };
    pub const UNKNOWN: Self = Self { in_transaction: None, has_unread: None, is_dead: false };
}

/// Which of `classes` is the native class at the top of the line of `object`'s parents.
fn index_among(object: &Value, classes: &[&str]) -> Option<usize> {
    let class = object.class()?.native_ancestor()?;
    classes.iter().position(|name| class.is_named(name))
}

/// Whether `object` is of one of these native classes, or of a subclass.
pub fn is_of(object: &Value, classes: &[&str]) -> bool {
    index_among(object, classes).is_some()
}

/// The driver's own struct, at whose end `object` lies.
fn container<T>(object: &Value) -> *mut T {
    let object = object.object().expect("an object");
    // SAFETY: the engine frees an object by this same offset.
    unsafe { object.byte_sub((*(*object).handlers).offset as usize).cast() }
}

/// The first field of the struct that `pointer` points to. The drivers do not install their
/// headers, and this is all that we need to know of their structs.
///
/// # Safety
/// `pointer` must be null, or point to a struct that starts with a pointer.
unsafe fn first_field<T, U>(pointer: *mut T) -> *mut U {
    // SAFETY: the caller's promise.
    if pointer.is_null() { std::ptr::null_mut() } else { unsafe { *pointer.cast() } }
}

/// Whether nothing but the engine's own last reference leads to the object.
pub fn is_unreachable(object: &Value) -> bool {
    // SAFETY: plain reads of a valid object.
    object.object().is_some_and(|object| unsafe {
        (*object).gc.refcount == 1 && (*object).gc.u.type_info & ffi::IS_OBJ_WEAKLY_REFERENCED == 0
    })
}

/// The addresses of the persistent connections, which several objects may share.
pub fn persistent_addresses() -> Vec<usize> {
    persistent_addresses_named(b"")
}

/// Of those whose key ends with `name`.
pub fn persistent_addresses_named(name: &[u8]) -> Vec<usize> {
    // SAFETY: the list holds resources under string keys, and is not changed here.
    unsafe {
        pointers::<ffi::zend_resource>(&raw const (*eg()).persistent_list)
            .filter(|(key, _)| key.ends_with(name))
            .map(|(_, entry)| (*entry).ptr.addr())
            .collect()
    }
}
