//! Where the value of a property or a global is kept, and moving values in and out as they are: a reference stays
//! one, and a value may be unset.

use super::tables::{find_entry, has_attribute, pointers};
use super::{Class, Value, cg, eg, ffi};
use std::ptr::{self, NonNull};

/// A declared property, static or not, that can change.
#[derive(Clone, Copy, PartialEq)]
pub struct Declaration(NonNull<ffi::zend_property_info>);

impl Class {
    /// Also the private ones of its parents. One that is declared again comes twice.
    pub fn declarations(self) -> impl Iterator<Item = (&'static [u8], Declaration)> {
        // SAFETY: the table holds such entries, which last as long as the class.
        let own = |class: Self| unsafe {
            let can_change =
                |info: &ffi::zend_property_info| info.flags & ffi::ZEND_ACC_READONLY == 0 && info.offset != u32::MAX;
            pointers::<ffi::zend_property_info>(&raw const (*class.raw()).properties_info)
                .filter(move |&(_, info)| (*info).ce == class.raw() && can_change(&*info))
                .map(|(name, info)| (name, Declaration(NonNull::new_unchecked(info))))
        };
        self.and_parents().flat_map(own)
    }

    /// Whether a native class that it extends makes its objects.
    pub fn has_native_objects(self) -> bool {
        // SAFETY: a plain read of a valid class.
        unsafe { (*self.raw()).__bindgen_anon_2.create_object.is_some() }
    }

    pub fn has_hooks(self) -> bool {
        #[cfg(php84)]
        // SAFETY: a plain read of a valid class.
        return unsafe { (*self.raw()).num_hooked_props } > 0;
        #[cfg(not(php84))]
        false
    }

    pub fn has_statics(self) -> bool {
        // SAFETY: a plain read of a valid class.
        unsafe { (*self.raw()).default_static_members_count > 0 }
    }

    /// All that PHP code has declared.
    pub fn all_of_user() -> Vec<Self> {
        // SAFETY: the class table holds classes, and is not changed here.
        let all = unsafe { pointers((*eg()).class_table).map(|(_, class)| Self::from_raw(class)) };
        all.filter(|class| !class.is_native()).filter_map(Self::if_linked).collect()
    }
}

impl Declaration {
    fn info(self) -> &'static ffi::zend_property_info {
        // SAFETY: it lasts as long as its class.
        unsafe { self.0.as_ref() }
    }

    pub fn class(self) -> Class {
        // SAFETY: a property names the class that declares it.
        unsafe { Class::from_raw(self.info().ce) }
    }

    pub fn is_public(self) -> bool {
        self.info().flags & ffi::ZEND_ACC_PUBLIC != 0
    }

    pub fn is_static(self) -> bool {
        self.info().flags & ffi::ZEND_ACC_STATIC != 0
    }

    /// Whether an object has one slot for the two.
    pub fn shares_slot_with(self, other: Self) -> bool {
        self.info().offset == other.info().offset
    }

    /// `name` is that of the attribute's class, in lower case.
    pub fn has_attribute(self, name: &str) -> bool {
        // SAFETY: the field is null or a table of attributes.
        unsafe { has_attribute(self.info().attributes, name) }
    }

    /// The declared default. A constant in it must have been used already, so that this runs no PHP code.
    pub fn default(self) -> Option<Value> {
        // SAFETY: the class has a default for each property that it declares, which is copied at once.
        unsafe {
            let (info, class) = (self.info(), &*self.info().ce);
            let index = (info.offset as usize).wrapping_sub(std::mem::offset_of!(ffi::zend_object, properties_table));
            let declared = match self.is_static() {
                true => class.default_static_members_table.add(info.offset as usize),
                false => class.default_properties_table.byte_add(index),
            };
            let mut value = (*declared.cast::<Value>()).clone();
            let is_known = value.kind() != ffi::IS_CONSTANT_AST
                || ffi::zval_update_constant_ex(value.raw_mut(), info.ce) == ffi::SUCCESS;
            (is_known && value.kind() != ffi::IS_UNDEF).then_some(value)
        }
    }
}

