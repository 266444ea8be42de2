//! What the running code has of its own.

use crate::engine::without_collecting;
use std::any::Any;
use std::rc::Rc;

/// Who else sees a state.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Nobody: a native call relies on it. It goes whenever the call waits, or a callback of it changes Fibers.
    Call,
    /// The signal handlers that run while its stack turns the loop.
    Stack,
    /// The Fibers that its task runs.
    Task,
}

/// Its methods run in the middle of a switch, and so must neither run PHP code nor drop a PHP object.
pub trait Swapped: Any {
    fn extent(&self) -> Extent {
        Extent::Call
    }

    /// Other code is about to run.
    fn leave(&self);

    /// As [`Self::leave`], for a state that can save work if it knows what is entered next.
    fn leave_for(&self, _next: &OwnState) {
        self.leave();
    }

    /// Its own code is about to go on.
    fn enter(&self);
}

impl dyn Swapped {
    pub(super) fn is<T: Swapped>(&self) -> bool {
        (self as &dyn Any).is::<T>()
    }
}

/// The states of one stack, oldest first. Most stacks have none.
#[derive(Default)]
pub struct OwnState(pub(super) Vec<Rc<dyn Swapped>>);

impl OwnState {
    pub fn find<T: Swapped>(&self) -> Option<Rc<T>> {
        let state = self.0.iter().find(|&state| state.is::<T>())?;
        (state.clone() as Rc<dyn Any>).downcast().ok()
    }

    pub fn add(&mut self, state: Rc<dyn Swapped>) {
        self.0.push(state);
    }

    pub fn remove<T: Swapped>(&mut self) -> Option<Rc<T>> {
        let index = self.0.iter().position(|state| state.is::<T>())?;
        (self.0.remove(index) as Rc<dyn Any>).downcast().ok()
    }

    pub(super) fn pop_of_call(&mut self) -> Option<Rc<dyn Swapped>> {
        Some(self.0.remove(self.0.iter().rposition(|state| state.extent() == Extent::Call)?))
    }

    pub(super) fn take(&mut self, extent: Extent) -> Self {
        if self.0.iter().all(|state| state.extent() == extent) {
            return std::mem::take(self);
        }
        Self(self.0.extract_if(.., |state| state.extent() == extent).collect())
    }

    pub(super) fn leave_for(&self, next: &Self) {
        without_collecting(|| self.0.iter().rev().for_each(|state| state.leave_for(next)));
    }

    pub(super) fn enter(&self) {
        without_collecting(|| self.0.iter().for_each(|state| state.enter()));
    }
}
