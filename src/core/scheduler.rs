//! One request's scheduler, and its side of the reactor.

use super::event_loops::EventLoops;
use super::exclusion::Exclusion;
use super::lifecycle::layers;
use super::run_queue::{Ready, RunQueue};
use super::signals::{self, CaughtSignals};
use super::{CancelScope, Component, Locals, Queue, Task, UntilNextWait, Woken, classes};
use crate::engine::fiber::StackId;
use crate::engine::{self, Thrown, late};
use crate::sys::{self, Batch, Event, Instant, Reactor, TimerKey, Trial};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, ptr};

/// Something that the reactor's events are for.
pub trait Listener {
    fn hear(self: Rc<Self>, event: Event);
}

#[derive(Clone)]
pub(super) enum Target {
    Task(Rc<Task>),
    Other(Rc<dyn Listener>),
}

impl PartialEq for Target {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Task(one), Self::Task(other)) => Rc::ptr_eq(one, other),
            (Self::Other(one), Self::Other(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Scheduler {
    pub(super) reactor: RefCell<Reactor<Target>>,
    pub(super) events: Cell<Vec<(Target, Event)>>,
    pub(super) batch: RefCell<Batch>,
    pub(super) batch_trial: RefCell<Trial>,
    pub(super) queue: RefCell<RunQueue>,
    /// Innermost last.
    pub(super) exclusions: RefCell<Vec<Exclusion>>,
    /// The ids of the exclusive scopes whose exclusion has lapsed.
    pub(super) lapsed: RefCell<FxHashSet<u64>>,
    /// How many more jobs may run before the reactor gets a turn.
    pub(super) budget: Cell<usize>,
    /// How many jobs [`Scheduler::wake_soon`] has added to the budget since that turn.
    pub(super) extra_jobs: Cell<usize>,
    /// How many workers there have been.
    pub(super) hired: Cell<usize>,
    /// Where the loop is, while a worker that it switched to is running.
    pub(super) dispatcher: Cell<Option<StackId>>,
    /// Set only during a switch straight from one wait to another, which leaves no global in use.
    pub(super) is_clean_switch: Cell<bool>,
    /// The parent of all outermost scopes, and the home of queued callbacks. It is no scope itself.
    pub(super) top: Rc<CancelScope>,
    /// The waiting tasks that are on a fiber which is not ours.
    pub(super) callers: RefCell<Queue<Rc<Task>>>,
    /// Those of the code outside any scope.
    pub(super) outside: Locals,
    pub(super) keyed: RefCell<FxHashMap<usize, Queue<Rc<Task>>>>,
    pub(super) until_next_wait: RefCell<Vec<Rc<dyn UntilNextWait>>>,
    pub(super) idle: RefCell<Vec<Rc<Task>>>,
    /// Workers whose fiber has ended or been abandoned, and must be released from outside it.
    pub(super) retired: RefCell<Vec<Rc<Task>>>,
    pub(super) abandoned: RefCell<Vec<Rc<Task>>>,
    /// How often tasks have been given up on. A task that noted another number is one of those.
    pub(super) abandonments: Cell<u32>,
    pub(super) forks: Cell<u32>,
    /// In a forked child: the task that forked, and the tasks around it that wait for it to end.
    pub(super) frozen: RefCell<Option<(u64, Vec<Rc<Task>>)>>,
    /// What a queued callback threw, for whoever turns the loop.
    pub(super) uncaught: RefCell<Option<Thrown>>,
    pub(super) event_loops: EventLoops,
    serial: Cell<u64>,
    /// How many descriptors tasks are waiting on.
    pub(super) descriptor_waits: Cell<usize>,
    /// How often the loop itself has failed, as opposed to a callback in it.
    pub loop_failures: Cell<u32>,
    /// When the loop last finished waiting. It is kept up to date once somebody has set it.
    pub turned_at: Cell<Option<Instant>>,
    /// When the reactor last reported a descriptor. It is kept up to date once somebody has set it.
    pub heard_at: Cell<Option<Instant>>,
    /// Whether tasks may park under `__get`, in code that is not atomic.
    pub parks_in_magic: Cell<bool>,
    /// How many open scopes have a grace.
    pub(super) graces: Cell<usize>,
    pub(super) next_tick: Cell<Option<Instant>>,
    /// Whether a scope has expired, which may have tasks that PHP code has suspended.
    pub(super) look_for_suspended: Cell<bool>,
    pub(super) signals: CaughtSignals,
    pub(super) has_signalled_tasks: Cell<bool>,
    pub(super) bailout_seen: Cell<bool>,
    pub(super) shutting_down: Cell<bool>,
}

crate::local!(static CURRENT: Cell<*const Scheduler> = const { Cell::new(ptr::null()) });

static ANY_EXISTS: AtomicBool = AtomicBool::new(false);

/// False until a request of this process has needed a scheduler. It is cheaper than [`existing`].
#[inline]
pub fn any_exists() -> bool {
    ANY_EXISTS.load(Relaxed)
}

/// This request's scheduler, if it has needed one. Always `None` on a thread that is not PHP's.
#[inline(always)]
pub fn existing() -> Option<&'static Scheduler> {
    // SAFETY: it is freed only after the request, when no code that could hold it runs any more.
    unsafe { CURRENT.get().as_ref() }
}

/// This request's scheduler.
#[inline(always)]
pub fn get() -> &'static Scheduler {
    existing().unwrap_or_else(create)
}

