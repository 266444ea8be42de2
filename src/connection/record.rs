//! One connection: its lock, and the claims that reserve it.

use super::driver::{HalfChanged, Key};
use super::transaction::Transaction;
use crate::core::{self, Condition, Locals, Lock, Task, UntilNextWait};
use crate::engine::Value;
use crate::engine::drivers::objects::intercept_next_release;
use crate::engine::drivers::persistent_addresses;
use crate::engine::request::is_executing;
use crate::request_local;
use crate::spec::Caller;
use crate::sys::descriptor;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;
use std::rc::{Rc, Weak};

request_local! {
    static VACANCY: RefCell<Rc<Condition>>;
    static CONNECTIONS: RefCell<FxHashMap<Key, Weak<Connection>>> = FxHashMap::with_hasher(FxBuildHasher);
    /// Those that no task needs, but whose interruption must be remembered.
    static KEPT: RefCell<FxHashMap<Key, Rc<Connection>>>;
    /// Those that may have objects left to free.
    static WITH_DEFERRED: RefCell<FxHashMap<Key, Weak<Connection>>> = FxHashMap::with_hasher(FxBuildHasher);
}

/// What an interruption has left on a plain socket.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Step {
    #[default]
    /// Every question has had its answer.
    Settled,
    /// This task's question is still open. Reading on puts that right.
    Unanswered(u64),
    /// That task has written again, perhaps a farewell, so no answer can be trusted.
    Overtaken(u64),
    /// Half a question has been sent.
    Torn,
}

/// An object that was dropped while freeing it would have been in the way.
pub struct Deferred {
    pub object: Value,
    pub is_root: bool,
    pub before_freeing: Box<BeforeFreeing>,
}

type BeforeFreeing = dyn Fn(&Rc<Connection>, &Value);

#[derive(Default)]
pub struct Connection {
    pub key: Key,
    is_forgotten: Cell<bool>,
    pub(super) lock: Lock,
    /// How many of the holder's calls are inside.
    pub(super) calls: Cell<u32>,
    /// The holder, while it is between two calls.
    pub(super) lingering: RefCell<Option<Rc<Task>>>,
    /// Whether the holder is a call outside any scope.
    pub(super) has_outsider: Cell<bool>,
    /// The one that was open when we last looked.
    transaction: RefCell<Option<Rc<Transaction>>>,
    pub(super) has_unread: Cell<bool>,
    /// The reservation of the lock for the task that has yet to read an answer.
    pub(super) reader: Cell<Option<u64>>,
    may_have_stale_claim: Cell<bool>,
    /// The socket in which the holder has asked and is waiting.
    pub waiting_on: Cell<Option<RawFd>>,
    /// Whether that is for the messages of a subscription.
    pub is_subscribed: Cell<bool>,
    /// How many calls are waiting to close it.
    pub closers: Cell<u32>,
    pub half_changed: Cell<Option<HalfChanged>>,
    pub is_severed: Cell<bool>,
    /// How often it has been severed. The mark alone can be left from before it was connected again.
    pub hang_ups: Cell<u32>,
    pub step: Cell<Step>,
    /// Whether the write that began its transaction has yet to be answered.
    pub is_beginning: Cell<bool>,
    /// What drivers and higher layers keep with it.
    pub locals: Locals,
    deferred: RefCell<Vec<Deferred>>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        _ = CONNECTIONS.try_with(|all| {
            let mut all = all.borrow_mut();
            if all.get(&self.key).is_some_and(|entry| entry.strong_count() == 0) {
                all.remove(&self.key);
            }
        });
    }
}

pub fn are_any_in_use() -> bool {
    !CONNECTIONS.with_borrow(FxHashMap::is_empty)
}

pub(super) fn all() -> Vec<Rc<Connection>> {
    CONNECTIONS.with_borrow(|all| all.values().filter_map(Weak::upgrade).collect())
}

/// It is notified whenever some connection may have become free.
pub fn vacancy() -> Rc<Condition> {
    VACANCY.with_borrow(Rc::clone)
}

impl Connection {
    pub fn find(key: Key) -> Option<Rc<Self>> {
        CONNECTIONS.with_borrow(|all| all.get(&key)?.upgrade())
    }

    pub fn get(key: Key) -> Rc<Self> {
        Self::find(key).unwrap_or_else(|| Self::add(key))
    }

    fn add(key: Key) -> Rc<Self> {
        let mut connection = Self::default();
        connection.key = key;
        let connection = Rc::new(connection);
        CONNECTIONS.with_borrow_mut(|all| all.insert(key, Rc::downgrade(&connection)));
        connection
    }

    /// A call that blocks only has to mind the connections that tasks are using.
    pub fn for_call(caller: &Caller, key: Key) -> Option<Rc<Self>> {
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
        if is_new {
            self.keep(true);
        }
        is_new
    }

    /// Undoes [`Self::sever`], and returns whether it was severed.
    pub fn take_severed(self: &Rc<Self>) -> bool {
        let was_severed = self.is_severed.take();
        if was_severed {
            self.keep(false);
        }
        was_severed
    }

    /// The connection has been closed, and its key may come to name another.
    pub fn forget(self: &Rc<Self>) {
        if self.is_known() && !core::get().is_inherited() {
            self.keep(false);
            CONNECTIONS.with_borrow_mut(|all| all.remove(&self.key));
            self.is_forgotten.set(true);
            self.end_transaction();
            self.end_answer();
            self.free_deferred_if_idle();
        }
    }

