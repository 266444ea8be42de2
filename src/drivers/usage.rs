//! What a task has on connections between its calls, and what its children inherit of that.

use super::asking::Asking;
use super::connection::{Connection, ConnectionGuard};
use super::driver::USUAL;
use super::status::Notes;
use crate::core::{self, Child, Current, Locals, TaskState};
use crate::engine::{PhpResult, Thrown, Value};
use crate::hooks::{Caller, loans};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

#[derive(Default)]
pub struct Usage {
    /// By the id of the claim.
    own: RefCell<FxHashMap<u64, Rc<Connection>>>,
    inherited: FxHashMap<u64, Weak<Connection>>,
    /// By the key of the connection.
    pub notes: RefCell<FxHashMap<usize, Notes>>,
}

pub fn inherit(parent: &Locals, _: Child) -> Option<Rc<dyn TaskState>> {
    let parent = parent.get::<Usage>()?;
    let mut inherited = parent.inherited.clone();
    inherited.retain(|&id, connection| connection.upgrade().is_some_and(|connection| connection.has_claim(id)));
    inherited.extend(parent.own.borrow().iter().map(|(&id, connection)| (id, Rc::downgrade(connection))));
    (!inherited.is_empty()).then(|| Rc::new(Usage { inherited, ..Usage::default() }) as _)
}

impl Usage {
    pub fn existing(current: &Current) -> Option<Rc<Self>> {
        current.locals().get()
    }

    /// Outside a scope nothing is kept from one call to the next.
    #[inline]
    pub fn of(current: &Current) -> Rc<Self> {
        if current.scope.is_some() { current.locals().get_or_insert(Self::default) } else { Rc::default() }
    }

    pub fn shares(&self, claim: u64) -> bool {
        self.own.borrow().contains_key(&claim) || self.inherited.contains_key(&claim)
    }

    pub fn add_claim(&self, claim: u64, connection: &Rc<Connection>) {
        self.own.borrow_mut().insert(claim, connection.clone());
    }

    pub fn remove_claim(&self, claim: u64) {
        let _dropped_after_the_borrow = self.own.borrow_mut().remove(&claim);
    }
}

impl TaskState for Usage {
    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        let freed = free_deferred_to_clean_up();
        let unfinished = self.own.take();
        if !unfinished.is_empty() {
            loans::spoil(&Current::anywhere());
        }
        unfinished.into_iter().for_each(|(claim, connection)| connection.drop_claim(claim));
        core::get().let_go();
        drop(self.notes.take());
        freed
    }
}

/// Frees the dropped objects of the connections that the task holds, without blocking. **Suspends.**
#[inline]
pub fn free_deferred(caller: &Caller) -> PhpResult {
    if Connection::may_any_have_deferred() { free_each_deferred(caller) } else { Ok(()) }
}

/// **Suspends.**
#[cold]
fn free_each_deferred(caller: &Caller) -> PhpResult {
    let connections = Connection::with_deferred_kept_by(&caller.current.task);
    for guard in
        connections.iter().filter_map(|connection| ConnectionGuard::resume(caller, connection)).collect::<Vec<_>>()
    {
        caller.gated(&Asking::on(caller, Some(&guard.connection)), || guard.connection.free_deferred())?;
    }
    Ok(())
}

/// Work that has been done is not turned into a cancellation by this. **Suspends.**
fn free_deferred_to_clean_up() -> PhpResult {
    let caller = Caller::plain(&USUAL);
    free_deferred(&caller)
        .or_else(|thrown| if caller.current.is_cancelled() && !thrown.is_exit() { Ok(()) } else { Err(thrown) })
}

/// Runs `borrower`, and says whether all connections that it and its tasks used are fit for reuse. **Suspends.**
pub fn lend<T>(current: &Current, connection: &Value, borrower: impl FnOnce() -> PhpResult<T>) -> (PhpResult<T>, bool) {
    let start = core::get().next_serial();
    let (result, is_unspoiled) = loans::lend(current, connection, || {
        let result = borrower();
        free_deferred_to_clean_up().map_err(|late| late.superseding(&result)).and(result)
    });
    let has_new_claim =
        Usage::existing(current).is_some_and(|usage| usage.own.borrow().keys().any(|&claim| claim > start));
    (result, is_unspoiled && !has_new_claim)
}
