//! Tasks, the things that wait.

use super::{CancelScope, Locals, Signals, Supervisor, Ticket, Woken};
use crate::engine::fiber::{OwnedFiber, Stack};
use crate::engine::{FrameId, Site, Slot, Thrown, Value};
use crate::sys::Instant;
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum State {
    /// Also the state of a task that PHP code has suspended.
    #[default]
    Running,
    Parked,
    /// Woken, and in the run queue.
    Ready,
    /// Parked, and deaf until a forked child's own task has ended.
    Frozen,
    Abandoned,
}

/// The part of a task that lasts while it runs.
pub(super) struct Assignment {
    pub supervisor: Rc<dyn Supervisor>,
    pub ticket: Value,
    pub site: Site,
    pub id: u64,
    /// The id of the task that spawned it, or 0.
    pub spawner: u64,
}

/// A cancellation that a task has been told of.
pub(super) struct Interruption {
    /// That of the cancellation.
    pub serial: u64,
    /// The addresses of the instructions that led to the interrupted call.
    pub places: Rc<[usize]>,
}

/// The time of an unwound task's `finally` blocks, in ticks. It is halved whenever they use it up, so a
/// loop whose `finally` swallows the unwinding is soon caught outside that block.
#[derive(Clone, Copy)]
pub(super) struct CleanUp {
    pub granted: u8,
    pub left: u8,
}

/// One line of execution, with all the Fibers and generators that it runs inside itself.
///
/// A spawned task runs on one of our fibers, and this value then goes on to serve the next one. A
/// *caller* has no fiber of ours: it is code that opened a scope, or waits, on its own.
#[derive(Default)]
pub struct Task {
    pub(super) fiber: Option<OwnedFiber>,
    pub(super) assignment: RefCell<Option<Assignment>>,
    pub(super) id: Cell<u64>,
    /// The id of the scope of its assignment, while it has one.
    pub(super) spawned_in: Cell<Option<u64>>,
    /// Its entry among its scope's started tasks, or among the waiting callers.
    pub(super) ticket: Cell<Option<Ticket>>,
    /// The innermost scope that this task's own fiber is in.
    pub(super) scope: RefCell<Option<Rc<CancelScope>>>,
    pub(super) state: Cell<State>,
    pub(super) abandonments: Cell<u32>,
    /// Set until a wait has returned, which under another event loop is well after its state is `Running`.
    pub(super) is_waiting: Cell<bool>,
    pub(super) woken: Cell<Woken>,
    /// To be thrown from the current wait.
    pub(super) injected: Cell<Option<Thrown>>,
    /// The id of the scope of the current wait, or 0.
    pub(super) waits_in: Cell<u64>,
    pub(super) is_cancellable: Cell<bool>,
    pub(super) waiting_since: Cell<Instant>,
    pub(super) signals: Cell<Signals>,
    /// Whether a signal was handled during the current wait, while another task was running.
    pub(super) is_signalled: Cell<bool>,
    pub(super) is_joining: Cell<bool>,
    /// Whether time or I/O can end the current wait.
    pub(super) waits_for_event: Cell<bool>,
    pub(super) frame: Cell<FrameId>,
    /// What resumes a caller that is waiting in another event loop.
    pub(super) suspension: Cell<Value>,
    /// Being unwound by an exit: every wait fails at once.
    pub(super) is_dying: Cell<bool>,
    /// Whether the loop that this caller was waiting in has ended with some other code's exit.
    pub meets_foreign_exit: Cell<bool>,
    pub(super) calls_without_wait: Cell<u32>,
    pub(super) busy_since: Cell<Option<Instant>>,
    pub(super) interruptions: RefCell<Vec<Interruption>>,
    /// Set from an interruption to the end of its call.
    pub(super) interrupted_at_once: Cell<Option<bool>>,
    /// Set once an expired scope has unwound it: for how long its `finally` blocks may still run.
    pub(super) clean_up: Cell<Option<CleanUp>>,
    /// The id of the last task that it has spawned, or 0.
    pub(super) last_spawn: Cell<u64>,
    pub locals: Locals,
    pub(super) stand_in: OnceCell<Rc<Task>>,
}

impl Task {
    /// Never used twice in a request.
    pub fn id(&self) -> u64 {
        self.id.get()
    }

    /// Whether it is in the middle of a wait. What then runs on it is a signal handler or a destructor.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting.get()
    }

    /// Whether it is in a wait that neither time, nor I/O, nor the end of its own tasks can end.
    pub fn waits_only_for_tasks(&self) -> bool {
        self.state.get() == State::Parked && !self.waits_for_event.get() && !self.is_joining.get()
    }

    /// Who such code is when it takes a lock, so that it stays out of what the waiting call holds.
    pub fn stand_in(&self) -> Rc<Self> {
        let stand_in = self.stand_in.get_or_init(Rc::default);
        stand_in.abandonments.set(self.abandonments.get());
        stand_in.clone()
    }

    /// The spawned task that the running code is part of. It runs no PHP code.
    pub fn spawned() -> Option<Rc<Self>> {
        Stack::with_current(|top| Self::spawned_among(top.and_resumers()))
    }

    pub fn spawned_among<'a>(stacks: impl Iterator<Item = Stack<'a>>) -> Option<Rc<Self>> {
        stacks.filter_map(Self::of).find(|task| task.fiber.is_some())
    }

    /// Whether its fiber is running a task, and is not idle or between two.
    pub fn is_assigned(&self) -> bool {
        self.spawned_in.get().is_some()
    }

    pub(super) fn take_assignment(&self) -> Option<Assignment> {
        self.spawned_in.set(None);
        self.assignment.take()
    }

    pub(super) fn of(stack: Stack) -> Option<Rc<Self>> {
        let task = stack.get(Slot::Task).cast::<Self>();
        // SAFETY: only `attach` fills the slot, for as long as the task is kept alive. That reference is only borrowed.
        (!task.is_null()).then(|| Rc::clone(&ManuallyDrop::new(unsafe { Rc::from_raw(task) })))
    }

    /// # Safety
    /// The task must stay alive until the slot is cleared, or the stack is gone.
    pub(super) unsafe fn attach(self: &Rc<Self>, stack: Stack) {
        // SAFETY: the caller's promise is what `of` needs.
        unsafe { stack.set(Slot::Task, Rc::as_ptr(self).cast()) };
    }

    pub(super) fn is_suspended_by_php(&self) -> bool {
        self.fiber.as_ref().is_some_and(|fiber| fiber.fiber().is_suspended_by_php())
    }
}
