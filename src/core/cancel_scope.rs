//! A scope, as far as waiting is concerned: who is in it, and whether it is cancelled.

use super::cancel_tree::CancelTree;
use super::grace::Grace;
use super::lifecycle::layers;
use super::{Listener, Locals, Queue, Scheduler, Supervisor, Task, Woken, get};
use crate::engine::{FrameId, PhpResult, Site, Thrown, Value};
use crate::sys::{Event, Instant, TimerKey};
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

/// Makes the PHP objects that stand for a cancellation.
pub trait Cancellations: Sync {
    /// A new one each time where it can be: PHP writes to an exception that is thrown in a `finally` block.
    fn exception(&self, reason: &Reason) -> Thrown;
    /// An object with a `cancel($exception)` method, which also cancels itself at the deadline.
    fn token(&self, timeout: Option<&Timeout>) -> PhpResult<Value>;
    /// The exception with which such an object has been cancelled, or null.
    fn exception_of(&self, token: &Value) -> Value;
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
    timeout: Option<Rc<Timeout>>,
    /// Set until its own deadline has been noticed.
    timer: Cell<Option<TimerKey>>,
    pub(super) grace: Grace,
    /// The caller's `Cancellation`, and whether there is one here or further up.
    source: Value,
    pub has_source: bool,
    was_requested: Cell<bool>,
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
        if let Some((timer, timeout)) = self.timer.take().zip(self.timeout.clone()) {
            get().remove_timer(timer);
            self.cancel(Reason::Deadline(timeout));
        }
    }
}

impl CancelScope {
    pub fn open(parent: Option<&Rc<Self>>, Limits { is_shield, timeout, source, grace }: Limits) -> Rc<Self> {
        let deadline = timeout.as_ref().map(|timeout| timeout.at);
        let scheduler = get();
        let parent = parent.unwrap_or(&scheduler.top);
        let data = ScopeData {
            id: scheduler.next_serial(),
            frame: FrameId::current(),
            has_source: !source.is_null() || !is_shield && parent.has_source,
            source,
            timeout,
            grace: Grace::new(grace, Some(&parent.grace).filter(|_| !is_shield)),
            ..ScopeData::default()
        };
        let scope = parent.add_child(is_shield, deadline, data);
        scope.timer.set(deadline.map(|at| scheduler.add_timer(at, scope.clone())));
        grace.is_some().then(|| scope.open_grace());
        scheduler.update_dumper();
        scope
    }

    pub fn close(self: &Rc<Self>) {
        self.timer.take().inspect(|&timer| get().remove_timer(timer));
        self.close_grace();
        self.is_exclusive.get().then(|| get().end_exclusive_scope(self));
        self.detach();
        get().update_dumper();
        self.supervisor.take();
    }

    #[inline(never)]
    pub(super) fn set_opener(&self, task: &Rc<Task>) {
        self.opener.replace(Some(task.clone()));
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

    /// Whether `reason` tells the scope nothing new, and so must not interrupt the clean-up in it.
    fn is_repetition(self: &Rc<Self>, reason: &Reason) -> bool {
        match reason {
            Reason::Deadline(_) => false,
            // A failure is most often the result of the cancellation before it.
            Reason::Ended => self.latest_cancellation().is_some_and(|(_, serial)| serial > self.id),
            Reason::Requested(chain) => {
                // A scope further out may have been given the same `Cancellation`, or have handed it out.
                let given = self.cancellations().into_iter().filter_map(|(earlier, _)| match earlier {
                    Reason::Requested(chain) => Some(chain[0].value().clone()),
                    _ => None,
                });
                let tokens = self.and_inherited().filter_map(|scope| scope.token.get());
                let mut known = given.chain(tokens.map(|token| layers().cancellations.exception_of(token)));
                self.was_requested.replace(true)
                    || self.reason().is_some()
                        && known.any(|known| chain.iter().any(|link| link.value().identity() == known.identity()))
            }
        }
    }

    /// Cancels this scope and those inside it, and wakes their waiters.
    pub fn cancel(self: &Rc<Self>, reason: Reason) {
        if self.is_repetition(&reason) {
            return;
        }
        let scheduler = get();
        for scope in self.mark_cancelled(&(reason.clone(), scheduler.next_serial())) {
            for task in scope.waiters().filter(|task| task.is_cancellable.get()) {
                scheduler.wake(&task, Woken::Cancelled);
            }
            scope.start_grace(&reason);
            if let Some(token) = scope.token.get() {
                scheduler.keep_uncaught(token.call_method("cancel", &[reason.exception().value().clone()]));
            }
        }
    }

    /// The tasks whose last wait was in this scope, and in none inside it.
    pub(super) fn waiters(&self) -> impl Iterator<Item = Rc<Task>> {
        let opener = self.opener.borrow().clone();
        self.started_tasks().into_iter().chain(opener).filter(|task| task.waits_in.get() == self.id)
    }

    fn pending_timeout(&self) -> Option<&Rc<Timeout>> {
        self.timeout.as_ref().filter(|_| self.timer.get().is_some())
    }

    /// When [`Self::refresh`] will next find that time has changed something.
    pub fn next_deadline(self: &Rc<Self>) -> Option<Instant> {
        let ends = |scope: &Rc<Self>| [scope.pending_timeout().map(|timeout| timeout.at), scope.grace.end()];
        self.and_inherited().flat_map(ends).flatten().min()
    }

    /// Catches up with a passed deadline or a requested `Cancellation` that the loop has not had
    /// the chance to report.
    #[inline]
    pub fn refresh(self: &Rc<Self>) -> PhpResult {
        if self.is_calm(get()) { Ok(()) } else { self.catch_up() }
    }

    /// Whether it is not cancelled, and [`Self::refresh`] would not change that.
    #[inline(always)]
    pub(super) fn is_calm(self: &Rc<Self>, scheduler: &Scheduler) -> bool {
        let is_overdue = self.deadline().is_some_and(|deadline| deadline <= Instant::now());
        !(is_overdue || self.has_source || self.reason().is_some() || scheduler.graces.get() > 0 && self.can_expire())
    }

    #[inline(never)]
    fn catch_up(self: &Rc<Self>) -> PhpResult {
        let (scopes, now): (Vec<_>, _) = (self.and_inherited().collect(), Instant::now());
        for scope in scopes.into_iter().rev() {
            if scope.pending_timeout().is_some_and(|timeout| timeout.at <= now) {
                scope.clone().hear(Event::Due);
            }
            let is_pending = !scope.source.is_null() && !scope.was_requested.get();
            if is_pending && scope.source.call_method("isrequested", &[])?.is_true() {
                match scope.source.call_method("throwifrequested", &[]) {
                    Err(thrown) if thrown.is_exit() => return Err(thrown),
                    Err(thrown) => scope.cancel(Reason::Requested(thrown.chain().collect())),
                    Ok(_) => scope.cancel(Reason::Ended),
                }
            }
            scope.grace.end().filter(|&end| end <= now).inspect(|_| scope.expire());
        }
        Ok(())
    }

    /// A `Cancellation` that is requested when this scope is cancelled.
    pub fn token(self: &Rc<Self>) -> PhpResult<Value> {
        self.refresh()?;
        if self.token.get().is_none() {
            let timeouts = self.and_inherited().filter_map(|scope| scope.timeout.as_deref());
            let token = layers().cancellations.token(timeouts.min_by_key(|timeout| timeout.at))?;
            if let Some(reason) = self.reason() {
                token.call_method("cancel", &[reason.exception().value().clone()])?;
            }
            _ = self.token.set(token);
        }
        Ok(self.token.get().cloned().unwrap_or_default())
    }
}
