//! One connection: its lock, and the claims that reserve it.

mod guard;

pub use guard::ConnectionGuard;

use super::channels::Channels;
use super::declared::Declared;
use super::driver::{Driver, HalfChanged, Locks};
use super::exchanges::Step;
use super::status::{self, Users};
use super::usage::Usage;
use crate::core::{self, Blocker, Current, Lock, Task, UntilNextWait};
use crate::engine::Value;
use crate::engine::drivers::State;
use crate::engine::drivers::objects::intercept_next_release;
use crate::engine::request::is_executing;
use crate::hooks::{Caller, atomic};
use crate::request_local;
use crate::sys::descriptor;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;
use std::rc::{Rc, Weak};

request_local! {
    /// By [`Driver::address`], or for a plain socket by descriptor.
    static CONNECTIONS: RefCell<FxHashMap<usize, Weak<Connection>>> = FxHashMap::with_hasher(FxBuildHasher);
    /// Those that no task needs, but whose interruption must be remembered.
    static KEPT: RefCell<FxHashMap<usize, Rc<Connection>>>;
    /// Those that may have objects left to free.
    static WITH_DEFERRED: RefCell<FxHashMap<usize, Weak<Connection>>> = FxHashMap::with_hasher(FxBuildHasher);
}

const TRANSACTION: usize = 0;
const UNREAD: usize = 1;

/// A reservation of the lock, for the task that made it and for those that it spawns meanwhile.
struct Claim {
    id: u64,
    claimant: Weak<Usage>,
    /// Whether atomic code made it.
    is_atomic: Cell<bool>,
}

#[derive(Default)]
pub struct Connection {
    pub key: usize,
    is_forgotten: Cell<bool>,
    lock: Lock,
    /// How many of the holder's calls are inside.
    calls: Cell<u32>,
    /// The holder, while it is between two calls.
    lingering: RefCell<Option<Rc<Task>>>,
    /// Whether the holder is a call outside any scope.
    has_outsider: Cell<bool>,
    claims: [RefCell<Option<Claim>>; 2],
    /// Whether the grounds for each claim were there when we last looked.
    grounds: [Cell<bool>; 2],
    may_have_stale_claim: Cell<bool>,
    /// What its transaction may have locked.
    pub locks: Cell<Option<Locks>>,
    /// The socket in which the holder has asked and is waiting.
    pub waiting_on: Cell<Option<RawFd>>,
    /// Whether that is for the messages of a subscription.
    pub is_subscribed: Cell<bool>,
    pub channels: Channels,
    /// How many calls are waiting to close it.
    pub closers: Cell<u32>,
    pub half_changed: Cell<Option<HalfChanged>>,
    pub is_severed: Cell<bool>,
    /// How often it has been severed. The mark alone can be left from before it was connected again.
    pub hang_ups: Cell<u32>,
    pub declared: Cell<Declared>,
    pub step: Cell<Step>,
    /// Whether the write that began its transaction has yet to be answered.
    pub is_beginning: Cell<bool>,
    pub users: Users,
    /// Objects that were dropped while freeing them would have been in the way.
    deferred: RefCell<Vec<(&'static dyn Driver, Value)>>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        _ = CONNECTIONS.try_with(|all| {
            let mut all = all.borrow_mut();
            all.get(&self.key).is_some_and(|entry| entry.strong_count() == 0).then(|| all.remove(&self.key));
        });
    }
}

#[inline]
pub fn are_none() -> bool {
    CONNECTIONS.with_borrow(FxHashMap::is_empty)
}

impl Connection {
    #[inline]
    pub fn find(key: usize) -> Option<Rc<Self>> {
        CONNECTIONS.with_borrow(|all| all.get(&key)?.upgrade())
    }

    #[inline]
    pub fn get(key: usize) -> Rc<Self> {
        Self::find(key).unwrap_or_else(|| Self::add(key))
    }