enum Address {
    Slot(NonNull<ffi::zval>, Declaration),
    Global(Box<str>),
    /// A pointer in an extension's globals, which is null or owns a reference.
    Object(NonNull<*mut ffi::zend_object>),
}

pub struct Storage(Address);

impl Storage {
    /// # Safety
    /// It must not be used once the object has been freed.
    pub(super) unsafe fn of_property(object: &Value, declaration: Declaration) -> Self {
        assert!(object.is_a(declaration.class()) && !declaration.is_static());
        let slot = object.object().expect("an object").wrapping_byte_add(declaration.info().offset as usize);
        Self(Address::Slot(NonNull::new(slot.cast()).expect("inside an object"), declaration))
    }

    /// # Safety
    /// `pointer` must be null or own a reference to an object, for the whole request.
    pub(super) unsafe fn of_pointer(pointer: NonNull<*mut ffi::zend_object>) -> Self {
        Self(Address::Object(pointer))
    }

    /// `None` until the constants in the defaults of its class have been looked up.
    pub fn of_static(declaration: Declaration) -> Option<Self> {
        assert!(declaration.is_static());
        // SAFETY: what `CE_STATIC_MEMBERS` does. The field is an odd offset into this request's table of pointers, or
        // the pointer itself. The table, once made, stays for the request.
        unsafe {
            let class = declaration.info().ce;
            let table = || match (*class).static_members_table__ptr {
                field if field.addr() & 1 == 1 => *(*cg()).map_ptr_base.wrapping_byte_add(field.addr()).cast(),
                field => field,
            };
            if table().is_null() {
                ffi::zend_class_init_statics(class);
            }
            let slot = NonNull::new(table())?.add(declaration.info().offset as usize);
            (slot.cast::<Value>().as_ref().kind() != ffi::IS_CONSTANT_AST)
                .then_some(Self(Address::Slot(slot, declaration)))
        }
    }

    pub fn of_global(name: &str) -> Self {
        Self(Address::Global(name.into()))
    }

    pub fn declaration(&self) -> Option<Declaration> {
        if let Address::Slot(_, declaration) = self.0 { Some(declaration) } else { None }
    }

    pub(super) fn is_at(&self, zval: *mut ffi::zval) -> bool {
        matches!(self.0, Address::Slot(slot, _) if slot.as_ptr() == zval)
    }

    /// Puts `value` there, and returns what was. It must be unset, or come from this storage. Runs no PHP code.
    pub fn replace(&self, value: Value) -> Value {
        // SAFETY: a valid slot owns its value.
        let exchange = |slot: *mut ffi::zval, value: Value| unsafe {
            let old = slot.cast::<Value>().read();
            value.move_to(slot);
            old
        };
        match &self.0 {
            // SAFETY: the slot is valid. Its extra word tells a property that was never set from one that was unset, and
            // goes along in the payload of an unset value.
            Address::Slot(slot, _) => unsafe {
                let flags = ptr::replace(
                    &raw mut (*slot.as_ptr()).u2.extra,
                    if value.is_unset() { value.identity() as u32 } else { 0 },
                );
                let old = exchange(slot.as_ptr(), value);
                if old.is_unset() { Value::new(ffi::IS_UNDEF, ffi::zend_value { lval: flags.into() }) } else { old }
            },
            // SAFETY: the table is live. An entry is a value, which must be set, or leads to a variable of the script.
            Address::Global(name) => unsafe {
                let (table, text) = (&raw mut (*eg()).symbol_table, name.as_ptr().cast());
                match find_entry(table, name) {
                    entry if entry.is_null() && value.is_unset() => value,
                    entry if entry.is_null() => {
                        exchange(ffi::zend_hash_str_add_new(table, text, name.len(), Value::null().raw()), value);
                        Value::UNSET
                    }
                    entry if (*entry).u1.type_info == ffi::IS_INDIRECT => {
                        (*table).u.flags |= ffi::HASH_FLAG_HAS_EMPTY_IND;
                        exchange((*entry).value.zv, value)
                    }
                    entry if value.is_unset() => {
                        let old = exchange(entry, Value::null());
                        ffi::zend_hash_str_del(table, text, name.len());
                        old
                    }
                    entry => exchange(entry, value),
                }
            },
            // SAFETY: see `of_pointer`. Each reference changes its owner.
            Address::Object(pointer) => unsafe {
                let old = pointer.replace(std::mem::ManuallyDrop::new(value).object().unwrap_or(ptr::null_mut()));
                if old.is_null() { Value::UNSET } else { Value::own_object(old) }
            },
        }
    }

