//! A scope, as far as waiting is concerned: who is in it, and whether it is cancelled.

use super::cancel_tree::CancelTree;
use super::{Locals, Queue, Task};
use crate::engine::{FrameId, PhpResult, Site, Thrown, Value};
use crate::sys::{Instant, TimerKey};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// A deadline, and how it came about.
pub struct Timeout {
    pub at: Instant,
    seconds: f64,
    site: Site,
}

impl Timeout {
    /// One that the running code sets. `None` if it is too far away to ever come.
    pub fn after(seconds: f64) -> Option<Rc<Self>> {
        Some(Rc::new(Self { at: Instant::after_seconds(seconds)?, seconds, site: Site::current() }))
    }

    pub fn message(&self) -> String {
        format!("Operation timed out: the deadline of {} s that was set at {} has passed", self.seconds, self.site)
    }
}

/// What cancels a scope, besides a failure, and how far that goes.
#[derive(Default)]
pub struct Limits {
    /// Whether the parent's cancellation stops here.
    pub is_shield: bool,
    pub timeout: Option<Rc<Timeout>>,
    /// Null or a `Cancellation`.
    pub source: Value,
    /// How many seconds after a cancellation all that still runs is unwound.
    pub grace: Option<f64>,
}

#[derive(Clone)]
pub enum Reason {
    /// A task or the body failed, or the outcome is already decided.
    Ended,
    Deadline(Rc<Timeout>),
    /// With the exception that the caller's `Cancellation` gave, and its chain at that time.
    Requested(Rc<[Thrown]>),
}

/// How a scope stands with its hard deadline.
#[derive(Default)]
pub(super) struct Grace {
    pub seconds: Option<f64>,
    /// Whether the scope counts among those for which the VM is interrupted.
    pub is_watched: Cell<bool>,
    pub timer: Cell<Option<(Instant, TimerKey)>>,
    pub is_over: Cell<bool>,
    pub reprieves: Cell<u16>,
}

impl Grace {
    pub fn new(seconds: Option<f64>, inherited: Option<&Self>) -> Self {
        Self {
            seconds,
            is_watched: false.into(),
            timer: None.into(),
            is_over: inherited.is_some_and(|outer| outer.is_over.get()).into(),
            reprieves: 0.into(),
        }
    }

    /// When [`CancelScope::expire`] is next due.
    pub fn end(&self) -> Option<Instant> {
        self.timer.get().map(|(at, _)| at)
    }
}

/// Whoever a task reports to. `ticket` is what the task was given for it.
pub trait Supervisor {
    fn cancel_scope(&self) -> &Rc<CancelScope>;

    /// Whether a task whose turn has come should still start.
    fn wants(&self, _ticket: &Value) -> bool {
        true
    }

    /// The task that was spawned at `site` is ending with `thrown`.
    fn note_failure(&self, _ticket: &Value, _site: &Site, _thrown: &Thrown) {}

    /// The task ended. Must not wait. An error is thrown where the loop turns.
    fn finished(&self, ticket: Value, outcome: PhpResult<Value>) -> PhpResult;

    /// The task will never end in this process.
    fn lost(&self, _ticket: Value) {}
}

/// It is cancelled with a reason, and a serial shared by all scopes that were cancelled together.
pub type CancelScope = CancelTree<(Reason, u64), ScopeData>;

#[derive(Default)]
pub struct ScopeData {
    /// Greater than that of all tasks and scopes before it.
    pub id: u64,
    /// The call that opened the scope.
    pub frame: FrameId,
    pub(super) timeout: Option<Rc<Timeout>>,
    /// Set until its own deadline has been noticed.
    pub(super) timer: Cell<Option<TimerKey>>,
    pub(super) grace: Grace,
    /// The caller's `Cancellation`, and whether there is one here or further up.
    pub(super) source: Value,
    pub has_source: bool,
    pub(super) was_requested: Cell<bool>,
    /// What `Scope::cancellation()` has handed out.
    pub(super) token: OnceCell<Value>,
    pub(super) started: RefCell<Queue<Rc<Task>>>,
    /// Started and queued.
    pub(super) live: Cell<usize>,
    pub(super) opener: RefCell<Option<Rc<Task>>>,
    /// Whether it keeps other scopes' tasks from running, as long as any of its own can run.
    pub(super) is_exclusive: Cell<bool>,
    /// Whether an exit in one of its tasks, or further inside, goes to its opener and not to the loop.
    pub contains_exit: Cell<bool>,
    /// Whether the opener is able to wait for tasks.
    pub can_join: Cell<bool>,
    pub has_spawned: Cell<bool>,
    /// Who takes the tasks that are spawned here, while the scope is open.
    pub supervisor: RefCell<Option<Rc<dyn Supervisor>>>,
    /// What higher layers keep with the scope.
    pub locals: Locals,
}

impl CancelScope {
    pub(super) fn set_opener(&self, task: &Rc<Task>) {
        self.opener.replace(Some(task.clone()));
    }

    pub fn live_tasks(&self) -> usize {
        self.live.get()
    }

    pub(super) fn started_tasks(&self) -> Vec<Rc<Task>> {
        self.started.borrow().iter().cloned().collect()
    }

    /// Whether it keeps all tasks out, and has none of its own.
    pub fn runs_alone(&self) -> bool {
        self.is_exclusive.get() && self.live_tasks() == 0
    }

    pub fn reason(&self) -> Option<&Reason> {
        self.cancellation().map(|(reason, _)| reason)
    }

    /// The tasks whose last wait was in this scope, and in none inside it.
    pub(super) fn waiters(&self) -> impl Iterator<Item = Rc<Task>> {
        let opener = self.opener.borrow().clone();
        self.started_tasks().into_iter().chain(opener).filter(|task| task.waits_in.get() == self.id)
    }

    pub(super) fn pending_timeout(&self) -> Option<&Rc<Timeout>> {
        self.timeout.as_ref().filter(|_| self.timer.get().is_some())
    }

    /// When [`Self::refresh`] will next find that time has changed something.
    pub fn next_deadline(self: &Rc<Self>) -> Option<Instant> {
        let ends = |scope: &Rc<Self>| [scope.pending_timeout().map(|timeout| timeout.at), scope.grace.end()];
        self.and_inherited().flat_map(ends).flatten().min()
    }
}
