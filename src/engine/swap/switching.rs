//! Swapping what code has of its own, when it waits and when Fibers switch.

use super::call_globals::CallGlobals;
use super::last_errors::LastErrors;
use super::state::{Extent, OwnState, Swapped};
use crate::engine::fiber::observers::{Kind, Switch};
use crate::engine::fiber::{Stack, StackId, without_switching};
use crate::engine::{Thrown, eg, ffi};
use crate::request_local;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

request_local! {
    static RUNNING: RefCell<OwnState> = OwnState(Vec::new());
    /// Of the stacks that are not running, and have any.
    static STOPPED: RefCell<FxHashMap<StackId, OwnState>> = FxHashMap::with_hasher(FxBuildHasher);
}

/// Gives the running code a state that is in force already.
pub fn add(state: Rc<dyn Swapped>) {
    RUNNING.with_borrow_mut(|own| own.add(state));
}

/// As [`add`], for a stack that is about to go on, and a state that is to be entered then.
pub fn add_to(stack: Stack, state: Rc<dyn Swapped>) {
    STOPPED.with_borrow_mut(|stopped| stopped.entry(stack.id()).or_default().add(state));
}

pub fn is_in<T: Swapped>(stopped: Stack) -> bool {
    STOPPED.with_borrow(|all| all.get(&stopped.id()).is_some_and(|own| own.find::<T>().is_some()))
}

pub fn find<T: Swapped>() -> Option<Rc<T>> {
    RUNNING.with_borrow(OwnState::find)
}

/// It stays in force, until the caller has it leave.
pub fn remove<T: Swapped>() -> Option<Rc<T>> {
    RUNNING.with_borrow_mut(OwnState::remove)
}

/// As [`add`], for as long as `call` runs.
#[inline(always)]
pub fn keeping<T>(states: impl IntoIterator<Item = Rc<dyn Swapped>>, call: impl FnOnce() -> T) -> T {
    let count = states.into_iter().map(add).count();
    let result = call();
    for _ in 0..count {
        let _dropped_after_the_borrow = RUNNING.with_borrow_mut(OwnState::pop_of_call);
    }
    result
}

/// The states of a call in progress, while other code runs. Dropping this puts them back.
pub struct SetAside {
    /// `enter` drops them, which keeps that out of every wait.
    states: ManuallyDrop<Option<OwnState>>,
    is_all: bool,
    thrown_at: *const ffi::zend_op,
}

impl SetAside {
    /// For a wait.
    #[inline(always)]
    pub fn all() -> Self {
        let has_any =
            RUNNING.with_borrow(|own| !own.0.is_empty()) || LastErrors::are_in_use() || CallGlobals::are_in_use();
        Self::new(has_any.then(|| Self::leave(true)), true)
    }

    /// For running PHP code of our own in the middle of a native call, or while an exception is in flight.
    pub fn call_globals() -> Self {
        Self::new(Some(Self::leave(false)), false)
    }

    fn new(states: Option<OwnState>, is_all: bool) -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self { states: ManuallyDrop::new(states), is_all, thrown_at: unsafe { (*eg()).opline_before_exception } }
    }

    #[inline(never)]
    fn leave(is_all: bool) -> OwnState {
        let mut states =
            if is_all { RUNNING.with_borrow_mut(|own| own.take(Extent::Call)) } else { OwnState::default() };
        if is_all && LastErrors::are_in_use() {
            states.add(Rc::new(LastErrors::default()));
        }
        if CallGlobals::are_in_use() {
            states.add(Rc::new(CallGlobals::default()));
        }
        states.leave_for(&OwnState::default());
        states
    }

    #[inline(never)]
    fn enter(&mut self) {
        // Dropping it, last of all, throws it again.
        let _exit = Thrown::is_exit_pending().then(Thrown::check);
        CallGlobals::clear();
        if self.is_all {
            LastErrors::clear();
        }
        self.restore_place_of_throw();
        let Some(mut states) = self.states.take() else { return };
        states.enter();
        // The engine's globals are looked at anew each time.
        states.0.retain(|state| !(state.is::<CallGlobals>() || state.is::<LastErrors>()));
        RUNNING.with_borrow_mut(|own| if own.0.is_empty() { *own = states } else { own.0.append(&mut states.0) });
    }

    fn restore_place_of_throw(&self) {
        // SAFETY: a plain write of what it held before.
        unsafe { (*eg()).opline_before_exception = self.thrown_at };
    }
}

impl Drop for SetAside {
    #[inline(always)]
    fn drop(&mut self) {
        let has_leftovers = CallGlobals::are_in_use() || LastErrors::are_in_use();
        if has_leftovers || self.states.is_some() { self.enter() } else { self.restore_place_of_throw() }
    }
}

/// For each switch of Fibers. Where PHP code makes it, `hand_over` may change the states of the stack that
/// stops and of the one that goes on.
pub fn switch(switch: Switch, hand_over: impl FnOnce(Kind, &mut OwnState, &mut OwnState)) {
    if RUNNING.with_borrow(|own| own.0.is_empty()) && STOPPED.with_borrow(FxHashMap::is_empty) {
        return;
    }
    let (mut leaving, kind) = (RUNNING.take(), switch.kind());
    let mut coming = STOPPED.with_borrow_mut(|stopped| stopped.remove(&switch.to.id())).unwrap_or_default();
    let mut staying = if switch.is_within_task(&kind) { leaving.take(Extent::Task) } else { OwnState::default() };
    if !matches!(kind, Kind::Other) {
        hand_over(kind, &mut leaving, &mut coming);
    }
    leaving.leave_for(&coming);
    coming.enter();
    coming.0.append(&mut staying.0);
    RUNNING.set(coming);
    if !leaving.0.is_empty() {
        STOPPED.with_borrow_mut(|stopped| stopped.insert(switch.from.id(), leaving));
    }
}

/// The stack is about to be unmapped.
pub fn forget_stack(stack: Stack) {
    if let Some(states) = STOPPED.with_borrow_mut(|stopped| stopped.remove(&stack.id())) {
        without_switching(|| drop(states));
    }
}

/// Drops this kind of state of all stacks that are not running.
pub fn forget_stopped<T: Swapped>() {
    let _dropped_after_the_borrow: Vec<_> =
        STOPPED.with_borrow_mut(|stopped| stopped.values_mut().filter_map(OwnState::remove::<T>).collect());
}
