//! State that higher layers keep with a task.
//!
//! There is one rule of inheritance: when a task is spawned, each slot is asked what it starts with.

use super::lifecycle::layers;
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
pub struct Locals(RefCell<States>);

impl Locals {
    #[inline(always)]
    pub fn get<T: TaskState>(&self) -> Option<Rc<T>> {
        let state = self.0.borrow().iter().find(|(kind, _)| *kind == TypeId::of::<T>())?.1.clone();
        // SAFETY: `add` has noted that this is its type. A checked downcast would cost a virtual call.
        Some(unsafe { Rc::from_raw(Rc::into_raw(state).cast()) })
    }

    #[inline]
    pub fn get_or_insert<T: TaskState>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        self.get().unwrap_or_else(|| {
            std::hint::cold_path();
            let state = Rc::new(make());
            self.add(Some(state.clone()));
            state
        })
    }

    /// There must be none of its type yet.
    #[inline(always)]
    pub fn add(&self, state: Option<Rc<dyn TaskState>>) {
        if let Some(state) = state {
            self.0.borrow_mut().push((Any::type_id(&*state as &dyn Any), state));
        }
    }

    #[inline]
    pub fn for_child(&self, child: Child) -> Self {
        let inherited = Self::default();
        (layers().slots)(self, child, &inherited);
        inherited
    }

    /// Drops all states without ending them, after a fatal error.
    pub(super) fn forget(&self) {
        crate::engine::fiber::without_switching(|| drop(self.0.take()));
    }

    pub fn apart<T>(&self, body: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
        let inherited = self.for_child(Child::Body);
        let outer = self.0.take();
        self.start(inherited);
        let outcome = self.end(body());
        self.0.replace(outer);
        outcome
    }

    fn nth(&self, index: usize) -> Option<Rc<dyn TaskState>> {
        self.0.borrow().get(index).map(|(_, state)| state.clone())
    }

    #[inline(always)]
    pub fn start(&self, inherited: Self) {
        let inherited = inherited.0.into_inner();
        if !inherited.is_empty() {
            self.start_each(inherited);
        }
    }

    #[inline(never)]
    fn start_each(&self, inherited: States) {
        let _earlier = self.0.replace(inherited);
        (0..).map_while(|index| self.nth(index)).for_each(|state| state.start());
    }

    /// For when a task or the body of a scope ends, which began at the serial `since`. **Suspends.**
    #[inline]
    pub fn leave(&self, since: u64) {
        if super::get().has_hard_deadlines() && super::Current::find().is_some_and(|current| current.has_expired()) {
            (0..).map_while(|index| self.nth(index)).for_each(|state| state.unwound(since));
        }
    }

    /// Ends and drops all states, once their task has ended with `outcome`. **Suspends.**
    #[inline]
    pub fn end<T>(&self, outcome: PhpResult<T>) -> PhpResult<T> {
        if self.0.borrow().is_empty() { outcome } else { self.end_each(outcome) }
    }

    #[inline(never)]
    fn end_each<T>(&self, mut outcome: PhpResult<T>) -> PhpResult<T> {
        self.leave(0);
        for state in (0..).map_while(|index| self.nth(index)) {
            outcome = state.end(outcome.as_ref().err()).map_err(|late| late.superseding(&outcome)).and(outcome);
        }
        drop(self.0.take());
        Thrown::check().map_err(|late| late.superseding(&outcome)).and(outcome)
    }
}
