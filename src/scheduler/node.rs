//! The tree of scopes, as far as waiting is concerned: who is in one, and whether it is cancelled.

use super::roster::{Roster, Seated};
use super::{Listener, Strand, Supervisor, Woken, get};
use crate::engine::{Class, Frame, PhpResult, Thrown, Value};
use crate::library;
use crate::reactor::{Event, Instant, TimerKey};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;
use std::rc::Rc;

#[derive(Clone)]
pub enum Reason {
    /// A task or the body failed, or the outcome is already decided.
    Ended,
    Deadline,
    /// With the exception that the caller's `Cancellation` gave, and its chain at that time.
    Requested(Rc<[Thrown]>),
}

impl Reason {
    /// Each waiter gets an exception of its own where we can give one: PHP writes to an exception
    /// that is thrown inside a `finally` block.
    pub fn exception(&self) -> Thrown {
        let cancelled = |previous| library::cancelled_exception()?.construct(&[previous]);
        let made = match self {
            Self::Requested(chain) => return chain[0].clone(),
            Self::Ended => cancelled(Value::null()),
            Self::Deadline => {
                library::timeout_exception().and_then(|class: Class| class.construct(&[])).and_then(cancelled)
            }
        };
        made.map_or_else(
            |thrown| thrown,
            |value| Thrown::from_value(value).unwrap_or_else(|| Thrown::error("Cancelled")),
        )
    }
}

#[derive(Default)]
pub struct Node {
    parent: Option<Rc<Node>>,
    /// Whether the parent's cancellation and deadline stop here.
    is_shield: bool,
    serial: u64,
    seat: Cell<usize>,
    /// The call that opened the scope.
    pub frame: Frame,
    /// The earliest of its own deadline and those it inherits.
    deadline: Option<Instant>,
    timer: Cell<Option<TimerKey>>,
    /// The caller's `Cancellation`, and whether there is one here or further up.
    source: Value,
    has_source: bool,
    /// The reason, and a serial shared by all scopes that were cancelled together.
    cancelled: OnceCell<(Reason, u64)>,
    /// What `Scope::cancellation()` has handed out.
    token: OnceCell<Value>,
    pub(super) children: Roster<Node>,
    pub(super) started: Roster<Strand>,
    /// Started and queued.
    pub(super) live: Cell<usize>,
    pub(super) opener: RefCell<Option<Rc<Strand>>>,
    /// Whether the opener is able to wait for tasks.
    pub can_join: Cell<bool>,
    /// Who takes the tasks that are spawned here, while the scope is open.
    pub supervisor: RefCell<Option<Rc<dyn Supervisor>>>,
}

impl Seated for Node {
    fn seat(&self) -> &Cell<usize> {
        &self.seat
    }

    fn serial(&self) -> u64 {
        self.serial
    }
}

impl Listener for Node {
    fn hear(self: Rc<Self>, _: Event) {
        self.cancel(Reason::Deadline);
    }
}

impl Node {
    /// Opens a scope under `parent`. `source` is null or a `Cancellation`.
    pub fn open(parent: Option<&Rc<Self>>, is_shield: bool, deadline: Option<Instant>, source: Value) -> Rc<Self> {
        let scheduler = get();
        let parent = parent.unwrap_or(&scheduler.top);
        let inherited = Some(parent).filter(|_| !is_shield);
        let node = Rc::new(Self {
            parent: Some(parent.clone()),
            is_shield,
            serial: scheduler.next_serial(),
            frame: Frame::current(),
            deadline: deadline.into_iter().chain(inherited.and_then(|parent| parent.deadline)).min(),
            has_source: !source.is_null() || inherited.is_some_and(|parent| parent.has_source),
            source,
            cancelled: inherited.map(|parent| parent.cancelled.clone()).unwrap_or_default(),
            ..Self::default()
        });
        parent.children.add(&node);
        node.timer.set(deadline.map(|at| scheduler.add_timer(at, node.clone())));
        node
    }