#[cold]
fn create() -> &'static Scheduler {
    layers().components.iter().for_each(|component| component.engage());
    let scheduler = Box::leak(Box::<Scheduler>::default());
    scheduler.bailout_seen.set(engine::is_after_fatal_error());
    scheduler.forks.set(sys::fork_count());
    CURRENT.set(scheduler);
    ANY_EXISTS.store(true, Relaxed);
    scheduler
}

pub struct Core;

impl Component for Core {
    fn start_module(&self) {
        late::listen(classes::after_autoload);
        engine::ticker::listen(signals::dump_if_asked);
        engine::ticker::listen(|| _ = super::grace::check_running_code().map_err(Thrown::throw));
    }

    fn end_request(&self) {
        existing().inspect(|scheduler| scheduler.shut_down());
    }

    fn after_request(&self) {
        // Code that ran after `end_request`, such as a session handler, may have used tasks again.
        existing().inspect(|_| layers().components.iter().for_each(|component| component.abandon()));
        let scheduler = CURRENT.replace(ptr::null());
        // SAFETY: it came from `create`, and nothing will use it again.
        (!scheduler.is_null()).then(|| drop(unsafe { Box::from_raw(scheduler.cast_mut()) }));
        engine::lifetimes::reset_request_locals();
    }
}

impl Scheduler {
    #[inline]
    pub fn next_serial(&self) -> u64 {
        self.serial.set(self.serial.get() + 1);
        self.serial.get()
    }

    /// A job is large, and is only put together where it is needed whole.
    #[inline(always)]
    pub(super) fn enqueue(&self, ready: impl FnOnce() -> Ready) {
        if self.is_excluding() {
            self.enqueue_under_exclusions(ready())
        } else {
            self.queue.borrow_mut().push(ready())
        }
        self.alert_event_loop();
    }

    pub fn has_queued_jobs(&self) -> bool {
        !self.queue.borrow().jobs.is_empty()
    }

    /// Whether a descriptor or a signal can end a wait.
    pub(super) fn expects_input(&self) -> bool {
        self.descriptor_waits.get() + self.signals.awaited.get() > 0
    }

    pub fn add_timer(&self, at: Instant, listener: Rc<dyn Listener>) -> TimerKey {
        let key = self.reactor.borrow_mut().timers.add(at, Target::Other(listener));
        self.alert_event_loop();
        key
    }

    pub fn remove_timer(&self, key: TimerKey) {
        let _dropped_after_the_borrow = self.reactor.borrow_mut().timers.remove(key);
        self.alert_event_loop();
    }

    /// Tells `listener` at each turn while `fd`, which PHP will close, has one of `events`.
    pub fn watch(&self, fd: RawFd, events: u32, listener: Rc<dyn Listener>) -> io::Result<()> {
        self.reactor.borrow_mut().watch(fd, events, true, Target::Other(listener))
    }

    pub fn unwatch(&self, fd: RawFd, listener: Rc<dyn Listener>) {
        let target = Target::Other(listener);
        self.reactor.borrow_mut().unwatch(fd, &target);
    }

    /// The descriptor that is readable while the reactor has I/O to report.
    pub fn descriptor(&self) -> io::Result<RawFd> {
        self.reactor.borrow_mut().open()
    }

    pub fn is_reactor(&self, fd: RawFd) -> bool {
        self.reactor.borrow().descriptor() == Some(fd)
    }

    /// See [`Reactor::is_busy`].
    #[inline]
    pub fn is_busy(&self, fd: RawFd) -> bool {
        self.reactor.borrow_mut().is_busy(fd)
    }

    pub fn found_ready(&self, fd: RawFd) {
        self.reactor.borrow_mut().found_ready(fd);
    }

    /// Whether this is the child of a `proc_open()`, which closes descriptors on the way to its exec
    /// and must run nothing.
    pub fn is_inherited(&self) -> bool {
        self.forks.get() != sys::fork_count()
    }

    /// Must be called before `fd` is closed. Wakes whoever waits on it.
    pub fn closing(&self, fd: RawFd) {
        self.release_messages();
        let is_ours = !self.is_inherited();
        let waiters = self.reactor.borrow_mut().forget(fd);
        for waiter in waiters.into_iter().filter(|_| is_ours) {
            self.deliver(waiter, Event::Closed);
        }
    }

    #[inline(always)]
    pub(super) fn deliver(&self, target: Target, event: Event) {
        match (target, event) {
            (Target::Other(listener), _) => listener.hear(event),
            (Target::Task(task), Event::Ready(events)) => self.wake(&task, Woken::Ready(events)),
            (Target::Task(task), Event::Due) => self.wake(&task, Woken::TimedOut),
            (Target::Task(task), Event::Closed) => {
                self.wake(&task, Woken::Closed);
                // This overrides an earlier wake-up: by the time it runs, the number may be reused.
                task.woken.set(Woken::Closed);
            }
        }
    }
}
