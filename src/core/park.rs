//! The one way to wait.
//!
//! The path from a hooked call to the switch is inlined by force, and the rest kept out of it: after a
//! switch the processor may mispredict every return, and a stack that fits one page saves a TLB miss.

use super::run_queue::Ready;
use super::scheduler::Target;
use super::task::State;
use super::{Current, Scheduler, Task, Ticket};
use crate::engine::ambient::Ambient;
use crate::engine::drivers::globals::PrivateGlobals;
use crate::engine::task_globals::TaskGlobals;
use crate::engine::{FrameId, PhpResult, Thrown, drop_out_of_line};
use crate::sys::{Instant, TimerKey};
use std::collections::hash_map::Entry;
use std::hint::cold_path;
use std::io;
use std::rc::Rc;
use std::time::Duration;

/// How long a task may run without waiting before it lets others run, where it can.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// Hooked calls start to watch the clock after this many in a row that did not wait.
const CALLS_PER_SLICE: u32 = 256;
/// How many tasks [`Scheduler::wake_soon`] may put ahead of I/O and timers.
const EXTRA_JOBS: usize = 64;

/// What a handled signal does to a wait.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Signals {
    #[default]
    Ignored,
    Interrupt,
    InterruptUnlessRestarting,
}

impl Signals {
    /// `restarts` says whether the signal's handler lets system calls restart.
    pub fn ends_wait(self, restarts: bool) -> bool {
        self == Self::Interrupt || self == Self::InterruptUnlessRestarting && !restarts
    }
}

/// What ends a wait, besides [`Scheduler::notify`].
#[derive(Default, Clone, Copy)]
pub struct Wait<'a> {
    pub descriptors: &'a [libc::pollfd],
    /// Whether the descriptors are PHP's own, whose `close()` we are sure to see.
    pub lasting: bool,
    pub deadline: Option<Instant>,
    /// Unless it is 0, [`Scheduler::notify_key`] with this key ends the wait.
    pub key: usize,
    pub cancellable: bool,
    pub signals: Signals,
    /// Only lets the others run.
    pub yields: bool,
    /// Waits for a scope's tasks, and so is never the cause of a deadlock.
    pub joins: bool,
}

/// Why a wait ended. Waiters check their condition again: `Notified` may come for no reason.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Woken {
    #[default]
    Notified,
    /// With the events of one of the descriptors, as they were some time ago.
    Ready(u32),
    TimedOut,
    Signalled,
    /// One of the descriptors was closed.
    Closed,
    /// Never returned: it becomes [`Abort::Cancelled`].
    Cancelled,
}

/// Something that the running task keeps until it next waits, spawns or ends.
pub trait UntilNextWait {
    fn let_go(self: Rc<Self>);
}

/// What a wait has put in the scheduler's tables.
#[derive(Default)]
struct Registered(Option<TimerKey>, Option<Ticket>);

pub enum Abort {
    Cancelled,
    Thrown(Thrown),
    /// The kernel refused to watch a descriptor.
    Failed(io::Error),
}

impl From<Thrown> for Abort {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

impl Abort {
    /// The exception to throw at `here`, which counts as having been told. May autoload.
    pub fn into_thrown(self, current: &Current) -> Thrown {
        match self {
            Self::Thrown(thrown) => thrown,
            Self::Failed(error) => cannot_wait(&error),
            Self::Cancelled => current.tell(),
        }
    }
}

pub(super) fn cannot_wait(error: &io::Error) -> Thrown {
    let limit = match error.raw_os_error() {
        Some(libc::EMFILE) => "; the limit is RLIMIT_NOFILE (ulimit -n)",
        Some(libc::ENFILE) => "; the limit is fs.file-max",
        Some(libc::ENOSPC) => "; the limit is fs.epoll.max_user_watches",
        _ => "",
    };
    Thrown::error(&format!("Cannot wait: {error}{limit}"))
}

impl Current {
    /// Lets other code run until something in `wait` happens. **Suspends.**
    pub fn park(&self, wait: &Wait) -> Result<Woken, Abort> {
        self.park_inline(wait)
    }

