//! Native functions: finding them, tagging them, replacing their handlers and giving them twins.

use super::slots::{Slot, slot};
use super::tables::{find_pointer, has_attribute, pointers, string_bytes};
use super::{Class, Value, cg, ffi};
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

/// A function that exists for `'a`. A closure's goes with its object.
#[derive(Clone, Copy)]
pub struct Function<'a>(NonNull<ffi::zend_function>, PhantomData<&'a ffi::zend_function>);

pub type Handler = unsafe extern "C" fn(*mut ffi::zend_execute_data, *mut ffi::zval);

/// A value that can be attached to native functions, and says what type it has.
#[repr(C)]
pub struct Tagged<T>(TypeId, T);

impl<T: Any> Tagged<T> {
    /// It is never freed.
    pub fn leak(value: T) -> &'static Self {
        Box::leak(Box::new(Self(TypeId::of::<T>(), value)))
    }
}

impl Class {
    /// `name` is in lower case.
    pub fn find_method(&self, name: &str) -> Option<Function<'_>> {
        // SAFETY: a class's function table holds functions, which last as long as it does.
        unsafe { Function::from_raw(find_pointer(&raw const (*self.raw()).function_table, name)?.as_ptr()) }
    }
}

impl<'a> Function<'a> {
    /// # Safety
    /// `function` must be null, or valid for `'a`.
    pub(super) unsafe fn from_raw(function: *mut ffi::zend_function) -> Option<Self> {
        NonNull::new(function).map(|function| Self(function, PhantomData))
    }

    pub(super) fn raw(self) -> *mut ffi::zend_function {
        self.0.as_ptr()
    }

    fn closure_flags(self) -> u32 {
        // SAFETY: every kind of function has this field.
        unsafe { (*self.raw()).common.fn_flags & (ffi::ZEND_ACC_CLOSURE | ffi::ZEND_ACC_FAKE_CLOSURE) }
    }

    pub fn is_closure(self) -> bool {
        self.closure_flags() != 0
    }

    /// Whether it was written as a closure, and not made from a named function.
    pub fn is_anonymous(self) -> bool {
        self.closure_flags() == ffi::ZEND_ACC_CLOSURE
    }

    /// `name` is that of the attribute's class, in lower case.
    pub fn has_attribute(self, name: &str) -> bool {
        // SAFETY: every kind of function has this field, which is null or a table of attributes.
        unsafe { has_attribute((*self.raw()).common.attributes, name) }
    }

    /// `function` or `class::method`, in lower case. A disabled function is not found.
    pub fn find(name: &str) -> Option<Self> {
        // SAFETY: the compiler's tables hold classes and functions, from start-up on.
        unsafe {
            let Some((class, method)) = name.split_once("::") else {
                return Self::from_raw(find_pointer((*cg()).function_table, name)?.as_ptr());
            };
            let class = find_pointer::<ffi::zend_class_entry>((*cg()).class_table, class)?;
            Self::from_raw(find_pointer(&raw const (*class.as_ptr()).function_table, method)?.as_ptr())
        }
    }

    /// Every global function. For start-up only.
    pub fn all() -> Vec<Self> {
        // SAFETY: the function table holds functions, and is not changed here.
        unsafe { pointers((*cg()).function_table).filter_map(|(_, function)| Self::from_raw(function)).collect() }
    }

    /// The methods of the class with this lower-case name. For start-up only.
    pub fn methods_of(class: &str) -> Vec<Self> {
        // SAFETY: the class table holds classes, whose tables hold functions; neither is changed here.
        unsafe {
            find_pointer::<ffi::zend_class_entry>((*cg()).class_table, class).map_or(Vec::new(), |class| {
                pointers(&raw const (*class.as_ptr()).function_table)
                    .filter_map(|(_, method)| Self::from_raw(method))
                    .collect()
            })
        }
    }

    pub(super) fn native(self) -> *mut ffi::zend_internal_function {
        self.0.as_ptr().cast()
    }

    pub fn is_user(self) -> bool {
        // SAFETY: every kind of function starts with its type.
        u32::from(unsafe { (*self.0.as_ptr()).type_ }) != ffi::ZEND_INTERNAL_FUNCTION
    }

