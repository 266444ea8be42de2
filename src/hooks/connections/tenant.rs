//! What a task holds between its calls, and what its children inherit of that.

use super::connection::{Connection, Visit};
use super::line::Line;
use super::status::Notes;
use crate::engine::PhpResult;
use crate::hooks::call::Caller;
use crate::scheduler::{Here, Strand};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A claim on a connection, or a loan from a `Pool`. The tasks spawned while it lasts share it.
#[derive(Default)]
pub struct Grant {
    /// What is claimed, for as long as it is.
    connection: RefCell<Option<Rc<Connection>>>,
    is_revoked: Cell<bool>,
    /// Whether a connection was left unfit for reuse under this loan.
    is_spoiled: Cell<bool>,
}

impl Grant {
    pub(super) fn revoke(&self) -> Option<Rc<Connection>> {
        self.is_revoked.set(true);
        self.connection.take()
    }
}

#[derive(Default)]
pub struct Tenant {
    lingering: RefCell<Vec<Rc<Connection>>>,
    own: RefCell<Vec<Rc<Grant>>>,
    inherited: Vec<Rc<Grant>>,
    /// Set while a driver's call waits. A signal handler may run on its strand meanwhile.
    pub(super) is_parked: Cell<bool>,
    pub(super) notes: RefCell<FxHashMap<usize, Notes>>,
}

thread_local! {
    /// Stands for the code outside any scope, which can only borrow from a pool.
    static OUTSIDE: RefCell<Option<Rc<Tenant>>> = const { RefCell::new(None) };
    static ANY: Cell<bool> = const { Cell::new(false) };
}

pub fn reset() {
    OUTSIDE.take();
    ANY.set(false);
}

impl Tenant {
    fn existing(here: Option<&Here>) -> Option<Rc<Self>> {
        match here.filter(|here| here.scope.is_some()) {
            Some(here) => here.strand.tenant.borrow().clone(),
            None => OUTSIDE.with_borrow(Clone::clone),
        }
    }

    /// That of the running code, if it has needed one.
    #[inline]
    pub fn current() -> Option<Rc<Self>> {
        ANY.get().then(|| Self::existing(Here::find().as_ref()))?
    }

    fn at(here: &Here) -> Rc<Self> {
        ANY.set(true);
        let make = |slot: &RefCell<Option<Rc<Self>>>| slot.borrow_mut().get_or_insert_default().clone();
        if here.scope.is_some() { make(&here.strand.tenant) } else { OUTSIDE.with(make) }
    }

    /// A call outside a scope only parks in the queue, where it must be told from those of other
    /// fibers. So one that finds another inside, and running, was made by that one's callback.
    pub(super) fn of(caller: &Caller, connection: &Connection) -> Rc<Self> {
        if caller.here.scope.is_some() {
            return Self::at(&caller.here);
        }
        connection.running_outsider().unwrap_or_default()
    }

    fn grants(&self) -> Vec<Rc<Grant>> {
        self.inherited.iter().chain(&*self.own.borrow()).filter(|grant| !grant.is_revoked.get()).cloned().collect()
    }

    pub(super) fn has(&self, grant: &Rc<Grant>) -> bool {
        self.inherited.iter().chain(&*self.own.borrow()).any(|held| Rc::ptr_eq(held, grant))
    }

    fn take(&self, grant: Grant) -> Rc<Grant> {
        let (mut own, grant) = (self.own.borrow_mut(), Rc::new(grant));
        own.retain(|earlier| !earlier.is_revoked.get());
        own.push(grant.clone());
        grant
    }

    pub(super) fn claim(&self, connection: &Rc<Connection>) -> Rc<Grant> {
        self.take(Grant { connection: Some(connection.clone()).into(), ..Grant::default() })
    }

    pub(super) fn linger_in(&self, connection: &Rc<Connection>) {
        if !connection.is_listed_by_holder.replace(true) {
            self.lingering.borrow_mut().push(connection.clone());
        }
    }