    /// As [`Self::park`], for a caller whose constant `wait` lets the compiler drop most of it. **Suspends.**
    #[inline(always)]
    pub(super) fn park_inline(&self, wait: &Wait) -> Result<Woken, Abort> {
        let (scheduler, task) = (self.scheduler, &self.task);
        if task.is_dying.get() {
            cold_path();
            return Err(Thrown::exit().into());
        }
        if self.is_cancelled() {
            self.check_cancellation(wait)?;
        }
        if !self.can_switch() {
            scheduler.note_loop_failure();
            return Err(Thrown::fiber_error("Cannot wait here: PHP forbids switching fibers in this context").into());
        }

        scheduler.let_go();
        scheduler.is_excluding().then(|| scheduler.note_member(task.id(), Some(task)));
        let has_events = !wait.descriptors.is_empty() || wait.deadline.is_some() || wait.key != 0;
        let mut registered = Registered::default();
        let outcome = match if has_events { scheduler.register(task, wait, &mut registered) } else { Ok(()) } {
            Ok(()) => self.suspend(scheduler, wait),
            Err(error) => Err(Abort::Failed(error)),
        };
        if has_events {
            scheduler.unregister(task, wait, &registered);
        }
        if !scheduler.lapsed.borrow().is_empty() {
            scheduler.restore_exclusions(self);
        }
        // A caller goes on after the tick that woke it, so its event loop still waits for all this.
        if !self.is_spawned() {
            scheduler.alert_event_loop();
        }
        outcome
    }

    /// Fails if `wait` must not begin. In an expired scope, only joins and giving way may.
    #[cold]
    pub fn check_cancellation(&self, wait: &Wait) -> Result<(), Abort> {
        if self.has_expired() && (wait.cancellable || !(wait.joins || wait.yields)) {
            return Err(self.tell().into());
        }
        if wait.cancellable && self.must_stop() { Err(Abort::Cancelled) } else { Ok(()) }
    }

    #[inline(always)]
    fn suspend(&self, scheduler: &Scheduler, wait: &Wait) -> Result<Woken, Abort> {
        let task = &self.task;
        task.waits_in.set(self.scope.as_ref().map_or(0, |scope| scope.id));
        task.is_cancellable.set(wait.cancellable);
        task.waiting_since.set(Instant::roughly_now());
        task.woken.take();
        task.signals.set(wait.signals);
        task.is_signalled.set(false);
        task.is_joining.set(wait.joins);
        task.waits_for_event.set(wait.deadline.is_some() || !wait.descriptors.is_empty());
        task.frame.set(FrameId::current());
        task.calls_without_wait.set(0);
        task.busy_since.set(None);
        // A library's Fiber may carry an open scope from one task to another.
        if let Some(scope) = self.scope.as_ref().filter(|scope| !task.belongs_to(scope)) {
            scope.set_opener(task);
        }

        let hidden = if scheduler.parks_in_magic.get() { self.hide_guards() } else { None };
        let (private, ambient, globals) = (PrivateGlobals::set_aside(), Ambient::set_aside(), TaskGlobals::set_aside());
        let was_waiting = task.is_waiting.replace(true);
        task.state.set(State::Parked);
        if wait.yields {
            scheduler.notify(task);
        }
        let (suspended, is_clean) = match &task.fiber {
            Some(fiber) => {
                scheduler.alert_event_loop();
                // Alerting another loop runs its PHP code.
                (Ok(()), scheduler.stop(fiber, !scheduler.event_loops.is_alerted()))
            }
            None => (scheduler.suspend_caller(self), false),
        };
        task.state.set(State::Running);
        task.is_waiting.set(was_waiting);
        drop_out_of_line(private);
        ambient.put_back(!is_clean);
        globals.put_back(!is_clean);
        drop_out_of_line(hidden);

        match (suspended, task.injected.take(), task.woken.get()) {
            (Ok(()), None, woken) if woken != Woken::Cancelled => Ok(woken),
            (suspended, injected, _) => Err(self.abort_of_wait(suspended, injected)),
        }
    }

    /// For a wait that has failed, has been given an exception, or else has been cancelled.
    #[cold]
    fn abort_of_wait(&self, suspended: PhpResult, injected: Option<Thrown>) -> Abort {
        match suspended.inspect_err(|thrown| self.task.meets_foreign_exit.set(thrown.is_exit())).err().or(injected) {
            Some(thrown) => thrown.into(),
            None if self.has_expired() => self.tell().into(),
            None => Abort::Cancelled,
        }
    }

    /// As [`Self::park`], for callers that can throw at once. **Suspends.**
    pub fn wait(&self, wait: &Wait) -> PhpResult<Woken> {
        self.park(wait).map_err(|abort| abort.into_thrown(self))
    }

    /// Lets the tasks that are ready run first. No cancellation ends this. **Suspends.**
    #[inline(never)]
    pub fn give_way(&self) -> PhpResult {
        self.wait(&Wait { yields: true, ..Wait::default() }).map(drop)
    }

    /// Whether this task has kept the others waiting for a whole time slice.
    #[inline(never)]
    pub fn has_used_its_slice(&self) -> bool {
        let now = Instant::now();
        let since = self.task.busy_since.get().unwrap_or(now);
        self.task.busy_since.set(Some(since));
        now.since(since) >= TIME_SLICE
    }