    pub fn close(self: &Rc<Self>) {
        self.timer.take().inspect(|&timer| get().remove_timer(timer));
        self.parent.as_ref().inspect(|parent| parent.children.remove(self));
        self.supervisor.take();
    }

    pub fn id(&self) -> u64 {
        self.serial
    }

    /// Wakes the code that opened the scope, if it is waiting.
    pub fn notify_opener(&self) {
        let opener = self.opener.borrow().clone();
        opener.inspect(|opener| get().notify(opener));
    }

    /// The enclosing scope, if there is one.
    pub fn parent(&self) -> Option<&Rc<Self>> {
        self.parent.as_ref().filter(|parent| parent.parent.is_some())
    }

    #[inline]
    pub fn live_tasks(&self) -> usize {
        self.live.get()
    }

    #[inline]
    pub fn reason(&self) -> Option<&Reason> {
        self.cancelled.get().map(|(reason, _)| reason)
    }

    pub(super) fn cancellation_serial(&self) -> Option<u64> {
        self.cancelled.get().map(|(_, serial)| *serial)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Cancels this scope and those inside it, and wakes their waiters.
    pub fn cancel(self: &Rc<Self>, reason: Reason) {
        let scheduler = get();
        let cancellation = (reason, scheduler.next_serial());
        let mut pending = vec![self.clone()];
        while let Some(node) = pending.pop() {
            if node.cancelled.set(cancellation.clone()).is_err() {
                continue;
            }
            for strand in node.started.list().into_iter().chain(node.opener.borrow().clone()).collect::<Vec<_>>() {
                if ptr::eq(strand.obeys.get(), &*node) {
                    scheduler.wake(&strand, Woken::Cancelled);
                }
            }
            if let Some(token) = node.token.get() {
                scheduler.keep_uncaught(token.call_method("cancel", &[cancellation.0.exception().value().clone()]));
            }
            pending.extend(node.children.list().into_iter().rev().filter(|child| !child.is_shield));
        }
    }

    /// Catches up with a passed deadline or a requested `Cancellation` that the loop has not had
    /// the chance to report.
    pub fn refresh(self: &Rc<Self>) -> PhpResult {
        if self.reason().is_some() {
            return Ok(());
        }
        let now = self.deadline.map(|_| Instant::now());
        let inherited = std::iter::successors(Some(self), |node| node.parent().filter(|_| !node.is_shield));
        if let Some(expired) =
            inherited.clone().take_while(|node| node.deadline.is_some() && node.deadline <= now).last()
        {
            expired.cancel(Reason::Deadline);
        }
        for node in inherited.take_while(|node| node.has_source).filter(|node| !node.source.is_null()) {
            if node.source.call_method("isrequested", &[])?.is_true() {
                match node.source.call_method("throwifrequested", &[]) {
                    Err(thrown) if thrown.is_exit() => return Err(thrown),
                    Err(thrown) => node.cancel(Reason::Requested(thrown.chain().collect())),
                    Ok(_) => node.cancel(Reason::Ended),
                }
            }
        }
        Ok(())
    }

    /// A `Cancellation` that is requested when this scope is cancelled.
    pub fn token(self: &Rc<Self>) -> PhpResult<Value> {
        self.refresh()?;
        if self.token.get().is_none() {
            let deadline = self.deadline.map(|at| at.0 as i64);
            let token = library::token()?.construct(&[deadline.into()])?;
            if let Some(reason) = self.reason() {
                token.call_method("cancel", &[reason.exception().value().clone()])?;
            }
            _ = self.token.set(token);
        }
        Ok(self.token.get().cloned().unwrap_or_default())
    }

    /// This scope and all those inside it, outer ones first.
    pub(super) fn subtree(self: &Rc<Self>) -> Vec<Rc<Self>> {
        let (mut nodes, mut visited) = (vec![self.clone()], 0);
        while let Some(node) = nodes.get(visited) {
            nodes.extend(node.children.list());
            visited += 1;
        }
        nodes
    }
}
