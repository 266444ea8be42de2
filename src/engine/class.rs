//! Finding classes, making their objects and calling their static methods.

use super::value::{call_function, string_bytes};
use super::{PhpResult, Thrown, Value, eg, sys};
use std::ptr::{self, NonNull};

/// A class. One that PHP code declared is valid until the request ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Class(NonNull<sys::zend_class_entry>);

macro_rules! builtin {
    ($($name:ident = $symbol:ident),*) => {$(
        #[inline]
        pub fn $name() -> Self {
            // SAFETY: PHP sets these at start-up, before our module.
            unsafe { Self::from_raw(sys::$symbol) }
        }
    )*};
}

/// The pointer stored under `key` in one of the engine's tables.
///
/// # Safety
/// `table` must be valid and hold pointers to `T`.
pub(super) unsafe fn find_pointer<T>(table: *const sys::HashTable, key: &str) -> Option<NonNull<T>> {
    // SAFETY: the caller's promise.
    unsafe {
        let found = sys::zend_hash_str_find(table, key.as_ptr().cast(), key.len());
        NonNull::new(found.as_ref()?.value.ptr.cast())
    }
}

impl Class {
    builtin!(
        closure = zend_ce_closure,
        error = zend_ce_error,
        exception = zend_ce_exception,
        logic_exception = spl_ce_LogicException,
        throwable = zend_ce_throwable,
        traversable = zend_ce_traversable,
        type_error = zend_ce_type_error,
        value_error = zend_ce_value_error
    );

    /// # Safety
    /// `entry` must be a valid class entry.
    #[inline]
    pub(super) unsafe fn from_raw(entry: *mut sys::zend_class_entry) -> Self {
        // SAFETY: a valid entry is not null.
        Self(unsafe { NonNull::new_unchecked(entry) })
    }

    #[inline]
    pub(super) fn raw(self) -> *mut sys::zend_class_entry {
        self.0.as_ptr()
    }

    /// The class with this lower-case name, if it is loaded.
    pub fn loaded(name: &str) -> Option<Self> {
        // SAFETY: the class table holds class entries.
        let entry = unsafe { find_pointer::<sys::zend_class_entry>((*eg()).class_table, name) }?;
        // SAFETY: as above.
        (unsafe { entry.as_ref() }.ce_flags & sys::ZEND_ACC_LINKED != 0).then_some(Self(entry))
    }

    /// A number that changes whenever a class is loaded.
    #[inline]
    pub fn generation() -> u32 {
        // SAFETY: a plain read of the live class table.
        unsafe { (*(*eg()).class_table).nNumOfElements }
    }

    /// The class with this name, autoloaded if need be.
    pub fn load(name: &str) -> PhpResult<Self> {
        let string = Value::from(name);
        // SAFETY: `string` is a string, and outlives the call.
        let entry = unsafe { sys::zend_lookup_class((*string.raw()).value.str_) };
        Thrown::check()?;
        NonNull::new(entry).map(Self).ok_or_else(|| Thrown::error(&format!("Class \"{name}\" not found")))
    }

    /// The class at the top of this one's line of parents.
    pub fn ancestor(self) -> Self {
        // SAFETY: a linked class has its parent's entry there, or null.
        NonNull::new(unsafe { (*self.raw()).__bindgen_anon_1.parent }).map_or(self, |parent| Self(parent).ancestor())
    }

    pub(super) fn name_bytes(&self) -> &[u8] {
        // SAFETY: a class keeps its name.
        unsafe { string_bytes((*self.raw()).name) }
    }

    pub fn is_named(self, name: &str) -> bool {
        self.name_bytes() == name.as_bytes()
    }

    pub fn name(self) -> String {
        let name = self.name_bytes().split(|&byte| byte == 0).next();
        String::from_utf8_lossy(name.unwrap_or_default()).into()
    }

    #[inline]
    pub fn extends(self, other: Self) -> bool {
        // SAFETY: both are valid, linked classes.
        self == other || unsafe { sys::instanceof_function_slow(self.raw(), other.raw()) }
    }

    pub(super) fn method(self, name: &str) -> PhpResult<*mut sys::zend_function> {
        // SAFETY: a class's function table holds functions.
        let method = unsafe { find_pointer(&raw const (*self.raw()).function_table, name) };
        method
            .map(NonNull::as_ptr)
            .ok_or_else(|| Thrown::error(&format!("Call to undefined method {}::{name}()", self.name())))
    }

    /// `name` is in lower case.
    pub fn has_static_method(self, name: &str) -> bool {
        // SAFETY: a class's function table holds functions.
        unsafe {
            let method = find_pointer::<sys::zend_function>(&raw const (*self.raw()).function_table, name);
            method.is_some_and(|method| method.as_ref().common.fn_flags & sys::ZEND_ACC_STATIC != 0)
        }
    }

    /// Calls a static method. `name` is in lower case.
    pub fn call(self, name: &str, arguments: &[Value]) -> PhpResult<Value> {
        // SAFETY: the method belongs to this class; callers name only static ones.
        unsafe { call_function(self.method(name)?, ptr::null_mut(), self.raw(), arguments) }
    }

    /// A new object whose constructor has not run.
    #[inline]
    pub fn allocate(self) -> PhpResult<Value> {
        let mut object = Value::null();
        // SAFETY: writes an owned object to `object`, or throws and leaves it null.
        unsafe { sys::object_init_ex(object.raw_mut(), self.raw()) };
        Thrown::check().map(|()| object)
    }

    pub fn construct(self, arguments: &[Value]) -> PhpResult<Value> {
        let object = self.allocate()?;
        // SAFETY: a plain read of a valid class.
        if !unsafe { (*self.raw()).constructor }.is_null() {
            object.call_method("__construct", arguments)?;
        }
        Ok(object)
    }
}