    /// Counts a call that might have waited, and says whether it should let the others run first.
    #[inline]
    pub fn is_hogging(&self) -> bool {
        let calls = &self.task.calls_without_wait;
        calls.set(calls.get().saturating_add(1));
        calls.get() > CALLS_PER_SLICE && self.has_used_its_slice()
    }
}

impl Scheduler {
    // These two are kept out of `park`, whose frame every parked task pays for.
    #[inline(never)]
    fn register(&self, task: &Rc<Task>, wait: &Wait, registered: &mut Registered) -> io::Result<()> {
        self.descriptor_waits.update(|count| count + wait.descriptors.len());
        let mut reactor = self.reactor.borrow_mut();
        for wanted in wait.descriptors.iter().filter(|wanted| wanted.fd >= 0) {
            match reactor.watch(wanted.fd, wanted.events as u16 as u32, wait.lasting, Target::Task(task.clone())) {
                // What epoll cannot watch, a regular file, never changes its readiness.
                Err(error) if error.raw_os_error() != Some(libc::EPERM) => return Err(error),
                _ => task.working_set.borrow_mut().waiters = reactor.waiters_address(wanted.fd),
            }
        }
        registered.0 = wait.deadline.map(|at| reactor.timers.add(at, Target::Task(task.clone())));
        if wait.key != 0 {
            registered.1 = Some(self.add_keyed(wait.key, task));
        }
        Ok(())
    }

    #[inline(never)]
    fn unregister(&self, task: &Rc<Task>, wait: &Wait, &Registered(timer, ticket): &Registered) {
        ticket.inspect(|&ticket| self.remove_keyed(wait.key, ticket));
        self.descriptor_waits.update(|count| count.saturating_sub(wait.descriptors.len()));
        let mut reactor = self.reactor.borrow_mut();
        for wanted in wait.descriptors.iter().filter(|wanted| wanted.fd >= 0) {
            reactor.unwatch(wanted.fd, &Target::Task(task.clone()));
        }
        timer.map(|timer| reactor.timers.remove(timer));
    }

    #[inline(never)]
    fn add_keyed(&self, key: usize, task: &Rc<Task>) -> Ticket {
        self.keyed.borrow_mut().entry(key).or_default().push(task.clone())
    }

    #[inline(never)]
    fn remove_keyed(&self, key: usize, ticket: Ticket) {
        if let Entry::Occupied(mut waiters) = self.keyed.borrow_mut().entry(key) {
            waiters.get_mut().remove(ticket);
            waiters.get().is_empty().then(|| waiters.remove());
        }
    }

    /// Wakes all who wait with `key`, in the order in which they came.
    #[inline]
    pub fn notify_key(&self, key: usize) {
        let waiters: Option<Vec<_>> = self.keyed.borrow().get(&key).map(|waiters| waiters.iter().cloned().collect());
        waiters.into_iter().flatten().for_each(|task| self.notify(&task));
    }

    pub fn keep_until_next_wait(&self, kept: Rc<dyn UntilNextWait>) {
        self.until_next_wait.borrow_mut().push(kept);
    }

    /// Only one task runs at a time, so all that is kept is that of the task that ran last.
    #[inline]
    pub fn let_go(&self) {
        if !self.until_next_wait.borrow().is_empty() {
            self.let_go_of_each();
        }
    }

    #[inline(never)]
    fn let_go_of_each(&self) {
        let take_only = |kept: &mut Vec<_>| if kept.len() == 1 { kept.pop() } else { None };
        let only = take_only(&mut self.until_next_wait.borrow_mut());
        match only {
            // This keeps the allocation.
            Some(only) => only.let_go(),
            None => self.until_next_wait.take().into_iter().for_each(UntilNextWait::let_go),
        }
    }

    #[inline]
    pub(super) fn wake(&self, task: &Rc<Task>, why: Woken) {
        if task.state.get() == State::Parked {
            task.state.set(State::Ready);
            task.woken.set(why);
            self.enqueue(|| Ready::Woken(task.clone()));
        }
    }

    /// Wakes a parked task, and lets it run before the reactor's next turn. Tasks that only talk to each
    /// other then switch directly.
    #[inline(always)]
    pub(super) fn wake_soon(&self, task: Rc<Task>, why: Woken) {
        debug_assert!(task.state.get() == State::Parked);
        task.state.set(State::Ready);
        task.woken.set(why);
        self.enqueue(|| Ready::Woken(task));
        if self.extra_jobs.replace(self.extra_jobs.get() + 1) < EXTRA_JOBS {
            self.budget.update(|budget| budget + 1);
        }
    }

    /// Ends the wait of `task`, if it is in one.
    #[inline(never)]
    pub fn notify(&self, task: &Rc<Task>) {
        self.wake(task, Woken::Notified);
    }
}
