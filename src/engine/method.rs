//! Declaring final classes and functions.

use super::function::Handler;
use super::{Args, Class, PhpResult, Value, ffi, without_panic};
use std::ffi::{CStr, c_char};
use std::{mem, ptr};

/// A declared type: built-in types, and at most one class.
#[derive(Clone, Copy)]
pub struct Type(u32, Option<&'static CStr>);

impl Type {
    pub const ARRAY: Self = Self(ffi::MAY_BE_ARRAY, None);
    pub const BOOL: Self = Self(ffi::MAY_BE_BOOL, None);
    pub const CLOSURE: Self = Self::class(c"Closure");
    pub const FLOAT: Self = Self(ffi::MAY_BE_DOUBLE, None);
    pub const INT: Self = Self(ffi::MAY_BE_LONG, None);
    pub const ITERABLE: Self = Self(ffi::MAY_BE_ARRAY, Some(c"Traversable"));
    pub const MIXED: Self = Self(ffi::MAY_BE_ANY, None);
    /// For a constructor, which declares no return type.
    pub const NONE: Self = Self(0, None);
    pub const NUMBER: Self = Self(ffi::MAY_BE_DOUBLE | ffi::MAY_BE_LONG, None);
    pub const OBJECT: Self = Self(ffi::MAY_BE_OBJECT, None);
    pub const STRING: Self = Self(ffi::MAY_BE_STRING, None);
    pub const VOID: Self = Self(ffi::MAY_BE_VOID, None);

    pub const fn class(name: &'static CStr) -> Self {
        Self(0, Some(name))
    }

    pub const fn or_null(self) -> Self {
        Self(self.0 | ffi::MAY_BE_NULL, self.1)
    }

    fn info(self, name: *const c_char, default_value: *const c_char) -> ffi::zend_internal_arg_info {
        #[cfg(php83)]
        const NAMED: u32 = ffi::_ZEND_TYPE_LITERAL_NAME_BIT;
        #[cfg(not(php83))]
        const NAMED: u32 = ffi::_ZEND_TYPE_NAME_BIT;
        let (ptr, named) = self.1.map_or((ptr::null(), 0), |class| (class.as_ptr(), NAMED));
        let type_ = ffi::zend_type { ptr: ptr.cast_mut().cast(), type_mask: self.0 | named };
        ffi::zend_internal_arg_info { name, type_, default_value }
    }
}

pub type Parameters = &'static [(&'static CStr, Type)];

/// A public method. Build one with [`method!`].
pub struct Method {
    pub name: &'static CStr,
    pub required: Parameters,
    /// These default to null, or if that is not allowed to false or 0.
    pub optional: Parameters,
    pub returns: Type,
    pub handler: Handler,
    pub flags: u32,
}

impl Method {
    /// For a class whose other methods are not.
    pub const fn made_static(self) -> Self {
        Self { flags: ffi::ZEND_ACC_STATIC, ..self }
    }
}

/// `method!(c"name", function, [required], [optional], returns)`, where `function` is a
/// `fn(&Args) -> PhpResult<Value>` and each parameter is `(c"name", type)`.
#[macro_export]
macro_rules! method {
    ($name:literal, $function:path, $required:expr, $optional:expr, $returns:expr) => {{
        use $crate::engine::{Args, ffi, method};
        unsafe extern "C" fn handler(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
            // SAFETY: only the engine calls this, as a function's handler.
            method::handle(unsafe { Args::new(call, result) }, $function);
        }
        method::Method { name: $name, required: &$required, optional: &$optional, returns: $returns, handler, flags: 0 }
    }};
}

pub fn handle(args: Args, function: impl FnOnce(&Args) -> PhpResult<Value>) {
    match without_panic(|| args.check_count().and_then(|()| function(&args))) {
        // SAFETY: the result slot is valid, and still null.
        Ok(value) => unsafe { value.move_to(args.result) },
        Err(thrown) => thrown.throw(),
    }
}

fn entry(method: &Method, flags: u32) -> ffi::zend_function_entry {
    let head = method.returns.info(ptr::without_provenance(method.required.len()), ptr::null());
    let required = method.required.iter().map(|(name, type_)| type_.info(name.as_ptr(), ptr::null()));
    let optional = method.optional.iter().map(|(name, type_)| {
        let default = match type_.0 {
            ffi::MAY_BE_BOOL => c"false",
            ffi::MAY_BE_LONG => c"0",
            _ => c"null",
        };
        type_.info(name.as_ptr(), default.as_ptr())
    });
    let infos = [head].into_iter().chain(required).chain(optional).collect::<Vec<_>>().leak();
    let mut entry = end();
    entry.fname = method.name.as_ptr();
    entry.handler = Some(method.handler);
    entry.arg_info = infos.as_ptr();
    entry.num_args = infos.len() as u32 - 1;
    entry.flags = flags | method.flags;
    entry
}

fn end() -> ffi::zend_function_entry {
    // SAFETY: null pointers and zeros, which is how a list of entries ends.
    unsafe { mem::zeroed() }
}

/// Registers functions, under their full names. For module start-up only.
pub fn register_functions(functions: &[Method]) {
    let entries = functions.iter().map(|function| entry(function, 0));
    let entries = entries.chain([end()]).collect::<Vec<_>>().leak();
    // SAFETY: the list ends as it must, and is leaked.
    unsafe {
        ffi::zend_register_functions(ptr::null_mut(), entries.as_ptr(), ptr::null_mut(), ffi::MODULE_PERSISTENT as i32);
    }
}

/// Registers a final class of static methods. For module start-up only.
pub fn register_class<'a>(name: &str, methods: impl IntoIterator<Item = &'a Method>) {
    declare_class(name, methods, ffi::ZEND_ACC_PUBLIC | ffi::ZEND_ACC_STATIC);
}

pub(super) fn declare_class<'a>(name: &str, methods: impl IntoIterator<Item = &'a Method>, flags: u32) -> Class {
    let entries = methods.into_iter().map(|method| entry(method, flags)).chain([end()]).collect::<Vec<_>>().leak();
    // SAFETY: what `INIT_CLASS_ENTRY` does; the engine copies the entry and keeps the leaked list.
    unsafe {
        let mut class: ffi::zend_class_entry = mem::zeroed();
        class.name = ffi::zend_string_init_interned.unwrap_unchecked()(name.as_ptr().cast(), name.len(), true);
        class.info.internal.builtin_functions = entries.as_ptr();
        let class = ffi::zend_register_internal_class(&mut class);
        (*class).ce_flags |= ffi::ZEND_ACC_FINAL;
        Class::from_raw(class)
    }
}
