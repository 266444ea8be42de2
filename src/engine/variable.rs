//! Static properties and global variables, read by name.

use super::{Class, Value, eg, ffi};

/// Tells values apart as `===` does, but strings and arrays only by their address. It keeps nothing alive.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint(u32, usize);

impl Fingerprint {
    pub const UNSET: Self = Self(ffi::IS_NULL, 0);

    pub(super) fn of(value: &Value) -> Self {
        match value.kind() {
            ffi::IS_UNDEF | ffi::IS_NULL => Self::UNSET,
            kind @ (ffi::IS_FALSE | ffi::IS_TRUE) => Self(kind, 0),
            // SAFETY: the value is an array. Emptying one again does not bring back its address.
            ffi::IS_ARRAY if unsafe { (*(*value.raw()).value.arr).nNumOfElements } == 0 => Self(ffi::IS_ARRAY, 0),
            kind => Self(kind, value.identity()),
        }
    }
}

pub enum Variable {
    Global(String),
    Static(StaticProperty),
}

#[derive(Clone, Copy)]
pub struct StaticProperty {
    class: Class,
    index: usize,
}

/// # Safety
/// `value` must be valid for `'a`.
pub(super) unsafe fn direct<'a>(value: *const ffi::zval) -> &'a Value {
    // SAFETY: the caller's promise; an indirect value points to a valid one.
    unsafe { Value::view(if (*value).u1.type_info == ffi::IS_INDIRECT { (*value).value.zv } else { value }) }
}

impl StaticProperty {
    pub(super) fn new(info: &ffi::zend_property_info) -> Option<Self> {
        // SAFETY: a property names the class that declares it.
        let class = unsafe { Class::from_raw(info.ce) };
        (info.flags & ffi::ZEND_ACC_STATIC != 0).then_some(Self { class, index: info.offset as usize })
    }

    fn default<'a>(self) -> &'a Value {
        // SAFETY: the class has a default for each static property that it declares.
        unsafe { direct((*self.class.raw()).default_static_members_table.add(self.index)) }
    }

    /// Valid until PHP code runs.
    pub(super) fn value<'a>(self) -> &'a Value {
        // SAFETY: what `CE_STATIC_MEMBERS` does. The field is an odd offset into this request's table
        // of pointers, or the pointer itself, which is null until a static property has been used.
        unsafe {
            let field = (*self.class.raw()).static_members_table__ptr;
            let table = match field.addr() & 1 {
                1 => *(*super::cg()).map_ptr_base.wrapping_byte_add(field.addr()).cast::<*mut ffi::zval>(),
                _ => field,
            };
            if table.is_null() { self.default() } else { direct(table.add(self.index)) }
        }
    }
}

impl Variable {
    pub fn of_class(class: Class, name: &str) -> Option<Self> {
        StaticProperty::new(class.property_info(name)?).map(Self::Static)
    }

    pub fn now(&self) -> Fingerprint {
        Fingerprint::of(&self.value())
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Static(property) => property.value().clone(),
            // SAFETY: the table is live, and its entry is read at once.
            Self::Global(name) => unsafe {
                let entry = ffi::zend_hash_str_find(&raw const (*eg()).symbol_table, name.as_ptr().cast(), name.len());
                entry.as_ref().map_or(Value::null(), |entry| direct(entry).clone())
            },
        }
    }

    /// What it holds before any code has run.
    pub fn at_first(&self) -> Fingerprint {
        match self {
            Self::Static(property) => Fingerprint::of(property.default()),
            Self::Global(_) => Fingerprint::UNSET,
        }
    }
}
