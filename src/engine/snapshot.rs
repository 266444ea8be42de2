//! Shallow copies of the properties of objects and classes.

use super::ownership::values;
use super::tables::pointers;
use super::tables::string_bytes;
use super::variable::{StaticProperty, direct};
use super::{Class, Fingerprint, Value, ffi};

/// Each property with the class that declares it, if any does.
pub struct Snapshot(Vec<(Option<Class>, String, Value)>);

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into()
}

/// The properties that `class` and its parents declare.
fn declared(class: Class) -> impl Iterator<Item = (Class, &'static [u8], &'static ffi::zend_property_info)> {
    class.and_parents().flat_map(|class| {
        // SAFETY: the table holds such entries, which last as long as the class.
        let all = unsafe {
            pointers::<ffi::zend_property_info>(&raw const (*class.raw()).properties_info)
                .map(|(name, info)| (name, &*info))
        };
        all.filter(move |(_, info)| info.ce == class.raw()).map(move |(name, info)| (class, name, info))
    })
}

/// As `===`, but it goes only one level into arrays.
fn is_same(one: &Value, other: &Value, looks_inside: bool) -> bool {
    if one.as_bytes().is_some() {
        return one.as_bytes() == other.as_bytes();
    }
    if Fingerprint::of(one) == Fingerprint::of(other) {
        return true;
    }
    // SAFETY: both are arrays, and no PHP code runs meanwhile.
    let items = |array: &Value| unsafe {
        values((*array.raw()).value.arr).map(|item| Value::view(item)).filter(|item| item.kind() != ffi::IS_UNDEF)
    };
    looks_inside
        && one.is_array()
        && other.is_array()
        && items(one).count() == items(other).count()
        && items(one).zip(items(other)).all(|(one, other)| is_same(one, other, false))
}

impl Snapshot {
    pub fn of_statics(class: Class) -> Self {
        let copy = |(class, name, info)| Some((Some(class), text(name), StaticProperty::new(info)?.value().clone()));
        Self(declared(class).filter_map(copy).collect())
    }

    /// It runs no hook and no magic method.
    pub fn of_object(object: &Value) -> Self {
        let (Some(class), Some(raw)) = (object.class(), object.object()) else { return Self(Vec::new()) };
        let stored =
            declared(class).filter(|(.., info)| info.flags & ffi::ZEND_ACC_STATIC == 0 && info.offset != u32::MAX);
        // SAFETY: each offset lies within the object, whose table of other properties is null or valid.
        unsafe {
            let slot = |offset: u32| direct(raw.byte_add(offset as usize).cast()).clone();
            let mut all: Vec<_> =
                stored.map(|(class, name, info)| (Some(class), text(name), slot(info.offset))).collect();
            if let Some(table) = (*raw).properties.as_ref().filter(|table| table.u.flags & ffi::HASH_FLAG_PACKED == 0) {
                let buckets = (0..table.nNumUsed as usize).map(|index| &*table.__bindgen_anon_1.arData.add(index));
                let dynamic = buckets
                    .filter(|it| !matches!(it.val.u1.type_info, ffi::IS_UNDEF | ffi::IS_INDIRECT) && !it.key.is_null());
                all.extend(dynamic.map(|bucket| (None, text(string_bytes(bucket.key)), direct(&bucket.val).clone())));
            }
            Self(all)
        }
    }

    /// The properties that differ in `later`, a snapshot of the same thing.
    pub fn changes<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = (Option<Class>, &'a str)> {
        let differs_in = |others: &'a Self| {
            move |(class, name, value): &&(Option<Class>, String, Value)| {
                let other = others.0.iter().find(|other| other.0 == *class && other.1 == *name);
                !is_same(value, other.map_or(&Value::null(), |other| &other.2), true)
            }
        };
        let changed = self.0.iter().filter(differs_in(later)).chain(later.0.iter().filter(differs_in(self)));
        changed.map(|(class, name, _)| (*class, name.as_str()))
    }
}
