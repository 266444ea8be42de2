//! A scope, as far as waiting is concerned: who is in it, and whether it is cancelled.

use super::cancel_tree::CancelTree;
use super::lifecycle::layers;
use super::{Listener, Locals, Queue, Supervisor, Task, Woken, get};
use crate::engine::{FrameId, PhpResult, Thrown, Value};
use crate::sys::{Event, Instant, TimerKey};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

#[derive(Clone)]
pub enum Reason {
    /// A task or the body failed, or the outcome is already decided.
    Ended,
    Deadline,
    /// With the exception that the caller's `Cancellation` gave, and its chain at that time.
    Requested(Rc<[Thrown]>),
}

/// Makes the PHP objects that stand for a cancellation.
pub trait Cancellations: Sync {
    /// A new one each time where it can be: PHP writes to an exception that is thrown in a `finally` block.
    fn exception(&self, reason: &Reason) -> Thrown;
    /// An object with a `cancel($exception)` method, which also cancels itself at the deadline.
    fn token(&self, deadline: Option<Instant>) -> PhpResult<Value>;
}

impl Reason {
    pub fn exception(&self) -> Thrown {
        layers().cancellations.exception(self)
    }
}

/// It is cancelled with a reason, and a serial shared by all scopes that were cancelled together.
pub type CancelScope = CancelTree<(Reason, u64), ScopeData>;

#[derive(Default)]
pub struct ScopeData {
    /// Greater than that of all tasks and scopes before it.
    pub id: u64,
    /// The call that opened the scope.
    pub frame: FrameId,
    timer: Cell<Option<TimerKey>>,
    /// The caller's `Cancellation`, and whether there is one here or further up.
    source: Value,
    pub has_source: bool,
    /// What `Scope::cancellation()` has handed out.
    token: OnceCell<Value>,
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
    /// Who takes the tasks that are spawned here, while the scope is open.
    pub supervisor: RefCell<Option<Rc<dyn Supervisor>>>,
    /// What higher layers keep with the scope.
    pub locals: Locals,
}

impl Listener for CancelScope {
    fn hear(self: Rc<Self>, _: Event) {
        self.cancel(Reason::Deadline);
    }
}

impl CancelScope {
    /// Opens a scope under `parent`. `source` is null or a `Cancellation`.
    pub fn open(parent: Option<&Rc<Self>>, is_shield: bool, deadline: Option<Instant>, source: Value) -> Rc<Self> {
        let scheduler = get();
        let parent = parent.unwrap_or(&scheduler.top);
        let data = ScopeData {
            id: scheduler.next_serial(),
            frame: FrameId::current(),
            has_source: !source.is_null() || !is_shield && parent.has_source,
            source,
            ..ScopeData::default()
        };
        let scope = parent.add_child(is_shield, deadline, data);
        scope.timer.set(deadline.map(|at| scheduler.add_timer(at, scope.clone())));
        scope
    }

    pub fn close(self: &Rc<Self>) {
        self.timer.take().inspect(|&timer| get().remove_timer(timer));
        self.is_exclusive.get().then(|| get().end_exclusive_scope(self));
        self.detach();
        self.supervisor.take();
    }

    /// Wakes the code that opened the scope, if it is waiting.
    pub fn notify_opener(&self) {
        let opener = self.opener.borrow().clone();
        opener.inspect(|opener| get().notify(opener));
    }

    #[inline]
    pub fn live_tasks(&self) -> usize {
        self.live.get()
    }

    pub(super) fn started_tasks(&self) -> Vec<Rc<Task>> {
        self.started.borrow().iter().cloned().collect()
    }

    /// Whether it keeps all tasks out, and has none of its own.
    #[inline]
    pub fn runs_alone(&self) -> bool {
        self.is_exclusive.get() && self.live_tasks() == 0
    }

    #[inline]
    pub fn reason(&self) -> Option<&Reason> {
        self.cancellation().map(|(reason, _)| reason)
    }

    pub(super) fn cancellation_serial(&self) -> Option<u64> {
        self.cancellation().map(|(_, serial)| *serial)
    }

    /// Cancels this scope and those inside it, and wakes their waiters.
    pub fn cancel(self: &Rc<Self>, reason: Reason) {
        let scheduler = get();
        for scope in self.mark_cancelled(&(reason.clone(), scheduler.next_serial())) {
            let opener = scope.opener.borrow().clone();
            for task in scope.started_tasks().into_iter().chain(opener).filter(|task| task.obeys.get() == scope.id) {
                scheduler.wake(&task, Woken::Cancelled);
            }
            if let Some(token) = scope.token.get() {
                scheduler.keep_uncaught(token.call_method("cancel", &[reason.exception().value().clone()]));
            }
        }
    }

    /// Catches up with a passed deadline or a requested `Cancellation` that the loop has not had
    /// the chance to report.
    pub fn refresh(self: &Rc<Self>) -> PhpResult {
        if self.reason().is_some() {
            return Ok(());
        }
        self.deadline().and_then(|_| self.overdue(Instant::now())).inspect(|scope| scope.cancel(Reason::Deadline));
        for scope in self.and_inherited().take_while(|scope| scope.has_source).filter(|scope| !scope.source.is_null()) {
            if scope.source.call_method("isrequested", &[])?.is_true() {
                match scope.source.call_method("throwifrequested", &[]) {
                    Err(thrown) if thrown.is_exit() => return Err(thrown),
                    Err(thrown) => scope.cancel(Reason::Requested(thrown.chain().collect())),
                    Ok(_) => scope.cancel(Reason::Ended),
                }
            }
        }
        Ok(())
    }

    /// A `Cancellation` that is requested when this scope is cancelled.
    pub fn token(self: &Rc<Self>) -> PhpResult<Value> {
        self.refresh()?;
        if self.token.get().is_none() {
            let token = layers().cancellations.token(self.deadline())?;
            if let Some(reason) = self.reason() {
                token.call_method("cancel", &[reason.exception().value().clone()])?;
            }
            _ = self.token.set(token);
        }
        Ok(self.token.get().cloned().unwrap_or_default())
    }
}