    #[cold]
    fn add(key: usize) -> Rc<Self> {
        let mut connection = Self::default();
        connection.key = key;
        let connection = Rc::new(connection);
        CONNECTIONS.with_borrow_mut(|all| all.insert(key, Rc::downgrade(&connection)));
        connection
    }

    /// A call that blocks only has to mind the connections that tasks are using.
    pub fn for_call(caller: &Caller, key: usize) -> Option<Rc<Self>> {
        if caller.cooperates { Some(Self::get(key)) } else { Self::find(key) }
    }

    /// False once it has been closed, even if its key has come to name another.
    pub fn is_known(&self) -> bool {
        !self.is_forgotten.get()
    }

    pub fn keep(self: &Rc<Self>, is_kept: bool) {
        // What is kept under the key of one that has been closed is its successor.
        if !self.is_known() {
            return;
        }
        let _dropped_after_the_borrow = KEPT
            .with_borrow_mut(|kept| if is_kept { kept.insert(self.key, self.clone()) } else { kept.remove(&self.key) });
    }

    /// Marks it as severed, and keeps it so that the next call finds the mark. Returns whether that is new.
    pub fn sever(self: &Rc<Self>) -> bool {
        self.hang_ups.update(|count| count.wrapping_add(1));
        let is_new = !self.is_severed.replace(true);
        is_new.then(|| self.keep(true));
        is_new
    }

    /// Undoes [`Self::sever`], and returns whether it was severed.
    pub fn take_severed(self: &Rc<Self>) -> bool {
        let was_severed = self.is_severed.take();
        was_severed.then(|| self.keep(false));
        was_severed
    }

    /// The connection has been closed, and its key may come to name another.
    #[cold]
    pub fn forget(self: &Rc<Self>) {
        if self.is_known() && !core::get().is_inherited() {
            self.keep(false);
            CONNECTIONS.with_borrow_mut(|all| all.remove(&self.key));
            self.is_forgotten.set(true);
            self.declared.take();
            self.observe(State::IDLE, None);
            self.free_deferred_if_idle();
        }
    }

    /// Runs `enter`, for a call that closes it. A subscription would never let that in, and so is
    /// shown a server that has hung up. **Suspends.**
    #[cold]
    pub fn ending_subscriptions<T>(&self, enter: impl FnOnce() -> T) -> T {
        self.closers.update(|closers| closers + 1);
        self.waiting_on.get().filter(|_| self.is_subscribed.get()).inspect(|&fd| descriptor::disconnect(fd));
        let entered = enter();
        self.closers.update(|closers| closers - 1);
        entered
    }

    pub fn is_entered(&self) -> bool {
        self.calls.get() > 0
    }

    /// Whether `task` holds it, and has no call waiting inside. A signal handler may run on it meanwhile.
    fn is_open_to(&self, task: &Rc<Task>) -> bool {
        self.lock.is_held_by(task) && !(task.is_waiting() && self.is_entered())
    }

    /// Whether `task` holds it between two calls.
    pub fn is_kept_by(&self, task: &Rc<Task>) -> bool {
        self.lingering.borrow().as_ref().is_some_and(|holder| Rc::ptr_eq(holder, task)) && !self.is_entered()
    }

    fn admits(&self, current: &Current) -> bool {
        self.lock.admits(&|id| Usage::existing(current).is_some_and(|usage| usage.shares(id)))
    }

    /// Whether the running code would have to wait for it.
    pub fn is_busy_for(&self, current: &Current) -> bool {
        if self.lock.is_free() {
            !self.admits(current)
        } else {
            !self.has_outsider.get() && !self.is_open_to(&current.task)
        }
    }

    /// Whether another task is in the middle of something on it, and has not merely been given the lock.
    pub fn is_in_use_for(&self, current: &Current) -> bool {
        if self.is_entered() || self.lingering.borrow().is_some() {
            self.is_busy_for(current)
        } else {
            !self.admits(current)
        }
    }

