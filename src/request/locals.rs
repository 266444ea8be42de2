//! Giving a task output buffers and error handlers of its own, when it first changes them.

use super::buffers;
use super::place::{Locals, Parts, Place};
use crate::engine::fiber::Context;
use crate::engine::request::ErrorHandlers;
use crate::engine::{PhpResult, Thrown};
use crate::scheduler::{self, Here};
use std::cell::RefCell;
use std::rc::Rc;

fn is_in_scope() -> bool {
    scheduler::existing().is_some() && Context::chain().any(Context::is_in_scope)
}

/// Call this before the error handlers change.
pub fn own_handlers() {
    let place = Place::current();
    if (place.request.is_some() || place.host_of != 0 || is_in_scope()) && place.shares_handlers() {
        let handlers = Some(Rc::new(RefCell::new(ErrorHandlers::copy())));
        let buffers = place.locals.buffers.clone();
        place.set_locals(Locals { buffers, handlers });
    }
}

/// Call this before the error handler is put out of force for a while, as PHP does to run it.
/// Other tasks must not notice that.
pub fn before_handler_is_held() {
    if ErrorHandlers::any_in_force() {
        own_handlers();
    }
}

/// Call this before an output buffer is started.
pub fn own_next_buffer() {
    let place = Place::current();
    let is_own = place.request.as_ref().map_or_else(is_in_scope, |request| request.is_shared.get());
    if is_own || place.locals.buffers.is_some() {
        buffers::prepare(place, is_own);
        buffers::discard_litter();
    }
}

/// Passes on the output of code that began with `start` and has now ended. **Suspends.**
pub fn flush_after<T>(outcome: PhpResult<T>, start: &Locals) -> PhpResult<T> {
    // After an exit, the end of the request decides what the host still gets.
    let is_exit = outcome.as_ref().is_err_and(Thrown::is_exit);
    let flushed = buffers::end_since(start).and_then(|()| if is_exit { Ok(()) } else { super::delivery::catch_up() });
    super::both(outcome, flushed)
}

/// Where a task will run.
#[derive(Clone, Default)]
pub struct Bequest(Place);

impl Bequest {
    #[inline]
    pub fn capture() -> Self {
        let place = Place::current();
        if place.is_default() { Self(place) } else { Self::from_place(place) }
    }

    fn from_place(place: Place) -> Self {
        place.request.iter().for_each(|request| request.is_shared.set(true));
        let Some(inherited) = &place.inherited else {
            return Self(place);
        };
        // A task that spawns into the scope that it was spawned in is not that scope's opener.
        let is_sibling = Here::find().is_some_and(|here| here.is_in_own_scope());
        let locals = if is_sibling { inherited } else { &place.locals }.clone();
        Self(Parts { locals, inherited: None, ..place.parts() }.into())
    }

    /// Moves a task's fiber there, from the default place.
    #[inline]
    pub fn enter(&self) {
        if !self.0.is_default() {
            drop(self.0.clone().enter());
        }
    }

    /// Moves it back, once the task has ended with `outcome`.
    #[inline]
    pub fn end<T>(self, outcome: PhpResult<T>) -> PhpResult<T> {
        if Place::current().is_default() { outcome } else { self.leave(outcome) }
    }

    #[inline(never)]
    fn leave<T>(self, outcome: PhpResult<T>) -> PhpResult<T> {
        if outcome.as_ref().is_err_and(super::lifecycle::is_own_exit) {
            self.0.request.iter().for_each(|request| request.ends_worker.set(true));
        }
        let outcome = flush_after(outcome, &self.0.locals);
        drop((Place::default().enter(), self));
        buffers::discard_litter();
        outcome
    }
}
