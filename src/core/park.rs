//! The one way to wait.
//!
//! The path to the switch is inlined by force, since the processor mispredicts each return after one. That is
//! worth a third of a channel's round trip.

use super::scheduler::Target;
use super::task::State;
use super::wait::cannot_wait;
use super::{Abort, Current, Scheduler, Task, Ticket, Wait, Woken};
use crate::engine::swap::{self, MagicGuards, SetAside};
use crate::engine::{Frame, FrameId, PhpResult, Thrown};
use crate::sys::{Instant, TimerKey};
use std::io;
use std::rc::Rc;
use std::time::Duration;

/// How long a task may run without waiting before it lets others run, where it can.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// Hooked calls start to watch the clock after this many in a row that did not wait.
const CALLS_PER_SLICE: u32 = 256;

/// What a wait has put in the scheduler's tables.
#[derive(Default)]
struct Registered(Option<TimerKey>, Option<Ticket>);

impl Abort {
    /// The exception to throw at `here`, which counts as having been told. May autoload.
    pub fn into_thrown(self, current: &Current) -> Thrown {
        match self {
            Self::Thrown(thrown) => thrown,
            Self::Failed(error) => cannot_wait(error),
            Self::Cancelled => current.tell(),
        }
    }
}

impl Current {
    /// Lets other code run until something in `wait` happens. **Suspends.**
    pub fn park(&self, wait: &Wait) -> Result<Woken, Abort> {
        self.park_hiding_guards(wait, self.scheduler.parks_in_magic.get())
    }

    /// As [`Self::park`], where other tasks may come to ask for what a `__get` on this stack is getting. **Suspends.**
    pub fn park_in_atomic_code(&self, wait: &Wait) -> Result<Woken, Abort> {
        self.park_hiding_guards(wait, true)
    }

    #[inline(always)]
    pub(super) fn park_hiding_guards(&self, wait: &Wait, hides: bool) -> Result<Woken, Abort> {
        let guards = if hides { Frame::with_current(|top| MagicGuards::of(top, self.bottom())) } else { None };
        match guards {
            Some(guards) => self.park_keeping(guards, wait),
            None => self.park_plainly(wait),
        }
    }

    #[cold]
    fn park_keeping(&self, guards: Rc<MagicGuards>, wait: &Wait) -> Result<Woken, Abort> {
        swap::keeping([guards as _], || self.park_plainly(wait))
    }

    #[inline(always)]
    fn park_plainly(&self, wait: &Wait) -> Result<Woken, Abort> {
        let (scheduler, task) = (self.scheduler, &self.task);
        if task.is_dying.get() {
            return Err(Thrown::exit_of_task().into());
        }
        if self.is_cancelled() {
            self.check_cancellation(wait)?;
        }
        if !self.can_switch() {
            scheduler.note_loop_failure();
            return Err(Thrown::fiber_error("Cannot wait here: PHP forbids switching fibers in this context").into());
        }

        scheduler.let_go();
        if scheduler.is_excluding() {
            scheduler.note_member(task.id(), Some(task));
        }
        let has_events = !wait.descriptors.is_empty() || wait.deadline.is_some() || wait.condition.is_some();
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

        let set_aside = SetAside::all();
        let was_waiting = task.is_waiting.replace(true);
        task.state.set(State::Parked);
        if wait.yields {
            scheduler.notify(task);
        }
        let suspended = match &task.fiber {
            Some(fiber) => {
                scheduler.alert_event_loop();
                scheduler.stop(fiber);
                Ok(())
            }
            None => scheduler.suspend_caller(self),
        };
        task.state.set(State::Running);
        task.is_waiting.set(was_waiting);
        drop(set_aside);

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
    pub fn give_way(&self) -> PhpResult {
        self.wait(&Wait { yields: true, ..Wait::default() }).map(drop)
    }

    /// Whether this task has kept the others waiting for a whole time slice.
    pub fn has_used_its_slice(&self) -> bool {
        let now = Instant::now();
        let since = self.task.busy_since.get().unwrap_or(now);
        self.task.busy_since.set(Some(since));
        now.since(since) >= TIME_SLICE
    }

    /// Counts a call that might have waited, and says whether it should let the others run first.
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
                _ => {}
            }
        }
        registered.0 = wait.deadline.map(|at| reactor.timers.add(at, Target::Task(task.clone())));
        registered.1 = wait.condition.map(|condition| condition.0.borrow_mut().push(task.clone()));
        Ok(())
    }

    #[inline(never)]
    fn unregister(&self, task: &Rc<Task>, wait: &Wait, &Registered(timer, ticket): &Registered) {
        if let Some((condition, ticket)) = wait.condition.zip(ticket) {
            condition.0.borrow_mut().remove(ticket);
        }
        self.descriptor_waits.update(|count| count.saturating_sub(wait.descriptors.len()));
        let mut reactor = self.reactor.borrow_mut();
        for wanted in wait.descriptors.iter().filter(|wanted| wanted.fd >= 0) {
            reactor.unwatch(wanted.fd, &Target::Task(task.clone()));
        }
        if let Some(timer) = timer {
            reactor.timers.remove(timer);
        }
    }
}
