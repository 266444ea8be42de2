//! Strands, the things that wait, and finding the one that is running.

use super::host::{is_revolt_fiber, phasync_coroutine};
use super::roster::Seated;
use super::worker::Assignment;
use super::{Node, Scheduler, Signals, Woken, existing, get};
use crate::cache::Footprint;
use crate::engine::fiber::{Context, Fiber, OwnedFiber, Slot};
use crate::engine::{Frame, Thrown, Value};
use crate::hooks::{LastTurn, Tenant};
use crate::reactor::Instant;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;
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

/// One line of execution, with all the Fibers and generators that it runs inside itself. It is a
/// task on one of our fibers, or a guest: code that opened a scope, or waits, on a fiber of its own.
#[derive(Default)]
pub struct Strand {
    pub(super) fiber: Option<OwnedFiber>,
    pub(super) assignment: RefCell<Option<Assignment>>,
    pub(super) serial: Cell<u64>,
    pub(super) seat: Cell<usize>,
    /// The innermost scope that this strand's own fiber is in.
    pub(super) scope: RefCell<Option<Rc<Node>>>,
    pub(super) state: Cell<State>,
    /// Set until a wait has returned, which under another event loop is well after its state is `Running`.
    pub(super) is_waiting: Cell<bool>,
    pub(super) woken: Cell<Woken>,
    /// To be thrown from the current wait.
    pub(super) injected: Cell<Option<Thrown>>,
    /// The scope whose cancellation ends the current wait.
    pub(super) obeys: Cell<*const Node>,
    pub(super) signals: Cell<Signals>,
    /// Whether a signal was handled during the current wait, while another strand was running.
    pub(super) is_signalled: Cell<bool>,
    pub(super) is_joining: Cell<bool>,
    pub(super) frame: Cell<Frame>,
    /// What resumes a guest that is waiting in another event loop.
    pub(super) suspension: Cell<Value>,
    /// Being unwound by an exit: every wait fails at once.
    pub(super) is_dying: Cell<bool>,
    pub(super) calls_without_wait: Cell<u32>,
    pub(super) busy_since: Cell<Option<Instant>>,
    /// The cancellation that was last thrown here.
    pub(super) last_cancellation: Cell<u64>,
    /// The connections that it holds between calls, once it has used any.
    pub tenant: RefCell<Option<Rc<Tenant>>>,
    pub last_turn: LastTurn,
    pub footprint: RefCell<Footprint>,
    pub(super) stand_in: OnceCell<Rc<Strand>>,
}

impl Seated for Strand {
    #[inline]
    fn seat(&self) -> &Cell<usize> {
        &self.seat
    }

    fn serial(&self) -> u64 {
        self.serial.get()
    }
}

impl Strand {
    /// Unique to the task, where the `Strand` itself goes on to run others.
    #[inline]
    pub fn id(&self) -> u64 {
        self.serial.get()
    }

    /// Whether it is in the middle of a wait. What then runs on it is a signal handler or a destructor.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.is_waiting.get()
    }

    /// Who such code is when it takes turns, so that it stays out of what the waiting call holds.
    #[cold]
    pub fn stand_in(&self) -> Rc<Self> {
        self.stand_in.get_or_init(Rc::default).clone()
    }

    pub fn is_abandoned(&self) -> bool {
        self.state.get() == State::Abandoned
    }

    #[inline]
    pub(super) fn of(context: Context) -> Option<Rc<Self>> {
        let strand = context.get::<Self>(Slot::Strand);
        // SAFETY: the slot holds a pointer from `Rc::as_ptr` only while that `Rc` is kept alive.
        (!strand.is_null()).then(|| unsafe {
            Rc::increment_strong_count(strand);
            Rc::from_raw(strand)
        })
    }

    fn guest() -> Rc<Self> {
        Rc::new(Self { serial: get().next_serial().into(), ..Self::default() })
    }
}

/// Whose fiber stops when the running code waits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carrier {
    Task(Fiber),
    /// That of the code that opened the scope (`None` is the main one). It turns the loop itself,
    /// or, once Revolt is loaded, suspends to Revolt.
    Opener(Option<Fiber>),
    Revolt(Fiber),
    Phasync(Fiber),
}

