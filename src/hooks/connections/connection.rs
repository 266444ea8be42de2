//! One connection's turn, its claims, and the queue for it.

use super::declared::Declared;
use super::exchanges::Step;
use super::status::Users;
use super::tenant::{Grant, Tenant};
use crate::engine::drivers::{State, Subject, disown_result};
use crate::engine::request::output;
use crate::engine::{Frame, PhpResult, Thrown, Value};
use crate::hooks::call::Caller;
use crate::hooks::shims::sever;
use crate::reactor::process_generation;
use crate::scheduler::{self, Strand, Wait};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::os::fd::RawFd;
use std::rc::{Rc, Weak};

thread_local! {
    /// By [`Subject::key`], or for a plain socket by descriptor.
    static CONNECTIONS: RefCell<FxHashMap<usize, Weak<Connection>>> = RefCell::default();
    /// Those that no task needs, but whose interruption must be remembered.
    static KEPT: RefCell<FxHashMap<usize, Rc<Connection>>> = RefCell::default();
}

const TRANSACTION: usize = 0;
const UNREAD: usize = 1;

#[derive(Default)]
pub struct Connection {
    pub key: usize,
    process: u32,
    holder: RefCell<Option<Rc<Tenant>>>,
    /// How many of the holder's calls are inside. With none, it is lingering.
    depth: Cell<u32>,
    has_outsider: Cell<bool>,
    /// Whether the holder has been let in from the queue, and has yet to run.
    is_promised: Cell<bool>,
    pub(super) is_listed_by_holder: Cell<bool>,
    queue: RefCell<VecDeque<(Rc<Tenant>, Rc<Strand>)>>,
    claims: [RefCell<Option<Rc<Grant>>>; 2],
    /// Whether the grounds for each claim were there when we last looked.
    grounds: [Cell<bool>; 2],
    /// Freeing an object may have ended a claim, which the next in the queue must look into.
    is_stale: Cell<bool>,
    /// The socket in which the holder has asked and is waiting.
    pub waiting_on: Cell<Option<RawFd>>,
    /// The `PDOStatement` that is waiting there, or null.
    pub waiting_statement: RefCell<Value>,
    pub is_severed: Cell<bool>,
    pub declared: Cell<Declared>,
    pub step: Cell<Step>,
    pub users: Users,
    /// Objects that were dropped while freeing them would have been in the way.
    pub litter: RefCell<Vec<Value>>,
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

#[inline]
pub fn are_none() -> bool {
    CONNECTIONS.with_borrow(FxHashMap::is_empty)
}

impl Connection {
    pub fn find(key: usize) -> Option<Rc<Self>> {
        CONNECTIONS.with_borrow(|all| all.get(&key)?.upgrade())
    }

    pub fn get(key: usize) -> Rc<Self> {
        Self::find(key).unwrap_or_else(|| {
            let mut connection = Self::default();
            (connection.key, connection.process) = (key, process_generation());
            let connection = Rc::new(connection);
            CONNECTIONS.with_borrow_mut(|all| all.insert(key, Rc::downgrade(&connection)));
            connection
        })
    }

    /// A call that blocks only has to mind the connections that tasks are using.
    pub fn for_call(caller: &Caller, key: usize) -> Option<Rc<Self>> {
        if caller.cooperates { Some(Self::get(key)) } else { Self::find(key) }
    }

    /// False once it has been closed, even if its key has come to name another.
    pub fn is_known(self: &Rc<Self>) -> bool {
        Self::find(self.key).is_some_and(|known| Rc::ptr_eq(&known, self))
    }

    pub fn keep(self: &Rc<Self>, is_kept: bool) {
        let _dropped_after_the_borrow = KEPT
            .with_borrow_mut(|kept| if is_kept { kept.insert(self.key, self.clone()) } else { kept.remove(&self.key) });
    }

    /// The connection has been closed, and its key may come to name another.
    pub fn forget(self: &Rc<Self>) {
        // The child of a `proc_open()` closes descriptors too, and must run nothing on the way to its exec.
        if self.process == process_generation() && self.is_known() {
            CONNECTIONS.with_borrow_mut(|all| all.remove(&self.key));
            self.keep(false);
            self.observe(State::IDLE, None);
            self.pass_on();
        }
    }

    pub fn is_held_by(&self, tenant: &Rc<Tenant>) -> bool {
        self.holder.borrow().as_ref().is_some_and(|holder| Rc::ptr_eq(holder, tenant))
    }

