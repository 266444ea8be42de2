//! Calling PHP code, loading classes and making objects.

use super::function::Function;
use super::{Class, PhpResult, Thrown, Value, ffi};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::{mem, ptr};

/// # Safety
/// `function` must be callable with this object (or null) and class.
unsafe fn call_function(
    function: *mut ffi::zend_function,
    this: *mut ffi::zend_object,
    class: *mut ffi::zend_class_entry,
    arguments: &[Value],
) -> PhpResult<Value> {
    let mut result = Value::null();
    let (count, first) = (arguments.len() as u32, arguments.as_ptr().cast_mut().cast());
    // SAFETY: the engine copies the arguments, and writes one owned value to `result`.
    unsafe {
        ffi::zend_call_known_function(function, this, class, result.raw_mut(), count, first, ptr::null_mut());
    }
    Thrown::check()?;
    Ok(match result.kind() {
        ffi::IS_UNDEF => Value::null(),
        // SAFETY: `result` outlives the copy.
        ffi::IS_REFERENCE => unsafe { Value::view(result.raw()) }.clone(),
        _ => result,
    })
}

impl Value {
    /// Calls a `Closure`.
    pub fn call(&self, arguments: &[Value]) -> PhpResult<Value> {
        let closure = self.object().filter(|_| self.is_a(Class::closure()));
        let closure = closure.expect("only closures are called");
        let (mut class, mut function, mut this) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: a Closure's `get_closure` always fills in the three, which live as long as it does.
        unsafe {
            let get_closure = (*(*closure).handlers).get_closure.unwrap_unchecked();
            get_closure(closure, &mut class, &mut function, &mut this, false);
            call_function(function, this, class, arguments)
        }
    }

    /// Calls a `Closure` with the items of an array, whose string keys name parameters.
    pub fn call_unpacking(&self, arguments: &Value) -> PhpResult<Value> {
        assert!(self.is_a(Class::closure()) && arguments.is_array());
        let mut result = Value::null();
        // SAFETY: what `call_user_func_array()` does; the engine writes one owned value to `result`.
        unsafe {
            let mut call: ffi::zend_fcall_info = mem::zeroed();
            (call.size, call.function_name, call.retval) = (size_of_val(&call), *self.raw(), result.raw_mut());
            call.named_params = arguments.payload().arr;
            ffi::zend_call_function(&mut call, ptr::null_mut());
        }
        // SAFETY: `result` outlives the copy.
        Thrown::check().map(|()| unsafe { Value::view(result.raw()) }.clone())
    }

    /// Calls a method, whatever its visibility. `name` is in lower case.
    pub fn call_method(&self, name: &str, arguments: &[Value]) -> PhpResult<Value> {
        let (Some(object), Some(class)) = (self.object(), self.class()) else {
            return Err(Thrown::error(&format!("Call to {name}() on {}", self.type_name())));
        };
        // SAFETY: the method belongs to this object's class.
        unsafe { call_function(class.method(name)?, object, class.raw(), arguments) }
    }
}

impl Class {
    /// As [`Self::load_named`], which it asks once in each request.
    pub fn load(name: &'static str) -> PhpResult<Self> {
        crate::request_local! {
            static FOUND: RefCell<FxHashMap<(usize, usize), Class>>;
        }
        let key = (name.as_ptr().addr(), name.len());
        let remember = |&class: &Self| _ = FOUND.with_borrow_mut(|found| found.insert(key, class));
        FOUND.with_borrow(|found| found.get(&key).copied()).map_or_else(|| Self::load_named(name).inspect(remember), Ok)
    }

    /// The class with this name, autoloaded if need be.
    pub fn load_named(name: &str) -> PhpResult<Self> {
        let string = Value::from(name);
        // SAFETY: `string` is a string, and outlives the call.
        let entry = unsafe { ffi::zend_lookup_class((*string.raw()).value.str_) };
        Thrown::check()?;
        // SAFETY: the engine has found a class.
        let found = |entry| unsafe { Self::from_raw(entry) };
        (!entry.is_null())
            .then_some(entry)
            .map(found)
            .ok_or_else(|| Thrown::error(&format!("Class \"{name}\" not found")))
    }

    pub(super) fn method(self, name: &str) -> PhpResult<*mut ffi::zend_function> {
        self.find_method(name)
            .map(Function::raw)
            .ok_or_else(|| Thrown::error(&format!("Call to undefined method {}::{name}()", self.name())))
    }

    /// Calls a static method. `name` is in lower case.
    pub fn call(self, name: &str, arguments: &[Value]) -> PhpResult<Value> {
        // SAFETY: the method belongs to this class; callers name only static ones.
        unsafe { call_function(self.method(name)?, ptr::null_mut(), self.raw(), arguments) }
    }

    /// A new object whose constructor has not run.
    pub fn allocate(self) -> PhpResult<Value> {
        let mut object = Value::null();
        // SAFETY: writes an owned object to `object`, or throws and leaves it null.
        unsafe { ffi::object_init_ex(object.raw_mut(), self.raw()) };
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

impl Function<'_> {
    /// Calls a global function.
    pub fn call(self, arguments: &[Value]) -> PhpResult<Value> {
        assert!(self.class().is_none());
        // SAFETY: a global function needs no object or class.
        unsafe { call_function(self.raw(), ptr::null_mut(), ptr::null_mut(), arguments) }
    }
}
