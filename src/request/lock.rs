//! The right to be inside something that the tasks of one request share.

use crate::atomic;
use crate::core::{Current, Lock, Task};
use crate::engine::PhpResult;
use crate::engine::fiber::StackId;
use std::cell::Cell;
use std::rc::Rc;

/// Its holder may also be a plain Fiber, which is no task, so it is known by its stack too.
#[derive(Default)]
pub struct RequestLock(Lock, Cell<Option<StackId>>);

impl RequestLock {
    pub fn is_taken(&self) -> bool {
        self.0.holder().is_some()
    }

    /// Whether the running code was called by the code that has the lock.
    pub fn is_ours(&self) -> bool {
        // A holder that waits may be turning the loop, and so be under the tasks that run meanwhile.
        let is_caller = |holder: Rc<Task>| !holder.is_waiting() || Rc::ptr_eq(&holder, &Current::anywhere().task);
        self.0.holder().is_some_and(is_caller) && self.1.get().is_some_and(StackId::is_running)
    }

    /// Runs `code` once no other code has the lock; gives `None` if there is no way to wait for
    /// that. **Suspends.**
    pub fn take<T>(&self, cancellable: bool, code: impl FnOnce() -> PhpResult<T>) -> PhpResult<Option<T>> {
        let found = Current::find();
        let can_wait =
            |current: &Current| !self.is_ours() && !self.0.is_held_by(&current.task) && current.can_wait_for_tasks();
        if self.is_taken() && !found.as_ref().is_some_and(can_wait) {
            return Ok(None);
        }
        let current = found.unwrap_or_else(Current::anywhere);
        let _guard = self
            .0
            .acquire(&current, || atomic::terms(&current, cancellable))
            .map_err(|abort| abort.into_thrown(&current))?;
        self.1.set(Some(StackId::current()));
        let outcome = code();
        self.1.set(None);
        outcome.map(Some)
    }
}