    /// Whether `tenant` holds it, and has no call waiting inside.
    fn is_open_to(&self, tenant: &Rc<Tenant>) -> bool {
        self.is_held_by(tenant) && !(tenant.is_parked.get() && self.is_entered())
    }

    /// The holder, if it is a call outside a scope that has got in.
    pub fn running_outsider(&self) -> Option<Rc<Tenant>> {
        self.holder.borrow().clone().filter(|_| self.has_outsider.get())
    }

    pub fn is_entered(&self) -> bool {
        self.depth.get() > 0
    }

    fn admits(&self, tenant: Option<&Rc<Tenant>>) -> bool {
        self.claims
            .iter()
            .all(|claim| claim.borrow().as_ref().is_none_or(|claim| tenant.is_some_and(|tenant| tenant.has(claim))))
    }

    /// Whether `tenant` would have to wait for it.
    pub fn is_busy_for(&self, tenant: Option<&Rc<Tenant>>) -> bool {
        if self.holder.borrow().is_some() {
            return !self.has_outsider.get() && !tenant.is_some_and(|tenant| self.is_open_to(tenant));
        }
        !self.admits(tenant)
    }

    /// Whether someone other than `tenant` is in the middle of something on it.
    pub fn is_in_use_for(&self, tenant: Option<&Rc<Tenant>>) -> bool {
        if self.is_promised.get() { !self.admits(tenant) } else { self.is_busy_for(tenant) }
    }

    pub fn has_unread(&self) -> bool {
        self.grounds[UNREAD].get()
    }

    /// Brings the claims into line with `state`. What has just begun belongs to `claimant`.
    pub fn observe(self: &Rc<Self>, state: State, claimant: Option<&Rc<Tenant>>) {
        let in_transaction = state.in_transaction.map(|open| open || self.declared.get() != Declared::Nothing);
        for (kind, is_there) in [(TRANSACTION, in_transaction), (UNREAD, state.has_unread)] {
            match is_there.filter(|&is_there| self.grounds[kind].replace(is_there) != is_there) {
                Some(true) => drop(self.claims[kind].replace(claimant.map(|tenant| tenant.claim(self)))),
                Some(false) => drop(self.claims[kind].take().map(|claim| claim.revoke())),
                None => {}
            }
        }
    }

    /// The task that made `claim` has ended without finishing what it began.
    pub fn drop_claim(self: &Rc<Self>, claim: &Rc<Grant>) {
        self.claims.iter().for_each(|slot| drop(slot.borrow_mut().take_if(|held| Rc::ptr_eq(held, claim))));
        self.pass_on();
    }

    pub fn look_again(self: &Rc<Self>) {
        self.is_stale.set(self.has_unread());
        self.pass_on();
    }

    /// Ends a lingering turn.
    pub fn let_go(self: &Rc<Self>) {
        self.is_listed_by_holder.set(false);
        self.has_outsider.set(false);
        self.holder.take();
        self.pass_on();
    }

    /// If nobody holds the connection, gives it to the first in the queue whom the claims admit.
    fn pass_on(self: &Rc<Self>) {
        if self.holder.borrow().is_some() {
            return;
        }
        let is_stale = self.is_stale.replace(false);
        let mut queue = self.queue.borrow_mut();
        let place = queue.iter().position(|(tenant, _)| self.admits(Some(tenant)));
        let next = place.or(is_stale.then_some(0)).and_then(|place| queue.remove(place));
        drop(queue);
        match next {
            Some((tenant, strand)) => {
                self.holder.replace(Some(tenant));
                self.depth.set(1);
                self.is_promised.set(true);
                scheduler::get().notify(&strand);
            }
            None => self.sweep(),
        }
    }