    /// Whether it holds this very value.
    pub fn holds(&self, value: &Value) -> bool {
        // SAFETY: plain reads, as in `replace`.
        unsafe {
            match &self.0 {
                Address::Slot(slot, _) => slot.cast::<Value>().as_ref().is_same(value),
                Address::Global(name) => match find_entry(&raw const (*eg()).symbol_table, name).as_ref() {
                    Some(entry) if entry.u1.type_info == ffi::IS_INDIRECT => {
                        (*entry.value.zv.cast::<Value>()).is_same(value)
                    }
                    Some(entry) => (*ptr::from_ref(entry).cast::<Value>()).is_same(value),
                    None => value.is_unset(),
                },
                Address::Object(pointer) => value.object().unwrap_or(ptr::null_mut()) == pointer.read(),
            }
        }
    }
}

/// A value that has come out of a [`Storage`], and may go back.
pub struct Stored(pub Value, pub Option<Declaration>);

impl Drop for Stored {
    /// A reference that a typed property has held is bound to that type until it is told otherwise.
    fn drop(&mut self) {
        let Some(declaration) =
            self.1.filter(|it| self.0.is_reference() && it.info().type_.type_mask & ffi::_ZEND_TYPE_MASK != 0)
        else {
            return;
        };
        // SAFETY: the engine has entered the property as a source when it made the reference there.
        unsafe {
            if (*eg()).active {
                ffi::zend_ref_del_type_source(&raw mut (*self.0.payload().ref_).sources, declaration.0.as_ptr());
            }
        }
    }
}

impl Value {
    pub const UNSET: Self = Self::new(ffi::IS_UNDEF, ffi::zend_value { lval: 0 });

    pub fn is_unset(&self) -> bool {
        self.kind() == ffi::IS_UNDEF
    }

    pub fn is_reference(&self) -> bool {
        self.kind() == ffi::IS_REFERENCE
    }

    pub fn may_have_destructor(&self) -> bool {
        matches!(self.kind(), ffi::IS_ARRAY | ffi::IS_OBJECT | ffi::IS_REFERENCE | ffi::IS_RESOURCE)
    }

    /// Whether it is a reference that something else has too.
    pub fn has_alias(&self) -> bool {
        // SAFETY: a plain read of a live reference.
        self.is_reference() && unsafe { (*self.payload().ref_).gc.refcount } > 1
    }

    /// A copy that is no reference.
    pub fn content(&self) -> Self {
        // SAFETY: it is copied at once.
        unsafe { Self::view(self.raw()) }.clone()
    }

    fn is_same(&self, other: &Self) -> bool {
        self.kind() == other.kind() && (self.kind() <= ffi::IS_TRUE || self.identity() == other.identity())
    }

    /// What `clone` gives; or the object itself, if it refuses. May run PHP code, and leave an exception in flight.
    pub fn cloned_object(&self) -> Self {
        // SAFETY: the handler returns a new object, which we own.
        let clone = |object: *mut ffi::zend_object| unsafe {
            (*(*object).handlers).clone_obj.map(|clone| Self::own_object(clone(object)))
        };
        self.object().and_then(clone).unwrap_or_else(|| self.clone())
    }
}

/// Keeps the cycle collector, and with it all destructors, from starting whenever `act` drops a copy of a value.
pub fn without_collecting<T>(act: impl FnOnce() -> T) -> T {
    // SAFETY: it only sets a flag.
    let was_protected = unsafe { ffi::gc_protect(true) };
    let result = act();
    // SAFETY: as above.
    unsafe { ffi::gc_protect(was_protected) };
    result
}