/// The running code, as a waiter.
#[derive(Clone)]
pub struct Here {
    pub strand: Rc<Strand>,
    pub scope: Option<Rc<Node>>,
    pub(super) carrier: Carrier,
}

impl Here {
    /// `None` unless the running code is in a scope, a task, or a coroutine of another event loop.
    #[inline(always)]
    pub fn find() -> Option<Self> {
        let context = Context::current();
        if let Some(scheduler) = existing() {
            scheduler.recover();
            if let Some(strand) = Strand::of(context)
                && let Some(fiber) = &strand.fiber
            {
                let (carrier, scope) = (Carrier::Task(fiber.fiber()), strand.scope.borrow().clone());
                return Some(Self { strand, scope, carrier });
            }
        }
        Self::search()
    }

    /// Looks through the Fibers that libraries run inside a task or a scope's body.
    fn search() -> Option<Self> {
        let coroutine = Context::current().fiber().and_then(|_| phasync_coroutine());
        let (mut opener, mut scope) = (None::<(Rc<Strand>, Context)>, None);
        for context in Context::chain() {
            if let Some(strand) = Strand::of(context) {
                scope = scope.or_else(|| strand.scope.borrow().clone());
                if let Some(fiber) = &strand.fiber {
                    let carrier = Carrier::Task(fiber.fiber());
                    return Some(Self { strand, scope, carrier });
                }
                opener = opener.or(Some((strand, context)));
            }
            let carrier = match context.fiber() {
                Some(fiber) if fiber.is(coroutine.as_ref().unwrap_or(&Value::null())) => Carrier::Phasync(fiber),
                Some(fiber) if is_revolt_fiber(fiber) => Carrier::Revolt(fiber),
                _ => continue,
            };
            let strand = opener.map_or_else(Strand::guest, |(strand, _)| strand);
            return Some(Self { strand, scope, carrier });
        }
        opener.map(|(strand, context)| Self { strand, scope, carrier: Carrier::Opener(context.fiber()) })
    }

    /// As [`Self::find`], for code that has asked to wait wherever it is.
    pub fn anywhere() -> Self {
        Self::find().unwrap_or_else(|| Self {
            strand: Strand::guest(),
            scope: None,
            carrier: Carrier::Opener(Context::current().fiber()),
        })
    }

    /// The frame at which this strand's own stack ends.
    #[inline]
    pub fn bottom(&self) -> Frame {
        self.fiber().map_or(Frame::default(), Fiber::bottom)
    }

    #[inline]
    pub(super) fn fiber(&self) -> Option<Fiber> {
        match self.carrier {
            Carrier::Task(fiber) | Carrier::Revolt(fiber) | Carrier::Phasync(fiber) => Some(fiber),
            Carrier::Opener(fiber) => fiber,
        }
    }

    pub fn is_task(&self) -> bool {
        matches!(self.carrier, Carrier::Task(_))
    }

    /// Whether this is a task that has opened no scope inside the one that it was spawned in.
    pub fn is_in_own_scope(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| self.strand.belongs_to(scope))
    }

    /// Whether the scope is cancelled and this task has not been told yet.
    pub fn has_unheard_cancellation(&self) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope.cancellation_serial() != Some(self.strand.last_cancellation.get()))
    }
}

impl Scheduler {
    /// Runs `body` with `scope` as the innermost scope of the current fiber.
    pub fn within<T>(&self, scope: &Rc<Node>, body: impl FnOnce(&Here) -> T) -> T {
        let context = Context::current();
        let existing = Strand::of(context);
        let own = existing.clone().unwrap_or_else(Strand::guest);
        context.set(Slot::Strand, Rc::as_ptr(&own));
        let outer = own.scope.replace(Some(scope.clone()));
        let here = Here::anywhere();
        scope.opener.replace(Some(here.strand.clone()));
        let heard = here.strand.last_cancellation.get();
        let result = body(&here);
        // Only a cancellation that reaches the outer scope too still counts as heard out there.
        if outer.as_ref().and_then(|outer| outer.cancellation_serial()) != Some(here.strand.last_cancellation.get()) {
            here.strand.last_cancellation.set(heard);
        }
        scope.opener.take();
        own.scope.replace(outer);
        if existing.is_none() {
            context.set(Slot::Strand, ptr::null::<Strand>());
        }
        result
    }
}
