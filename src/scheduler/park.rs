//! The one way to wait.
//!
//! The path from a hooked call to the switch is inlined by force, and the rest kept out of it: after a
//! switch the processor mispredicts every return, and a stack that fits one page saves a TLB miss.

use super::strand::{Carrier, State};
use super::{Here, Job, Node, Scheduler, Strand, Target, get};
use crate::engine::ambient::Ambient;
use crate::engine::{Frame, PhpResult, Thrown, fiber};
use crate::hooks::Tenant;
use crate::reactor::{Instant, TimerKey};
use std::rc::Rc;
use std::time::Duration;
use std::{io, ptr};

/// How long a strand may run without waiting before it lets others run, where it can.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// Hooked calls start to watch the clock after this many in a row that did not wait.
const CALLS_PER_SLICE: u32 = 256;

/// What a handled signal does to a wait.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Signals {
    #[default]
    Ignored,
    Interrupt,
    InterruptUnlessRestarting,
}

/// What ends a wait, besides [`Scheduler::notify`].
#[derive(Default)]
pub struct Wait<'a> {
    pub descriptors: &'a [libc::pollfd],
    /// Whether the descriptors are PHP's own, whose `close()` we are sure to see.
    pub lasting: bool,
    pub deadline: Option<Instant>,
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
    pub fn into_thrown(self, here: &Here) -> Thrown {
        match self {
            Self::Thrown(thrown) => thrown,
            Self::Failed(error) => cannot_wait(&error),
            Self::Cancelled => {
                let scope = here.scope.as_ref().expect("only a scope cancels");
                here.strand.last_cancellation.set(scope.cancellation_serial().unwrap_or_default());
                scope.reason().expect("it is cancelled").exception()
            }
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

impl Here {
    /// Whether the engine lets this code give way to other code.
    #[inline]
    pub fn can_switch(&self) -> bool {
        // A strand that is not running is turning the loop, and this is a destructor or a handler.
        self.strand.state.get() == State::Running
            && !fiber::switching_is_forbidden()
            && !self.fiber().is_some_and(fiber::Fiber::is_being_destroyed)
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope.reason().is_some())
    }

    /// Whether an exit is unwinding this strand.
    pub fn is_dying(&self) -> bool {
        self.strand.is_dying.get()
    }

    /// Lets other code run until something in `wait` happens. **Suspends.**
    pub fn park(&self, wait: &Wait) -> Result<Woken, Abort> {
        let (scheduler, strand) = (get(), &self.strand);
        if strand.is_dying.get() {
            return Err(Thrown::exit().into());
        }
        if wait.cancellable && self.is_cancelled() {
            return Err(Abort::Cancelled);
        }
        if !self.can_switch() {
            return Err(Thrown::fiber_error("Cannot wait here: PHP forbids switching fibers in this context").into());
        }

        let (timer, outcome) = match scheduler.register(strand, wait) {
            Ok(timer) => (timer, self.suspend(scheduler, wait)),
            Err(error) => (None, Err(Abort::Failed(error))),
        };
        scheduler.unregister(strand, wait, timer);
        // A guest goes on after the tick that woke it, so its host still waits for all this.
        if !self.is_task() {
            scheduler.alert_host();
        }
        outcome
    }

    #[inline]
    fn suspend(&self, scheduler: &Scheduler, wait: &Wait) -> Result<Woken, Abort> {
        let strand = &self.strand;
        let obeyed = self.scope.as_ref().filter(|_| wait.cancellable);
        strand.obeys.set(obeyed.map_or(ptr::null::<Node>(), Rc::as_ptr));
        strand.signals.set(wait.signals);
        strand.is_signalled.set(false);
        strand.is_joining.set(wait.joins);
        strand.frame.set(Frame::current());
        strand.calls_without_wait.set(0);
        strand.busy_since.set(None);
        // A library's Fiber may carry an open scope from one strand to another.
        if let Some(scope) = self.scope.as_ref().filter(|scope| !strand.belongs_to(scope)) {
            scope.opener.replace(Some(strand.clone()));
        }

        let ambient = Ambient::set_aside();
        let was_waiting = strand.is_waiting.replace(true);
        strand.state.set(State::Parked);
        if wait.yields {
            scheduler.wake(strand, Woken::Notified);
        }
        let suspended = match (&strand.fiber, self.carrier) {
            (Some(fiber), Carrier::Task(_)) => {
                scheduler.alert_host();
                scheduler.stop(fiber);
                Ok(())
            }
            _ => {
                scheduler.guests.add(strand);
                let suspended = scheduler.host_guest(self);
                scheduler.guests.remove(strand);
                suspended
            }
        };
        strand.state.set(State::Running);
        strand.is_waiting.set(was_waiting);
        drop(ambient);

        let injected = strand.injected.take();
        suspended?;
        match (injected, strand.woken.get()) {
            (Some(thrown), _) => Err(thrown.into()),
            (_, Woken::Cancelled) => Err(Abort::Cancelled),
            (_, woken) => Ok(woken),
        }
    }

    /// As [`Self::park`], for callers that can throw at once. **Suspends.**
    pub fn wait(&self, wait: &Wait) -> PhpResult<Woken> {
        self.park(wait).map_err(|abort| abort.into_thrown(self))
    }

    /// Whether this strand has kept the others waiting for a whole time slice.
    pub fn has_used_its_slice(&self) -> bool {
        let now = Instant::now();
        let since = self.strand.busy_since.get().unwrap_or(now);
        self.strand.busy_since.set(Some(since));
        Duration::from_nanos(now.0 - since.0) >= TIME_SLICE
    }

    /// Counts a call that might have waited, and says whether it should let the others run first.
    #[inline]
    pub fn is_hogging(&self) -> bool {
        let calls = &self.strand.calls_without_wait;
        calls.set(calls.get().saturating_add(1));
        calls.get() > CALLS_PER_SLICE && self.has_used_its_slice()
    }
}

impl Scheduler {
    // These two are kept out of `park`, whose frame every parked task pays for.
    #[inline(never)]
    fn register(&self, strand: &Rc<Strand>, wait: &Wait) -> io::Result<Option<TimerKey>> {
        let tenant = strand.tenant.borrow().clone();
        tenant.inspect(Tenant::let_go);

        self.descriptor_waits.update(|count| count + wait.descriptors.len());
        let mut reactor = self.reactor.borrow_mut();
        for wanted in wait.descriptors.iter().filter(|wanted| wanted.fd >= 0) {
            match reactor.watch(wanted.fd, wanted.events as u16 as u32, wait.lasting, Target::Strand(strand.clone())) {
                // What epoll cannot watch, a regular file, never changes its readiness.
                Err(error) if error.raw_os_error() != Some(libc::EPERM) => return Err(error),
                _ => strand.footprint.borrow_mut().waiters = reactor.waiters_address(wanted.fd),
            }
        }
        Ok(wait.deadline.map(|at| reactor.timers.add(at, Target::Strand(strand.clone()))))
    }

    #[inline(never)]
    fn unregister(&self, strand: &Rc<Strand>, wait: &Wait, timer: Option<TimerKey>) {
        self.descriptor_waits.update(|count| count.saturating_sub(wait.descriptors.len()));
        let mut reactor = self.reactor.borrow_mut();
        for wanted in wait.descriptors.iter().filter(|wanted| wanted.fd >= 0) {
            reactor.unwatch(wanted.fd, &Target::Strand(strand.clone()));
        }
        timer.map(|timer| reactor.timers.remove(timer));
    }

    #[inline]
    pub(super) fn wake(&self, strand: &Rc<Strand>, why: Woken) {
        if strand.state.get() == State::Parked {
            strand.state.set(State::Ready);
            strand.woken.set(why);
            self.enqueue(Job::Resume(strand.clone()));
        }
    }

    /// Ends the wait of `strand`, if it is in one.
    pub fn notify(&self, strand: &Rc<Strand>) {
        self.wake(strand, Woken::Notified);
    }
}
