//! Something that any number of tasks can wait for, and that wakes them all.

use super::{Queue, Task, existing};
use crate::engine::Value;
use crate::request_local;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
pub struct Condition(pub(super) RefCell<Queue<Rc<Task>>>);

request_local! {
    /// By the identity of the object, while anybody waits.
    static OF_OBJECTS: RefCell<FxHashMap<usize, Rc<Condition>>> = FxHashMap::with_hasher(FxBuildHasher);
}

impl Condition {
    /// Lets `wait` use the one that belongs to a PHP object. **Suspends**, if `wait` does.
    pub fn of<T>(object: &Value, wait: impl FnOnce(&Self) -> T) -> T {
        let condition = OF_OBJECTS.with_borrow_mut(|all| all.entry(object.identity()).or_default().clone());
        let result = wait(&condition);
        if Rc::strong_count(&condition) == 2 {
            OF_OBJECTS.with_borrow_mut(|all| all.remove(&object.identity()));
        }
        result
    }

    pub fn notify_of(object: &Value) {
        if let Some(condition) = OF_OBJECTS.with_borrow(|all| all.get(&object.identity()).cloned()) {
            condition.notify();
        }
    }

    /// Wakes its waiters, in the order in which they came.
    pub fn notify(&self) {
        if let Some(scheduler) = existing().filter(|_| !self.0.borrow().is_empty()) {
            let waiters: Vec<_> = self.0.borrow().iter().cloned().collect();
            waiters.iter().for_each(|task| scheduler.notify(task));
        }
    }
}
