//! The transactions and unread answers for which a task has reserved connections, and what its children inherit of those.

use super::driver::Locks;
use super::record::{self, Connection};
use super::rollback;
use super::transaction::{Declared, Level, Transaction, Undo};
use crate::atomic::{self, loans};
use crate::core::{self, Blocker, Child, Current, Locals, TaskState};
use crate::engine::drivers::State;
use crate::engine::{PhpResult, Thrown};
use crate::spec::Caller;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Clone)]
struct Claim {
    id: u64,
    connection: Rc<Connection>,
    /// `None` for an unread answer.
    transaction: Option<Rc<Transaction>>,
    is_own: bool,
}

impl Claim {
    fn is_in_force(&self) -> bool {
        self.transaction.as_ref().map_or(self.connection.reader.get() == Some(self.id), |it| it.owner.get().is_some())
    }

    fn is_needed(&self) -> bool {
        let has_levels =
            |it: &Rc<Transaction>| !it.levels.borrow().is_empty() && rollback::may_be_open(&self.connection, it);
        self.is_in_force() || self.transaction.as_ref().is_some_and(has_levels)
    }
}

/// By their ids.
#[derive(Default)]
struct Claims(RefCell<FxHashMap<u64, Claim>>);

pub fn inherit(parent: &Locals, _: Child) -> Option<Rc<dyn TaskState>> {
    let claims = parent.get::<Claims>()?;
    let shared = |claim: &Claim| claim.is_in_force().then(|| (claim.id, Claim { is_own: false, ..claim.clone() }));
    let inherited: FxHashMap<_, _> = claims.0.borrow().values().filter_map(shared).collect();
    (!inherited.is_empty()).then(|| Rc::new(Claims(inherited.into())) as _)
}

fn add(current: &Current, claim: Claim) {
    let claims = current.locals().get_or_insert(Claims::default);
    let mut all = claims.0.borrow_mut();
    let is_due = all.len().is_power_of_two();
    let over: Vec<_> = if is_due { all.extract_if(|_, claim| !claim.is_needed()).collect() } else { Vec::new() };
    all.entry(claim.id).or_insert(claim);
    drop((all, over));
}

pub fn shares(current: &Current, id: u64) -> bool {
    current.locals().get::<Claims>().is_some_and(|claims| claims.0.borrow().contains_key(&id))
}

/// Whether the task has left something unfinished that it began after this serial.
pub fn has_claim_since(current: &Current, serial: u64) -> bool {
    let is_new = |claim: &Claim| claim.is_own && claim.id > serial && claim.is_in_force();
    current.locals().get::<Claims>().is_some_and(|claims| claims.0.borrow().values().any(is_new))
}

impl TaskState for Claims {
    fn unwound(&self, since: u64) {
        let task = Current::anywhere().task.id();
        let open =
            self.0.borrow().values().filter_map(|it| Some((it.connection.clone(), it.transaction.clone()?))).collect();
        rollback::roll_back(open, |level| level.task == task && level.serial > since);
    }

    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        for Claim { id, connection, transaction, .. } in
            self.0.take().into_values().filter(|it| it.is_own && it.is_in_force())
        {
            loans::spoil(&Current::anywhere());
            match transaction {
                Some(transaction) => transaction.owner.set(None),
                None => connection.reader.set(None),
            }
            connection.unreserve(Some(id));
            connection.free_deferred_if_idle();
        }
        Ok(())
    }
}

impl Connection {
    pub(super) fn admits(&self, current: &Current) -> bool {
        self.lock.admits(&|id| shares(current, id))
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

    /// The tasks with a transaction on another connection, whose `locks` this one may be waiting for.
    pub fn suspects(&self, current: &Current, locks: Locks) -> Vec<Blocker> {
        let all: Vec<_> = record::all();
        let may_lock = |other: &&Rc<Self>| {
            other.key != self.key
                && other.transaction().is_some_and(|it| it.locks.get() == Some(locks))
                && !other.admits(current)
        };
        all.iter().filter(may_lock).flat_map(|other| other.lock.blockers()).collect()
    }

    /// Brings the claims into line with `state`. What has just begun belongs to the caller, if one is given.
    pub fn observe(self: &Rc<Self>, state: State, caller: Option<&Caller>) {
        match state.in_transaction {
            Some(true) if !self.is_in_transaction() => _ = self.begin(caller),
            Some(false) if self.is_in_transaction() && self.declared() == Declared::Nothing => self.end_transaction(),
            _ => {}
        }
        match state.has_unread {
            Some(true) => {
                self.has_unread.set(true);
                // Unlike a transaction, an answer is never open to all: the last one that a task left unread may have been
                // discarded for this one.
                if let Some(Caller { current, .. }) =
                    caller.filter(|caller| caller.cooperates && self.reader.get().is_none())
                {
                    let id = self.lock.reserve(&current.task);
                    self.reader.set(Some(id));
                    add(current, Claim { id, connection: self.clone(), transaction: None, is_own: true });
                }
            }
            Some(false) => self.end_answer(),
            None => {}
        }
    }

    pub fn declared(&self) -> Declared {
        self.transaction().map_or(Declared::Nothing, |it| it.declared.get())
    }

    /// As [`Self::observe`], for a transaction that its driver does not report.
    pub fn declare(self: &Rc<Self>, declared: Declared, caller: &Caller) {
        if declared != Declared::Nothing {
            self.transaction().unwrap_or_else(|| self.begin(Some(caller))).declared.set(declared);
        } else if self.declared() != Declared::Nothing {
            self.end_transaction();
        }
    }

    fn begin(self: &Rc<Self>, caller: Option<&Caller>) -> Rc<Transaction> {
        let owner = caller.filter(|caller| caller.cooperates).map(|caller| &caller.current);
        let transaction = self.begin_transaction(owner.map(|owner| &owner.task));
        if let Some(current) = owner {
            add(
                current,
                Claim {
                    id: transaction.id,
                    connection: self.clone(),
                    transaction: Some(transaction.clone()),
                    is_own: true,
                },
            );
            if atomic::is_atomic(current) {
                transaction.is_atomic.set(true);
                let watched = Rc::downgrade(&transaction);
                atomic::stay_atomic_in_transaction(current, move || {
                    watched.upgrade().is_some_and(|it| it.owner.get().is_some())
                });
            }
        }
        transaction
    }

    /// The running task has just begun a level of the transaction, which a hard deadline would have to `undo`.
    pub(super) fn add_level(self: &Rc<Self>, current: &Current, undo: Undo) {
        let Some(transaction) = self.transaction() else { return };
        let is_over = |level: &mut Level| match (&level.undo, &undo) {
            (Undo::Library(old), Undo::Library(new)) => old.library == new.library && old.before == new.before,
            _ => false,
        };
        let _over: Vec<_> = transaction.levels.borrow_mut().extract_if(.., is_over).collect();
        transaction.levels.borrow_mut().push(Level {
            task: current.task.id(),
            serial: core::get().next_serial(),
            undo,
        });
        add(
            current,
            Claim { id: transaction.id, connection: self.clone(), transaction: Some(transaction), is_own: false },
        );
    }
}
