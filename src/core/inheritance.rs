//! The start and the end of a task's locals.
//!
//! There is one rule of inheritance: when a task is spawned, each slot is asked what it starts with.

use super::layers::layers;
use super::{Child, Current, Locals, get};
use crate::engine::{PhpResult, Thrown};

impl Locals {
    pub fn for_child(&self, child: Child) -> Self {
        let inherited = Self::default();
        (layers().slots)(self, child, &inherited);
        inherited
    }

    pub fn apart<T>(&self, body: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
        let inherited = self.for_child(Child::Body);
        let outer = self.0.take();
        self.start(inherited);
        let outcome = self.end(body());
        self.0.replace(outer);
        outcome
    }

    /// For when a task or the body of a scope ends, which began at the serial `since`. **Suspends.**
    pub fn leave(&self, since: u64) {
        if get().has_hard_deadlines() && Current::find().is_some_and(|current| current.has_expired()) {
            (0..).map_while(|index| self.nth(index)).for_each(|state| state.unwound(since));
        }
    }

    /// Ends and drops all states, once their task has ended with `outcome`. **Suspends.**
    pub fn end<T>(&self, outcome: PhpResult<T>) -> PhpResult<T> {
        if self.0.borrow().is_empty() { outcome } else { self.end_each(outcome) }
    }

    fn end_each<T>(&self, mut outcome: PhpResult<T>) -> PhpResult<T> {
        self.leave(0);
        for state in (0..).map_while(|index| self.nth(index)) {
            outcome = state.end(outcome.as_ref().err()).map_err(|late| late.superseding(&outcome)).and(outcome);
        }
        drop(self.0.take());
        Thrown::check().map_err(|late| late.superseding(&outcome)).and(outcome)
    }
}