    /// Empty for a file's top-level code and for the bottom of a Fiber.
    pub fn name(self) -> &'a [u8] {
        // SAFETY: every kind of function has this field, and keeps its name.
        unsafe {
            let name = (*self.0.as_ptr()).common.function_name;
            if name.is_null() { &[] } else { string_bytes(name) }
        }
    }

    pub fn class(self) -> Option<Class> {
        // SAFETY: every kind of function has this field, which is null or a class.
        unsafe {
            let class = (*self.0.as_ptr()).common.scope;
            (!class.is_null()).then(|| Class::from_raw(class))
        }
    }

    /// A native function's return type and parameters.
    fn infos(self) -> &'a [ffi::zend_internal_arg_info] {
        // SAFETY: the list starts one before `arg_info`, and has one more entry if variadic.
        unsafe {
            let native = &*self.native();
            if self.is_user() || native.arg_info.is_null() {
                return &[];
            }
            let variadic = usize::from(native.fn_flags & ffi::ZEND_ACC_VARIADIC != 0);
            std::slice::from_raw_parts(native.arg_info.sub(1), 1 + native.num_args as usize + variadic)
        }
    }

    /// Whether a by-value parameter has no type, which is how resources are declared.
    pub fn may_take_resource(self) -> bool {
        self.infos().iter().skip(1).any(|info| info.type_.type_mask == 0)
    }

    pub fn takes_references(self) -> bool {
        self.infos()
            .iter()
            .skip(1)
            .any(|info| info.type_.type_mask & ffi::ZEND_SEND_BY_REF << ffi::_ZEND_SEND_MODE_SHIFT != 0)
    }

    /// The `T` that [`Self::set_tag`] attached to this native function, or to the one it was copied from.
    pub fn tag<T: Any>(self) -> Option<&'static T> {
        // Trampolines such as `Closure::__invoke` are built without clearing the slots.
        // SAFETY: native functions have these fields. The slot is ours, and is null or a `Tagged` of the type that it names.
        unsafe {
            if self.is_user() || (*self.native()).fn_flags & ffi::ZEND_ACC_CALL_VIA_TRAMPOLINE != 0 {
                return None;
            }
            let tagged = (*self.native()).reserved[slot(Slot::Task)];
            (*tagged.cast::<TypeId>().as_ref()? == TypeId::of::<T>()).then(|| &(*tagged.cast::<Tagged<T>>()).1)
        }
    }

    /// For start-up only, or for a function that belongs to this thread.
    pub fn set_tag<T: Any + Sync>(self, tag: &'static Tagged<T>) {
        assert!(!self.is_user());
        // SAFETY: the slot was reserved for us, and no other thread reads it.
        unsafe { (*self.native()).reserved[slot(Slot::Task)] = ptr::from_ref(tag).cast_mut().cast() };
    }

    /// For start-up only, or for a function that belongs to this thread.
    pub fn set_handler(self, handler: Handler) {
        assert!(!self.is_user());
        // SAFETY: no other thread reads it.
        let native = unsafe { &mut *self.native() };
        native.handler = Some(handler);
        // Opcache would otherwise call `php_sapi_name()` once, as it compiles.
        native.fn_flags &= !ffi::ZEND_ACC_COMPILE_TIME_EVAL;
    }

    /// Changes the name that errors and stack traces show. For start-up only.
    #[cfg(not(php84))]
    pub fn show_as(self, name: &str) {
        assert!(!self.is_user());
        // SAFETY: no request runs yet, and both names are interned.
        unsafe {
            let intern = ffi::zend_string_init_interned.unwrap_unchecked();
            (*self.native()).function_name = intern(name.as_ptr().cast(), name.len(), true);
        }
    }

    /// Enters a copy of this native function under a second, lower-case name. Errors and stack
    /// traces still show the first. For start-up only.
    pub fn add_twin(self, name: &str) -> Option<Self> {
        let infos = self.infos();
        // SAFETY: the table frees each entry with `free`, along with its argument list and one
        // reference to each name and attribute table; so the twin gets its own of all of those.
        unsafe {
            let twin = libc::malloc(size_of::<ffi::zend_internal_function>()).cast::<ffi::zend_internal_function>();
            let twin_infos = libc::malloc(size_of_val(infos)).cast::<ffi::zend_internal_arg_info>();
            assert!(!twin.is_null() && !twin_infos.is_null() && !infos.is_empty());
            twin.write(*self.native());
            twin_infos.copy_from(infos.as_ptr(), infos.len());
            (*twin).arg_info = twin_infos.add(1);
            for info in infos {
                assert!(info.type_.type_mask & ffi::_ZEND_TYPE_LIST_BIT == 0);
                if info.type_.type_mask & ffi::_ZEND_TYPE_NAME_BIT != 0 {
                    std::mem::forget(Value::share_string(info.type_.ptr.cast()));
                }
            }
            if let Some(attributes) = (*twin).attributes.as_mut() {
                attributes.gc.refcount += 1;
            }
            #[cfg(php84)]
            {
                (*twin).frameless_function_infos = ptr::null();
                (*twin).doc_comment = ptr::null_mut();
            }
            let key = ffi::zend_string_init_interned.unwrap_unchecked()(name.as_ptr().cast(), name.len(), true);
            let mut entry: ffi::zval = std::mem::zeroed();
            (entry.value.ptr, entry.u1.type_info) = (twin.cast(), ffi::IS_PTR);
            let added = ffi::zend_hash_add((*cg()).function_table, key, &mut entry);
            Self::from_raw(twin.cast()).filter(|_| !added.is_null())
        }
    }
}

/// Has PHP call `ready` once all extensions have started and `disable_functions` has been applied.
/// Returns false if that moment has passed.
pub fn after_startup(ready: fn()) -> bool {
    static mut READY: fn() = || {};
    static mut NEXT: Option<unsafe extern "C" fn() -> ffi::zend_result> = None;
    unsafe extern "C" fn post_startup() -> ffi::zend_result {
        // SAFETY: both statics were set below, and start-up has one thread.
        unsafe {
            if NEXT.is_some_and(|next| next() != ffi::SUCCESS) {
                return ffi::FAILURE;
            }
            std::panic::catch_unwind(READY).map_or(ffi::FAILURE, |()| ffi::SUCCESS)
        }
    }
    // SAFETY: start-up has one thread.
    unsafe {
        if (*super::eg()).active {
            return false;
        }
        READY = ready;
        NEXT = ptr::replace(&raw mut ffi::zend_post_startup_cb, Some(post_startup));
    }
    true
}
