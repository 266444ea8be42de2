//! Tasks, the run queue, and the one way to wait.
//!
//! Nothing here holds a `RefCell` borrow while it calls PHP, drops a PHP value or switches fibers.

mod host;
mod inherit;
mod keys;
mod node;
mod park;
mod report;
mod roster;
mod run;
mod strand;
mod teardown;
mod worker;

pub use host::is_revolt_fiber;
pub use node::{Node, Reason};
pub use park::{Abort, Signals, Wait, Woken};
pub use strand::{Here, Strand};
pub use worker::{Supervisor, Task};

use crate::engine::fiber::Context;
use crate::engine::{self, Thrown, Value};
use crate::reactor::{Event, Instant, Reactor, TimerKey};
use roster::Roster;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::{io, ptr};

/// Something that the reactor's events are for.
pub trait Listener {
    fn hear(self: Rc<Self>, event: Event);
}

#[derive(Clone)]
enum Target {
    Strand(Rc<Strand>),
    Other(Rc<dyn Listener>),
}

impl PartialEq for Target {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Strand(one), Self::Strand(other)) => Rc::ptr_eq(one, other),
            (Self::Other(one), Self::Other(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }
}

enum Job {
    /// Of the first of the unstarted tasks.
    Start,
    Resume(Rc<Strand>),
}

/// One request's scheduler.
#[derive(Default)]
pub struct Scheduler {
    reactor: RefCell<Reactor<Target>>,
    events: Cell<Vec<(Target, Event)>>,
    queue: RefCell<VecDeque<Job>>,
    /// One for each [`Job::Start`]. They are kept apart so that a job is small.
    unstarted: RefCell<VecDeque<Task>>,
    /// How many more jobs may run before the reactor gets a turn.
    budget: Cell<usize>,
    /// Where the loop is, while a worker that it switched to is running.
    dispatcher: Cell<Option<Context>>,
    /// The parent of all outermost scopes, and the home of queued callbacks. It is no scope itself.
    top: Rc<Node>,
    /// The waiting strands that are not tasks.
    guests: Roster<Strand>,
    keyed: RefCell<BTreeMap<(usize, u64), Rc<Strand>>>,
    idle: RefCell<Vec<Rc<Strand>>>,
    /// Workers whose fiber has ended or been abandoned, and must be released from outside it.
    retired: RefCell<Vec<Rc<Strand>>>,
    abandoned: RefCell<Vec<Rc<Strand>>>,
    /// In a forked child: the task that forked, and the strands around it that wait for it to end.
    frozen: RefCell<Option<(u64, Vec<Rc<Strand>>)>>,
    /// What a queued callback threw, for whoever turns the loop.
    uncaught: Cell<Option<Thrown>>,
    host: host::Host,
    serial: Cell<u64>,
    /// How many descriptors strands are waiting on.
    descriptor_waits: Cell<usize>,
    has_signalled_strands: Cell<bool>,
    bailout_seen: Cell<bool>,
    shutting_down: Cell<bool>,
}

thread_local! {
    static CURRENT: Cell<*const Scheduler> = const { Cell::new(ptr::null()) };
}

/// This request's scheduler, if it has needed one. Always `None` on a thread that is not PHP's.
#[inline]
pub fn existing() -> Option<&'static Scheduler> {
    // SAFETY: it is freed only by `release`, when no code of the request can run any more.
    unsafe { CURRENT.get().as_ref() }
}

/// This request's scheduler.
#[inline]
pub fn get() -> &'static Scheduler {
    existing().unwrap_or_else(create)
}

#[cold]
fn create() -> &'static Scheduler {
    crate::engage();
    let scheduler = Box::leak(Box::<Scheduler>::default());
    scheduler.bailout_seen.set(engine::is_after_fatal_error());
    CURRENT.set(scheduler);
    scheduler
}

/// Frees the scheduler.
///
/// # Safety
/// The request must be over.
pub unsafe fn release() {
    if let Some(scheduler) = existing() {
        CURRENT.set(ptr::null());
        // SAFETY: it came from `create`, and nothing will use it again.
        drop(unsafe { Box::from_raw(ptr::from_ref(scheduler).cast_mut()) });
    }
}

impl Scheduler {
    #[inline]
    pub fn next_serial(&self) -> u64 {
        self.serial.set(self.serial.get() + 1);
        self.serial.get()
    }

    #[inline]
    fn enqueue(&self, job: Job) {
        self.queue.borrow_mut().push_back(job);
        self.alert_host();
    }

    pub fn has_queued_jobs(&self) -> bool {
        !self.queue.borrow().is_empty()
    }

    pub fn add_timer(&self, at: Instant, listener: Rc<dyn Listener>) -> TimerKey {
        let key = self.reactor.borrow_mut().timers.add(at, Target::Other(listener));
        self.alert_host();
        key
    }

    pub fn remove_timer(&self, key: TimerKey) {
        let _dropped_after_the_borrow = self.reactor.borrow_mut().timers.remove(key);
        self.alert_host();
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

    /// Must be called before `fd` is closed. Wakes whoever waits on it.
    pub fn closing(&self, fd: RawFd) {
        // The child of a `proc_open()` gets here too, and must run nothing on the way to its exec.
        let is_ours = !self.reactor.borrow().is_inherited();
        let waiters = self.reactor.borrow_mut().forget(fd);
        for waiter in waiters.into_iter().filter(|_| is_ours) {
            self.deliver(waiter, Event::Closed);
        }
    }

    #[inline]
    fn deliver(&self, target: Target, event: Event) {
        match (target, event) {
            (Target::Other(listener), _) => listener.hear(event),
            (Target::Strand(strand), Event::Ready(events)) => self.wake(&strand, Woken::Ready(events)),
            (Target::Strand(strand), Event::Due) => self.wake(&strand, Woken::TimedOut),
            (Target::Strand(strand), Event::Closed) => {
                self.wake(&strand, Woken::Closed);
                // This overrides an earlier wake-up: by the time it runs, the number may be reused.
                strand.woken.set(Woken::Closed);
            }
        }
    }

    /// Runs a closure as a task of its own, outside any scope.
    pub fn queue_callback(&self, callback: Value) {
        let supervisor = Rc::new(worker::Callbacks(self.top.clone()));
        let mut task = Task::new(supervisor, callback, None, Value::null());
        // Whoever happens to trigger a callback must not draw it into their own web request.
        (task.inherited.place, task.inherited.tenant) = Default::default();
        self.spawn(task);
    }
}