    /// Whether atomic code of another task has a transaction open on it.
    pub fn is_in_atomic_transaction_of_other(&self, current: &Current) -> bool {
        self.claims[TRANSACTION].borrow().as_ref().is_some_and(|claim| claim.is_atomic.get()) && !self.admits(current)
    }

    pub fn has_unread(&self) -> bool {
        self.grounds[UNREAD].get()
    }

    pub fn has_claim(&self, id: u64) -> bool {
        self.claims.iter().any(|claim| claim.borrow().as_ref().is_some_and(|claim| claim.id == id))
    }

    pub fn transaction_claim(&self) -> Option<u64> {
        self.claims[TRANSACTION].borrow().as_ref().map(|claim| claim.id)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.grounds[TRANSACTION].get()
    }

    /// Brings the claims into line with `state`. What has just begun belongs to the call that is given.
    #[inline(always)]
    pub fn observe(self: &Rc<Self>, state: State, call: Option<(&Caller, &Rc<Usage>)>) {
        let has_begun = state.in_transaction == Some(true) || state.has_unread == Some(true);
        if has_begun || self.is_in_transaction() || self.has_unread() || self.declared.get() != Declared::Nothing {
            self.update_claims(state, call);
        }
    }

    #[inline(never)]
    fn update_claims(self: &Rc<Self>, state: State, call: Option<(&Caller, &Rc<Usage>)>) {
        let in_transaction = state.in_transaction.map(|open| open || self.declared.get() != Declared::Nothing);
        for (kind, is_there) in [(TRANSACTION, in_transaction), (UNREAD, state.has_unread)] {
            let Some(is_there) = is_there else { continue };
            let was_there = self.grounds[kind].replace(is_there);
            // A transaction that nobody claims is open to all. An answer never is: the last one that a
            // task left unread may have been discarded for this one.
            let is_new = is_there && (!was_there || kind == UNREAD && self.claims[kind].borrow().is_none());
            match call.filter(|(caller, _)| caller.cooperates && is_new) {
                Some((caller, usage)) => self.claim(kind, &caller.current, usage),
                None if was_there && !is_there => self.end_claim(kind),
                None => {}
            }
        }
    }

    #[cold]
    fn claim(self: &Rc<Self>, kind: usize, current: &Current, usage: &Rc<Usage>) {
        let (id, connection) = (self.lock.reserve(&current.task), Rc::downgrade(self));
        usage.add_claim(id, self);
        let is_open = move || connection.upgrade().is_some_and(|connection| connection.has_claim(id));
        self.claims[kind].replace(Some(Claim { id, claimant: Rc::downgrade(usage), is_atomic: false.into() }));
        let is_atomic = kind == TRANSACTION && atomic::note_transaction(current, is_open);
        self.claims[kind].borrow().iter().for_each(|claim| claim.is_atomic.set(is_atomic));
    }

    #[cold]
    fn end_claim(&self, kind: usize) {
        if let Some(claim) = self.claims[kind].take() {
            self.lock.unreserve(claim.id);
            super::vacancy::notify();
            claim.claimant.upgrade().inspect(|usage| usage.remove_claim(claim.id));
        }
    }

    /// The task that made this claim has ended without finishing what it began.
    pub fn drop_claim(&self, id: u64) {
        (0..self.claims.len())
            .filter(|&kind| self.claims[kind].borrow().as_ref().is_some_and(|it| it.id == id))
            .for_each(|kind| self.end_claim(kind));
        self.free_deferred_if_idle();
    }

    /// Freeing an object may have ended a claim, which the next waiter must look into.
    pub fn look_again(&self) {
        if self.lock.is_free() { self.lock.recall_first() } else { self.may_have_stale_claim.set(true) }
    }