    /// Frees the litter, unless that could disturb a claim. May talk to the server.
    pub fn sweep(&self) {
        if self.litter.borrow().is_empty() || self.has_unread() {
            return;
        }
        // Freeing any handle of a persistent connection rolls its transaction back.
        let must_stay = |object: &Value| {
            self.claims[TRANSACTION].borrow().is_some() && Subject::of(object).is_some_and(Subject::is_root)
        };
        let (staying, going): (Vec<_>, Vec<_>) = self.litter.take().into_iter().partition(must_stay);
        self.litter.replace(staying);
        drop(going);
    }
}

/// A call's stay inside a connection.
pub struct Visit {
    pub connection: Rc<Connection>,
    pub tenant: Rc<Tenant>,
    lingers: bool,
}

impl Drop for Visit {
    fn drop(&mut self) {
        let connection = &self.connection;
        connection.depth.update(|depth| depth.saturating_sub(1));
        if !connection.is_entered() {
            connection.waiting_on.set(None);
            if self.lingers { self.tenant.linger_in(connection) } else { connection.let_go() }
        }
    }
}

impl Visit {
    /// Enters a connection that `tenant` holds already.
    pub fn resume(connection: &Rc<Connection>, tenant: &Rc<Tenant>) -> Option<Self> {
        connection.is_open_to(tenant).then(|| {
            connection.depth.update(|depth| depth + 1);
            Self { connection: connection.clone(), tenant: tenant.clone(), lingers: true }
        })
    }

    /// Waits for the turn, and for the claims of others to end. `state` is asked only when no
    /// other call is inside. **Suspends.**
    pub fn begin(caller: &Caller, connection: Rc<Connection>, state: impl Fn() -> State) -> PhpResult<Self> {
        let tenant = Tenant::of(caller, &connection);
        if let Some(visit) = Self::resume(&connection, &tenant) {
            if connection.depth.get() == 1 {
                connection.observe(state(), None);
            }
            return Ok(visit);
        }
        let mut is_inside = connection.holder.borrow().is_none();
        if is_inside {
            connection.holder.replace(Some(tenant.clone()));
            connection.depth.set(1);
        }
        let mut has_queued = false;
        loop {
            if is_inside {
                let mut visit = Self { connection: connection.clone(), tenant: tenant.clone(), lingers: false };
                connection.observe(state(), None);
                if connection.admits(Some(&tenant)) {
                    visit.lingers = caller.cooperates;
                    connection.has_outsider.set(caller.here.scope.is_none());
                    return Ok(visit);
                }
            }
            queue(caller, &connection, &tenant, has_queued)?;
            (is_inside, has_queued) = (true, true);
        }
    }
}

/// Returns with `tenant` inside. **Suspends.**
#[cold]
fn queue(caller: &Caller, connection: &Rc<Connection>, tenant: &Rc<Tenant>, is_first: bool) -> PhpResult {
    let here = &caller.here;
    // Like `await()`, this waits even where the gate would refuse: blocking could never end it.
    if !here.can_switch() || !output::is_at_rest() {
        let function = Frame::current().name();
        let message =
            format!("{function}(): another task is using this connection, and PHP cannot switch to it from here");
        return Err(Thrown::error(&message));
    }
    let mut queue = connection.queue.borrow_mut();
    let place = if is_first { 0 } else { queue.len() };
    queue.insert(place, (tenant.clone(), here.strand.clone()));
    drop(queue);
    loop {
        let parked = here.park(&Wait { cancellable: caller.is_cancellable(), ..Wait::default() });
        let is_inside = connection.is_held_by(tenant);
        connection.is_promised.update(|is_promised| is_promised && !is_inside);
        match (parked, is_inside) {
            (Ok(_), true) => return Ok(()),
            (Ok(_), false) => {}
            (Err(abort), is_inside) => {
                let mut queue = connection.queue.borrow_mut();
                queue.iter().position(|(waiter, _)| Rc::ptr_eq(waiter, tenant)).map(|place| queue.remove(place));
                drop(queue);
                if is_inside {
                    connection.depth.set(0);
                    connection.let_go();
                }
                return Err(abort.into_thrown(here));
            }
        }
    }
}

/// Forgets all connections. With `severs`, those that are out of step are first shut, since
/// shutdown functions and later requests may get them; a forked child must leave them to its parent.
pub fn forget_abandoned(severs: bool) {
    let all: Vec<_> = CONNECTIONS.take().values().filter_map(Weak::upgrade).collect();
    for connection in &all {
        let unanswered = (connection.step.get() != Step::Settled).then_some(connection.key as RawFd);
        connection.waiting_on.get().or(unanswered).filter(|_| severs).inspect(|&fd| sever(fd));
        let statement = connection.waiting_statement.take();
        disown_result(&statement);
        connection.queue.take();
        connection.claims.iter().for_each(|claim| drop(claim.take().map(|claim| claim.revoke())));
        connection.holder.take();
        // PHP frees these with the rest of the request.
        std::mem::forget((connection.litter.take(), statement));
    }
    KEPT.take();
}
