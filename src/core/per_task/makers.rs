//! The tasks that have made objects whose callbacks other tasks may run.

use super::values::Values;
use crate::engine::{Class, Value};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

request_local! {
    static CLASS: Cell<Option<Class>> = None;
    /// By the identity of the object. An entry outlives it, until the next of the class takes its address.
    static MAKERS: RefCell<FxHashMap<usize, Weak<Values>>>;
}

pub fn remember_makers(class: Class) {
    CLASS.set(Some(class));
}

pub fn is_remembered(object: &Value) -> bool {
    CLASS.get().is_some_and(|class| object.is_a(class))
}

pub fn note(object: &Value, values: &Rc<Values>) {
    MAKERS.with_borrow_mut(|all| {
        if all.len() == all.capacity() {
            all.retain(|_, values| values.strong_count() > 0);
            all.reserve(all.len() + 1);
        }
        all.insert(object.identity(), Rc::downgrade(values));
    });
}

/// `None` if it was made outside any task, or that has ended.
pub fn of(object: &Value) -> Option<Rc<Values>> {
    let values = is_remembered(object).then(|| MAKERS.with_borrow(|all| all.get(&object.identity())?.upgrade()))?;
    values.filter(|values| values.id() != 0)
}
