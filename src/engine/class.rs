//! Classes, and the declared properties of their objects.

use super::tables::{find_pointer, has_attribute, string_bytes};
use super::{Value, eg, ffi};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ptr::NonNull;

/// How the names of the PHP files that are built into the extension begin.
pub(super) const OWN_FILES: &str = "phaenon:";

/// A class. One that PHP code declared is valid until the request ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Class(NonNull<ffi::zend_class_entry>);

macro_rules! builtin {
    ($($name:ident = $symbol:ident),*) => {$(
        pub fn $name() -> Self {
            // SAFETY: PHP sets these at start-up, before our module.
            unsafe { Self::from_raw(ffi::$symbol) }
        }
    )*};
}

/// A declared property of one class, found by its name once.
#[derive(Clone, Copy, PartialEq)]
pub struct Property {
    class: Class,
    offset: u32,
}

impl Property {
    /// Panics unless `object` is of the class.
    pub(super) fn slot(self, object: &Value) -> *mut ffi::zval {
        assert!(object.is_a(self.class));
        object.object().expect("an object").wrapping_byte_add(self.offset as usize).cast()
    }

    pub fn get(self, object: &Value) -> Value {
        // SAFETY: the slot is within the object, and is copied at once.
        unsafe { Value::view(self.slot(object)) }.clone()
    }

    /// With no check of the declared type, so only where that is known to allow the value.
    pub fn set(self, object: &Value, value: Value) {
        let slot = self.slot(object);
        // SAFETY: the slot owns its old value, which is released once the new one is in place.
        unsafe {
            let old = slot.cast::<Value>().read();
            value.move_to(slot);
            drop(old);
        }
    }
}

impl Class {
    builtin!(
        closure = zend_ce_closure,
        countable = zend_ce_countable,
        error = zend_ce_error,
        exception = zend_ce_exception,
        iterator_aggregate = zend_ce_aggregate,
        logic_exception = spl_ce_LogicException,
        throwable = zend_ce_throwable,
        traversable = zend_ce_traversable,
        type_error = zend_ce_type_error,
        value_error = zend_ce_value_error
    );

    /// # Safety
    /// `entry` must be a valid class entry.
    pub(super) unsafe fn from_raw(entry: *mut ffi::zend_class_entry) -> Self {
        // SAFETY: a valid entry is not null.
        Self(unsafe { NonNull::new_unchecked(entry) })
    }

    pub(super) fn raw(self) -> *mut ffi::zend_class_entry {
        self.0.as_ptr()
    }

    /// The class with this lower-case name, if it is loaded.
    pub fn loaded(name: &str) -> Option<Self> {
        // SAFETY: the class table holds class entries.
        Self(unsafe { find_pointer((*eg()).class_table, name) }?).if_linked()
    }

    pub(super) fn if_linked(self) -> Option<Self> {
        // SAFETY: a plain read of a valid class.
        (unsafe { self.0.as_ref() }.ce_flags & ffi::ZEND_ACC_LINKED != 0).then_some(self)
    }

    /// A number that changes whenever a class is loaded.
    pub fn generation() -> u32 {
        // SAFETY: a plain read of the live class table.
        unsafe { (*(*eg()).class_table).nNumOfElements }
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// This class, its parent, and so on.
    pub fn and_parents(self) -> impl Iterator<Item = Self> {
        // SAFETY: a linked class has its parent's entry there, or null.
        let parent = |class: &Self| NonNull::new(unsafe { (*class.raw()).__bindgen_anon_1.parent }).map(Self);
        std::iter::successors(Some(self), parent)
    }

    /// The native class that this one is or extends at the very top, if any.
    pub fn native_ancestor(self) -> Option<Self> {
        self.and_parents().last().filter(|class| class.is_native())
    }

    pub fn is_native(self) -> bool {
        // SAFETY: a plain read of a valid class.
        u32::from(unsafe { (*self.raw()).type_ } as u8) == ffi::ZEND_INTERNAL_CLASS
    }

    /// This class and all its parents, interfaces and traits.
    pub fn lineage(self) -> Vec<Self> {
        let (mut classes, mut visited): (Vec<_>, _) = (self.and_parents().collect(), 0);
        // SAFETY: a linked class lists all its interfaces, and the names of its own traits.
        unsafe {
            while let Some(class) = classes.get(visited).map(|class| class.0.as_ref()) {
                let names = (0..class.num_traits as usize).map(|index| (*class.trait_names.add(index)).lc_name);
                classes.extend(names.filter_map(|name| Self::loaded(str::from_utf8(string_bytes(name)).ok()?)));
                visited += 1;
            }
            let entry = self.0.as_ref();
            let count = entry.num_interfaces as usize;
            classes.extend((0..count).map(|index| Self::from_raw(*entry.__bindgen_anon_3.interfaces.add(index))));
        }
        classes
    }

    /// `name` is that of the attribute's class, in lower case.
    pub fn has_attribute(self, name: &str) -> bool {
        // SAFETY: the field is null or a table of attributes.
        unsafe { has_attribute((*self.raw()).attributes, name) }
    }

    /// Whether the extension has supplied it, from its own PHP source.
    pub fn is_supplied(self) -> bool {
        // SAFETY: a user class has a file name.
        !self.is_native() && unsafe { string_bytes((*self.raw()).info.user.filename) }.starts_with(OWN_FILES.as_bytes())
    }

    pub(super) fn property_info(self, name: &str) -> Option<&'static ffi::zend_property_info> {
        // SAFETY: the table holds such entries, which last as long as the class.
        unsafe { find_pointer(&raw const (*self.raw()).properties_info, name).map(|info| info.as_ref()) }
    }