    /// Lets others have the connections that no call of this task is inside.
    pub fn let_go(self: &Rc<Self>) {
        for connection in self.lingering.take().iter().filter(|connection| connection.is_held_by(self)) {
            connection.is_listed_by_holder.set(false);
            if !connection.is_entered() {
                connection.let_go();
            }
        }
    }

    /// Frees the litter of the connections that it holds, without blocking. **Suspends.**
    pub(super) fn sweep(self: &Rc<Self>, caller: &Caller) -> PhpResult {
        let is_littered =
            |connection: &&Rc<Connection>| !connection.is_entered() && !connection.litter.borrow().is_empty();
        let littered: Vec<_> = self.lingering.borrow().iter().filter(is_littered).cloned().collect();
        for visit in littered.iter().filter_map(|connection| Visit::resume(connection, self)).collect::<Vec<_>>() {
            caller.gated(Some(&Line::asking(Some(&visit.connection), None, None)), || visit.connection.sweep())?;
        }
        Ok(())
    }

    fn heir(&self) -> Option<Rc<Self>> {
        let inherited = self.grants();
        (!inherited.is_empty()).then(|| Rc::new(Self { inherited, ..Self::default() }))
    }

    /// What the body of a scope that the running code opens starts with.
    pub fn inheritance() -> Option<Rc<Self>> {
        Self::current()?.heir()
    }

    /// What a task that the running code spawns starts with. Spawning ends lingering turns.
    #[inline]
    pub fn bequeath() -> Option<Rc<Self>> {
        Self::current().inspect(Self::let_go)?.heir()
    }

    /// Marks all loans that the running code is under.
    pub fn spoil_loans() {
        Self::current().inspect(|tenant| tenant.grants().iter().for_each(|grant| grant.is_spoiled.set(true)));
    }

    /// Gives up all that `strand` holds, when its task has ended with `outcome`. **Suspends.**
    #[inline]
    pub fn evict<T>(strand: &Strand, outcome: PhpResult<T>) -> PhpResult<T> {
        let Some(tenant) = strand.tenant.borrow().clone() else {
            return outcome;
        };
        tenant.leave(strand).map_err(|late| late.superseding(&outcome))?;
        outcome
    }

    #[inline(never)]
    fn leave(self: Rc<Self>, strand: &Strand) -> PhpResult {
        let swept = self.sweep_to_clean_up();
        let own = self.own.take();
        let unfinished: Vec<_> = own.iter().filter_map(|claim| Some((claim.revoke()?, claim))).collect();
        if !unfinished.is_empty() {
            Self::spoil_loans();
        }
        unfinished.into_iter().for_each(|(connection, claim)| connection.drop_claim(claim));
        self.let_go();
        drop((strand.tenant.take(), self.notes.take()));
        swept.and_then(|()| crate::engine::Thrown::check())
    }

    /// Work that has been done is not turned into a cancellation by this. **Suspends.**
    fn sweep_to_clean_up(self: &Rc<Self>) -> PhpResult {
        if self.lingering.borrow().iter().all(|connection| connection.litter.borrow().is_empty()) {
            return Ok(());
        }
        let caller = Caller::plain(&super::objects::UNSEEN);
        self.sweep(&caller)
            .or_else(|thrown| if caller.here.is_cancelled() && !thrown.is_exit() { Ok(()) } else { Err(thrown) })
    }

    /// Runs `borrower`, and says whether all connections that it and its tasks used are fit for reuse.
    pub fn lend<T>(borrower: impl FnOnce() -> PhpResult<T>) -> (PhpResult<T>, bool) {
        let tenant = Self::at(&Here::anywhere());
        let (earlier, loan) = (tenant.grants(), tenant.take(Grant::default()));
        let result = borrower();
        let result = tenant.sweep_to_clean_up().map_err(|late| late.superseding(&result)).and(result);
        loan.revoke();
        let is_new_claim = |grant: &Rc<Grant>| {
            grant.connection.borrow().is_some() && !earlier.iter().any(|old| Rc::ptr_eq(old, grant))
        };
        (result, !loan.is_spoiled.get() && !tenant.grants().iter().any(is_new_claim))
    }
}
