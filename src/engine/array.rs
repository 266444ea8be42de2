//! Building arrays, and walking any `iterable`.

use super::{Class, PhpResult, Thrown, Value, ffi};
use std::ptr;

/// An array that nobody else refers to yet.
pub struct Array(Value);

impl Array {
    pub fn new() -> Self {
        // SAFETY: we own the new array.
        Self(unsafe { Value::own_array(ffi::_zend_new_array_0()) })
    }

    /// A copy of the array `first`, with the items of `second` appended.
    pub(super) fn joining(first: &Value, second: &Value) -> Self {
        assert!(first.is_array());
        // SAFETY: we own the copy, which takes over each item unless its next index is too large.
        unsafe {
            let joined = Self(Value::own_array(ffi::zend_array_dup((*first.raw()).value.arr)));
            for (_, item) in second.entries() {
                if !ffi::zend_hash_next_index_insert(joined.table(), item.raw()).is_null() {
                    std::mem::forget(item);
                }
            }
            joined
        }
    }

    fn table(&self) -> *mut ffi::zend_array {
        // SAFETY: `self.0` is an array.
        unsafe { (*self.0.raw()).value.arr }
    }

    pub fn len(&self) -> usize {
        // SAFETY: a plain read of our array.
        unsafe { (*self.table()).nNumOfElements as usize }
    }

    pub fn push(&mut self, value: Value) {
        self.set(&(self.len() as i64).into(), &value);
    }

    /// `$array[$key] = $value`, for an int or string key.
    pub fn set(&mut self, key: &Value, value: &Value) {
        // SAFETY: the array is ours alone, and the engine copies both values.
        unsafe { ffi::array_set_zval_key(self.table(), key.raw(), value.raw()) };
    }
}

impl Default for Array {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        array.0
    }
}

impl FromIterator<Value> for Array {
    fn from_iter<T: IntoIterator<Item = Value>>(values: T) -> Self {
        let mut array = Self::new();
        values.into_iter().for_each(|value| array.push(value));
        array
    }
}

impl Value {
    /// The keys and values, if this is an array.
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> + use<> {
        let mut items = self.is_array().then(|| Items(Source::Array { array: self.clone(), position: 0 }));
        std::iter::from_fn(move || items.as_mut()?.draw().ok()?)
    }
}

/// The keys and values of an array or `Traversable`, each drawn only when asked for.
pub struct Items(Source);

enum Source {
    Array { array: Value, position: u32 },
    Iterator { iterator: Value, started: bool },
}

impl Items {
    /// `iterable` must be an array or a `Traversable`.
    pub fn of(iterable: &Value) -> PhpResult<Self> {
        if iterable.is_array() {
            return Ok(Self(Source::Array { array: iterable.clone(), position: 0 }));
        }
        let class = iterable.class().filter(|class| class.extends(Class::traversable()));
        let class = class.expect("an iterable").raw();
        // SAFETY: a Traversable class has `get_iterator`, which throws or returns an object we own.
        let iterator = unsafe {
            let iterator = (*class).get_iterator.unwrap_unchecked()(class, iterable.raw(), 0);
            (!iterator.is_null()).then(|| Value::own_object(iterator.cast()))
        };
        Thrown::check()?;
        let iterator = iterator.ok_or_else(|| Thrown::error("The object did not create an Iterator"))?;
        Ok(Self(Source::Iterator { iterator, started: false }))
    }

    /// The next key and value. May run PHP code, which may wait.
    pub fn draw(&mut self) -> PhpResult<Option<(Value, Value)>> {
        let mut key = Value::null();
        match &mut self.0 {
            // SAFETY: our reference keeps the array unchanged; the engine checks the position.
            Source::Array { array, position } => unsafe {
                let table = (*array.raw()).value.arr;
                let item = ffi::zend_hash_get_current_data_ex(table, position);
                if item.is_null() {
                    return Ok(None);
                }
                ffi::zend_hash_get_current_key_zval_ex(table, key.raw_mut(), position);
                ffi::zend_hash_move_forward_ex(table, position);
                Ok(Some((key, Value::view(item).clone())))
            },
            // SAFETY: follows the engine's protocol for `foreach`, checking for a throw at each step.
            Source::Iterator { iterator, started } => unsafe {
                let iterator = (*iterator.raw()).value.obj.cast::<ffi::zend_object_iterator>();
                let steps = *(*iterator).funcs;
                let step = if ptr::replace(started, true) {
                    (*iterator).index += 1;
                    steps.move_forward
                } else {
                    (*iterator).index = 0;
                    steps.rewind
                };
                if let Some(step) = step {
                    step(iterator);
                }
                Thrown::check()?;
                let valid = steps.valid.is_some_and(|valid| valid(iterator) == ffi::SUCCESS);
                Thrown::check()?;
                let item = steps.get_current_data.filter(|_| valid).map(|get| get(iterator));
                Thrown::check()?;
                let Some(item) = item.filter(|item| !item.is_null()) else {
                    return Ok(None);
                };
                let item = Value::view(item).clone();
                match steps.get_current_key {
                    Some(get) => get(iterator, key.raw_mut()),
                    None => key = ((*iterator).index as i64).into(),
                }
                Thrown::check()?;
                Ok(Some((key, item)))
            },
        }
    }
}