    /// A declared property that is neither static nor virtual.
    pub fn property(self, name: &str) -> Option<Property> {
        let info = self.property_info(name).filter(|info| info.flags & ffi::ZEND_ACC_STATIC == 0)?;
        (info.offset != u32::MAX).then_some(Property { class: self, offset: info.offset })
    }

    pub fn name_bytes(&self) -> &[u8] {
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

    pub fn extends(self, other: Self) -> bool {
        // SAFETY: both are valid, linked classes.
        self == other || unsafe { ffi::instanceof_function_slow(self.raw(), other.raw()) }
    }

    /// `name` is in lower case.
    pub fn has_static_method(self, name: &str) -> bool {
        // SAFETY: a class's function table holds functions.
        unsafe {
            let method = find_pointer::<ffi::zend_function>(&raw const (*self.raw()).function_table, name);
            method.is_some_and(|method| method.as_ref().common.fn_flags & ffi::ZEND_ACC_STATIC != 0)
        }
    }
}

impl Value {
    pub fn class(&self) -> Option<Class> {
        // SAFETY: a live object has a class.
        self.object().map(|object| unsafe { Class::from_raw((*object).ce) })
    }

    pub fn is_a(&self, class: Class) -> bool {
        self.class().is_some_and(|own| own.extends(class))
    }

    /// Gives the object a direct subclass of its class. Returns false unless their objects are laid out alike.
    pub fn recast(&self, class: Class) -> bool {
        let (Some(object), Some(own)) = (self.object(), self.class()) else { return false };
        // SAFETY: plain reads of classes.
        let layout = |it: Class| unsafe {
            ((*it.raw()).default_properties_count, (*it.raw()).ce_flags & ffi::ZEND_ACC_USE_GUARDS)
        };
        let adds_property = class.declarations().any(|(_, it)| !it.is_static() && it.class() == class);
        let fits = class.and_parents().nth(1) == Some(own)
            && layout(class) == layout(own)
            && !adds_property
            && !own.has_native_objects();
        if fits {
            // SAFETY: the subclass has the same slots, and all that was true of the object still is.
            unsafe { (*object).ce = class.raw() };
        }
        fits
    }

    /// The type as PHP's own errors name it.
    pub fn type_name(&self) -> String {
        if let Some(class) = self.class() {
            return class.name();
        }
        // SAFETY: returns a static C string for any zval.
        let name = unsafe { std::ffi::CStr::from_ptr(ffi::zend_zval_type_name(self.raw())) };
        name.to_string_lossy().into()
    }

    pub fn declared(&self, name: &'static str) -> Property {
        request_local! {
            static FOUND: RefCell<FxHashMap<(usize, usize, usize), Property>>;
        }
        let class = self.class().expect("an object");
        let find = || class.property(name).expect("one of our own classes, with that property");
        FOUND.with_borrow_mut(|found| {
            *found.entry((class.address(), name.as_ptr().addr(), name.len())).or_insert_with(find)
        })
    }

    /// Reads a declared property of one of our own classes.
    pub fn property(&self, name: &'static str) -> Value {
        self.declared(name).get(self)
    }

    /// Writes a declared property of one of our own classes, with no type check.
    pub fn set_property(&self, name: &'static str, value: Value) {
        self.declared(name).set(self, value);
    }
}