    fn release(&self, holder: &Rc<Task>) {
        self.has_outsider.set(false);
        self.lock.release(holder);
        super::vacancy::notify();
        self.may_have_stale_claim.take().then(|| self.look_again());
        self.free_deferred_if_idle();
    }

    #[cold]
    pub fn defer_freeing(self: &Rc<Self>, driver: &'static dyn Driver, object: &Value) {
        self.deferred.borrow_mut().push((driver, object.clone()));
        WITH_DEFERRED.with_borrow_mut(|all| all.insert(self.key, Rc::downgrade(self)));
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    #[inline]
    pub fn may_any_have_deferred() -> bool {
        !WITH_DEFERRED.with_borrow(FxHashMap::is_empty)
    }

    /// Those that `task` holds between two calls, and that have objects left to free.
    pub fn with_deferred_kept_by(task: &Rc<Task>) -> Vec<Rc<Self>> {
        let all: Vec<_> = WITH_DEFERRED.with_borrow_mut(|all| {
            all.retain(|_, connection| connection.upgrade().is_some_and(|connection| connection.has_deferred()));
            all.values().filter_map(Weak::upgrade).collect()
        });
        all.into_iter().filter(|connection| connection.is_kept_by(task)).collect()
    }

    fn free_deferred_if_idle(&self) {
        if self.has_deferred() && self.lock.is_free() {
            self.free_deferred();
        }
    }

    /// Frees them, unless that could disturb a claim. May talk to the server.
    #[cold]
    pub fn free_deferred(&self) {
        if !self.has_deferred() || self.has_unread() {
            return;
        }
        // Freeing any handle of a persistent connection rolls its transaction back.
        let must_stay = |(driver, object): &(&dyn Driver, Value)| {
            self.claims[TRANSACTION].borrow().is_some() && driver.is_root(object)
        };
        let (staying, going): (Vec<_>, Vec<_>) = self.deferred.take().into_iter().partition(must_stay);
        self.deferred.replace(staying);
        going.first().inspect(|(driver, object)| status::before_freeing(*driver, self, object, None));
        going.iter().for_each(|(_, object)| intercept_next_release(object));
    }

    /// The tasks with a transaction on another connection, whose `locks` this one may be waiting for.
    pub fn suspects(&self, current: &Current, locks: Locks) -> Vec<Blocker> {
        let all: Vec<_> = CONNECTIONS.with_borrow(|all| all.values().filter_map(Weak::upgrade).collect());
        let may_lock = |other: &&Rc<Self>| {
            other.key != self.key
                && other.locks.get() == Some(locks)
                && other.is_in_transaction()
                && !other.admits(current)
        };
        all.iter().filter(may_lock).flat_map(|other| other.lock.blockers()).collect()
    }
}

impl UntilNextWait for Connection {
    fn let_go(self: Rc<Self>) {
        self.lingering.take().filter(|_| !self.is_entered()).inspect(|holder| self.release(holder));
    }
}

/// With `severs`, connections that are out of step are first shut. A forked child must leave them to its parent.
pub fn forget_all(severs: bool) {
    let all: Vec<_> = CONNECTIONS.take().values().filter_map(Weak::upgrade).collect();
    all.iter().for_each(|connection| connection.is_forgotten.set(true));
    for connection in &all {
        let unanswered = (connection.step.get() != Step::Settled).then_some(connection.key as RawFd);
        connection.waiting_on.get().or(unanswered).filter(|_| severs).inspect(|&fd| descriptor::disconnect(fd));
        let half_changed = connection.half_changed.take();
        // Once the executor is down, the object is gone.
        half_changed.iter().filter(|_| is_executing()).for_each(|(object, make_safe)| make_safe(object, severs));
        (0..connection.claims.len()).for_each(|kind| connection.end_claim(kind));
        connection.lock.reclaim();
        // PHP frees these with the rest of the request.
        std::mem::forget((connection.deferred.take(), half_changed));
    }
    KEPT.take();
}