    /// Runs `enter`, for a call that closes it. A subscription would never let that in, and so is
    /// shown a server that has hung up. **Suspends.**
    pub fn ending_subscriptions<T>(&self, enter: impl FnOnce() -> T) -> T {
        self.closers.update(|closers| closers + 1);
        if let Some(fd) = self.waiting_on.get().filter(|_| self.is_subscribed.get()) {
            descriptor::disconnect(fd);
        }
        let entered = enter();
        self.closers.update(|closers| closers - 1);
        entered
    }

    /// If it is a plain socket.
    pub fn socket(&self) -> Option<RawFd> {
        if let Key::Socket(fd) = self.key { Some(fd) } else { None }
    }

    pub fn is_entered(&self) -> bool {
        self.calls.get() > 0
    }

    /// Whether `task` holds it, and has no call waiting inside. A signal handler may run on it meanwhile.
    pub(super) fn is_open_to(&self, task: &Rc<Task>) -> bool {
        self.lock.is_held_by(task) && !(task.is_waiting() && self.is_entered())
    }

    /// Whether `task` holds it between two calls.
    pub fn is_kept_by(&self, task: &Rc<Task>) -> bool {
        self.lingering.borrow().as_ref().is_some_and(|holder| Rc::ptr_eq(holder, task)) && !self.is_entered()
    }

    pub fn is_persistent(&self) -> bool {
        persistent_addresses().into_iter().any(|address| Key::Native(address) == self.key)
    }

    pub fn transaction(&self) -> Option<Rc<Transaction>> {
        self.transaction.borrow().clone()
    }

    pub fn is_in_transaction(&self) -> bool {
        self.transaction.borrow().is_some()
    }

    fn has_owned_transaction(&self) -> bool {
        self.transaction().is_some_and(|it| it.owner.get().is_some())
    }

    pub(super) fn begin_transaction(&self, owner: Option<&Rc<Task>>) -> Rc<Transaction> {
        let id = owner.map_or_else(|| core::get().next_serial(), |owner| self.lock.reserve(owner));
        let owner = owner.map(|owner| owner.id()).into();
        let transaction = Rc::new(Transaction { id, owner, is_open: true.into(), ..Transaction::default() });
        self.transaction.replace(Some(transaction.clone()));
        transaction
    }

    pub fn end_transaction(&self) {
        if let Some(transaction) = self.transaction.take() {
            transaction.is_open.set(false);
            self.unreserve(transaction.owner.take().map(|_| transaction.id));
        }
    }

    pub(super) fn end_answer(&self) {
        self.has_unread.set(false);
        self.unreserve(self.reader.take());
    }

    pub(super) fn unreserve(&self, id: Option<u64>) {
        if let Some(id) = id {
            self.lock.unreserve(id);
            vacancy().notify();
        }
    }

    /// Freeing an object may have ended a claim, which the next waiter must look into.
    pub fn look_again(&self) {
        if self.lock.is_free() { self.lock.recall_first() } else { self.may_have_stale_claim.set(true) }
    }

    pub(super) fn release(self: &Rc<Self>, holder: &Rc<Task>) {
        self.has_outsider.set(false);
        self.lock.release(holder);
        vacancy().notify();
        if self.may_have_stale_claim.take() {
            self.look_again();
        }
        self.free_deferred_if_idle();
    }

    pub fn defer_freeing(self: &Rc<Self>, deferred: Deferred) {
        self.deferred.borrow_mut().push(deferred);
        WITH_DEFERRED.with_borrow_mut(|all| all.insert(self.key, Rc::downgrade(self)));
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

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

    pub(super) fn free_deferred_if_idle(self: &Rc<Self>) {
        if self.has_deferred() && self.lock.is_free() {
            self.free_deferred();
        }
    }

    /// Frees them, unless that could disturb a claim. May talk to the server.
    pub fn free_deferred(self: &Rc<Self>) {
        if !self.has_deferred() || self.has_unread.get() {
            return;
        }
        // Freeing any handle of a persistent connection rolls its transaction back.
        let must_stay = |deferred: &Deferred| deferred.is_root && self.has_owned_transaction();
        let (staying, going): (Vec<_>, Vec<_>) = self.deferred.take().into_iter().partition(must_stay);
        self.deferred.replace(staying);
        if let Some(first) = going.first() {
            (first.before_freeing)(self, &first.object);
        }
        going.iter().for_each(|deferred| intercept_next_release(&deferred.object));
    }
}

impl UntilNextWait for Connection {
    fn let_go(self: Rc<Self>) {
        if let Some(holder) = self.lingering.take().filter(|_| !self.is_entered()) {
            self.release(&holder);
        }
    }
}

/// With `severs`, connections that are out of step are first shut. A forked child must leave them to its parent.
pub fn forget_all(severs: bool) {
    let all: Vec<_> = CONNECTIONS.take().values().filter_map(Weak::upgrade).collect();
    all.iter().for_each(|connection| connection.is_forgotten.set(true));
    for connection in &all {
        let unanswered = connection.socket().filter(|_| connection.step.get() != Step::Settled);
        if let Some(fd) = connection.waiting_on.get().or(unanswered).filter(|_| severs) {
            descriptor::disconnect(fd);
        }
        let half_changed = connection.half_changed.take();
        // Once the executor is down, the object is gone.
        half_changed.iter().filter(|_| is_executing()).for_each(|(object, make_safe)| make_safe(object, severs));
        connection.end_transaction();
        connection.end_answer();
        connection.lock.reclaim();
        // PHP frees these with the rest of the request.
        std::mem::forget((connection.deferred.take(), half_changed));
    }
    KEPT.take();
}
