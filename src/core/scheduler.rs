//! One request's scheduler, and its side of the reactor.

use super::run_queue::{Exclusion, Ready, RunQueue};
use super::task::State;
use super::{CancelScope, Component, EventLoop, Locals, Queue, Task, Woken, tell_components};
use crate::engine::fiber::StackId;
use crate::engine::lifetimes::Resettable;
use crate::engine::{self, Thrown};
use crate::resettable;
use crate::sys::{self, Event, Instant, Reactor, TimerKey};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Task(one), Self::Task(other)) => Rc::ptr_eq(one, other),
            (Self::Other(one), Self::Other(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }
}

/// How many tasks [`Scheduler::wake_soon`] may put ahead of I/O and timers.
const EXTRA_JOBS: usize = 64;

/// Something that the running task keeps until it next waits, spawns or ends.
pub trait UntilNextWait {
    fn let_go(self: Rc<Self>);
}

resettable! {
    /// How things stand with other event loops.
    pub(super) struct EventLoops {
        /// The class table's generation when they were last asked.
        pub asked_at: Cell<u32>,
        pub in_charge: Cell<Option<&'static dyn EventLoop>>,
        /// A loop that is not in charge, and how many of its coroutines are waiting.
        pub other: Cell<Option<(&'static dyn EventLoop, usize)>>,
        /// Whether a tick is under way or has been asked for.
        pub is_alerted: Cell<bool>,
    }
}

resettable! {
    pub struct Scheduler {
        pub(super) reactor: RefCell<Reactor<Target>>,
        pub(super) events: Cell<Vec<(Target, Event)>>,
        pub(super) queue: RefCell<RunQueue>,
        /// Innermost last.
        pub(super) exclusions: RefCell<Vec<Exclusion>>,
        /// The ids of the exclusive scopes whose exclusion has lapsed.
        pub(super) lapsed: RefCell<FxHashSet<u64>>,
        /// How many more jobs may run before the reactor gets a turn.
        pub(super) budget: Cell<usize>,
        /// How many jobs [`Scheduler::wake_soon`] has added to the budget since that turn.
        pub(super) extra_jobs: Cell<usize>,
        /// Where the loop is, while a worker that it switched to is running.
        pub(super) dispatcher: Cell<Option<StackId>>,
        /// The parent of all outermost scopes, and the home of queued callbacks. It is no scope itself.
        pub(super) top: RefCell<Rc<CancelScope>>,
        /// The waiting tasks that are on a fiber which is not ours.
        pub(super) callers: RefCell<Queue<Rc<Task>>>,
        /// Those of the code outside any scope.
        pub(super) outside: Locals,
        pub(super) until_next_wait: RefCell<VecDeque<Rc<dyn UntilNextWait>>>,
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
        /// How many listeners wait for a signal, which can therefore still end a wait.
        pub(super) signal_waits: Cell<usize>,
        pub(super) has_signalled_tasks: Cell<bool>,
        pub(super) bailout_seen: Cell<bool>,
        pub(super) shutting_down: Cell<bool>,
    }
}

crate::local!(static CURRENT: Cell<Option<&'static Scheduler>> = const { Cell::new(None) });
thread_local! {
    /// A scheduler is never freed, so that no reference to it can dangle. It serves its thread's next request.
    static SPARE: Cell<Option<&'static Scheduler>> = const { Cell::new(None) };
}

static ANY_EXISTS: AtomicBool = AtomicBool::new(false);

/// False until a request of this process has needed a scheduler. It is cheaper than [`existing`].
pub fn any_exists() -> bool {
    ANY_EXISTS.load(Relaxed)
}

/// This request's scheduler, if it has needed one. Always `None` on a thread that is not PHP's.
pub fn existing() -> Option<&'static Scheduler> {
    CURRENT.get()
}

/// This request's scheduler.
pub fn get() -> &'static Scheduler {
    existing().unwrap_or_else(create)
}

#[cold]
fn create() -> &'static Scheduler {
    tell_components(Component::engage);
    let scheduler = SPARE.take().unwrap_or_else(|| Box::leak(Box::default()));
    scheduler.bailout_seen.set(engine::is_after_fatal_error());
    scheduler.forks.set(sys::fork_count());
    CURRENT.set(Some(scheduler));
    ANY_EXISTS.store(true, Relaxed);
    scheduler
}

/// For when the request's code and objects are gone.
pub(super) fn retire() {
    if let Some(scheduler) = CURRENT.take() {
        scheduler.reset();
        SPARE.set(Some(scheduler));
    }
}

impl Task {
    pub(super) fn caller() -> Rc<Self> {
        let scheduler = get();
        Rc::new(Self {
            id: scheduler.next_serial().into(),
            abandonments: scheduler.abandonments.clone(),
            ..Self::default()
        })
    }

    /// Whether a fatal error or a fork has left it behind. All that it held is then free.
    pub fn is_gone(&self) -> bool {
        existing().is_none_or(|scheduler| scheduler.abandonments.get() != self.abandonments.get())
    }
}

impl Scheduler {
    pub(super) fn top(&self) -> Rc<CancelScope> {
        self.top.borrow().clone()
    }

    pub fn keep_until_next_wait(&self, kept: Rc<dyn UntilNextWait>) {
        self.until_next_wait.borrow_mut().push_back(kept);
    }

    /// Only one task runs at a time, so all that is kept is that of the task that ran last.
    pub fn let_go(&self) {
        let next = || self.until_next_wait.borrow_mut().pop_front();
        std::iter::from_fn(next).for_each(UntilNextWait::let_go);
    }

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
    pub fn notify(&self, task: &Rc<Task>) {
        self.wake(task, Woken::Notified);
    }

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
        self.descriptor_waits.get() + self.signal_waits.get() > 0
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
        let is_ours = !self.is_inherited();
        let waiters = self.reactor.borrow_mut().forget(fd);
        for waiter in waiters.into_iter().filter(|_| is_ours) {
            self.deliver(waiter, Event::Closed);
        }
    }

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
