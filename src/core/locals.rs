//! State that higher layers keep with a task.

use crate::engine::lifetimes::Resettable;
use crate::engine::{PhpResult, Thrown};
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

pub trait TaskState: Any {
    /// The task that inherited this is starting, on its own fiber.
    fn start(&self) {}

    /// A hard deadline has ended the code that the task has run since this serial. **Suspends.**
    fn unwound(&self, _since: u64) {}

    /// The task is ending, with `failure` if any. It is not told of a fatal error or a fork: see
    /// `Task::is_gone`. **Suspends.**
    fn end(&self, _failure: Option<&Thrown>) -> PhpResult {
        Ok(())
    }
}

/// Who inherits.
#[derive(Clone, Copy, PartialEq)]
pub enum Child {
    Task,
    /// The body of a scope that code outside any task opens, which is a task while it runs.
    Body,
}

/// Runs in the parent, and adds what each slot gives the child.
pub type Slots = fn(parent: &Locals, Child, inherited: &Locals);

type States = Vec<(TypeId, Rc<dyn TaskState>)>;

/// At most one state of each type.
#[derive(Default)]
pub struct Locals(pub(super) RefCell<States>);

impl Locals {
    pub fn get<T: TaskState>(&self) -> Option<Rc<T>> {
        let state: Rc<dyn Any> = self.0.borrow().iter().find(|(kind, _)| *kind == TypeId::of::<T>())?.1.clone();
        state.downcast().ok()
    }

    pub fn get_or_insert<T: TaskState>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        self.get().unwrap_or_else(|| {
            let state = Rc::new(make());
            self.add(Some(state.clone()));
            state
        })
    }

    /// There must be none of its type yet.
    pub fn add(&self, state: Option<Rc<dyn TaskState>>) {
        if let Some(state) = state {
            self.0.borrow_mut().push((Any::type_id(&*state as &dyn Any), state));
        }
    }

    /// Drops all states without ending them, after a fatal error.
    pub(super) fn forget(&self) {
        crate::engine::fiber::without_switching(|| drop(self.0.take()));
    }

    pub(super) fn nth(&self, index: usize) -> Option<Rc<dyn TaskState>> {
        self.0.borrow().get(index).map(|(_, state)| state.clone())
    }

    pub fn start(&self, inherited: Self) {
        let _earlier = self.0.replace(inherited.0.into_inner());
        (0..).map_while(|index| self.nth(index)).for_each(|state| state.start());
    }
}

impl Resettable for Locals {
    fn reset(&self) {
        self.0.take();
    }
}
