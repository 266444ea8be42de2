//! The one lock. It is fair, and free again once its holder has ended by any route.

use super::lock_state::{LockState, Owner, Shares};
use super::{Abort, Blocker, Current, Task, Terms, Wait, existing, get};
use std::cell::RefCell;
use std::rc::Rc;

impl Owner for Rc<Task> {
    fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(self, other)
    }

    fn is_gone(&self) -> bool {
        Task::is_gone(self)
    }
}

#[derive(Default)]
pub struct Lock(RefCell<LockState<Rc<Task>>>);

const UNRESERVED: Shares = &|_| false;

fn wake(tasks: impl IntoIterator<Item = Rc<Task>>) {
    for task in tasks {
        if let Some(scheduler) = existing() {
            scheduler.notify(&task);
        }
    }
}

impl Lock {
    pub fn holder(&self) -> Option<Rc<Task>> {
        self.0.borrow().holder().filter(|holder| !holder.is_gone()).cloned()
    }

    pub fn is_held_by(&self, task: &Rc<Task>) -> bool {
        self.0.borrow().is_held_by(task)
    }

    pub fn is_free(&self) -> bool {
        self.0.borrow().holder().is_none()
    }

    pub fn has_waiters(&self) -> bool {
        self.0.borrow().has_waiters()
    }

    /// Whether no reservation keeps out one who `shares` these.
    pub fn admits(&self, shares: Shares) -> bool {
        self.0.borrow().admits(shares)
    }

    pub fn try_acquire(&self, owner: &Rc<Task>) -> bool {
        self.try_acquire_sharing(owner, UNRESERVED)
    }

    pub fn try_acquire_sharing(&self, owner: &Rc<Task>, shares: Shares) -> bool {
        let has_it = self.0.borrow_mut().try_acquire(owner, shares);
        has_it || self.reclaim_and_try(owner, shares)
    }

    fn reclaim_and_try(&self, owner: &Rc<Task>, shares: Shares) -> bool {
        self.reclaim();
        self.0.borrow_mut().try_acquire(owner, shares)
    }

    /// Takes back what tasks that are gone had.
    pub fn reclaim(&self) {
        let woken = self.0.borrow_mut().reclaim();
        wake(woken);
    }

    /// `terms` is asked only if the task has to wait. **Suspends.**
    pub fn acquire(&self, current: &Current, terms: impl Fn() -> Terms) -> Result<LockGuard<'_>, Abort> {
        let mut has_queued = false;
        while !self.try_acquire(&current.task) && !self.queue(current, terms(), UNRESERVED, has_queued)? {
            has_queued = true;
        }
        Ok(LockGuard(self, current.task.clone()))
    }

    /// Waits after a failed try. False means that the task must try again, and if it has to, queue again
    /// with `has_queued`, which keeps its place. **Suspends.**
    pub fn queue(&self, current: &Current, terms: Terms, shares: Shares, has_queued: bool) -> Result<bool, Abort> {
        // Under an exclusion, those who queued earlier could not run.
        let is_urgent = has_queued || terms.is_atomic || get().is_excluding();
        let position = self.0.borrow_mut().enqueue(&current.task, shares, is_urgent);
        while self.0.borrow().is_queued(position) {
            if let Err(abort) = current.wait_for_tasks(&Wait::default(), terms, || self.blockers()) {
                self.0.borrow_mut().leave_queue(position);
                self.release(&current.task);
                return Err(abort);
            }
            self.reclaim();
        }
        Ok(self.is_held_by(&current.task))
    }

    /// Who must get on before anybody else can have it.
    pub fn blockers(&self) -> Vec<Blocker> {
        let state = self.0.borrow();
        let reservers = state.reservations().map(|(id, task)| Blocker::with_tasks_since(task, id));
        state.holder().map(Blocker::alone).into_iter().chain(reservers).collect()
    }

    /// Does nothing unless `owner` has it.
    pub fn release(&self, owner: &Rc<Task>) {
        let next = self.0.borrow_mut().release(owner);
        if next.is_some() {
            wake(next);
        }
    }

    /// From now on it goes only to those who share the reservation, whose id is returned.
    pub fn reserve(&self, reserver: &Rc<Task>) -> u64 {
        let id = get().next_serial();
        self.0.borrow_mut().reserve(id, reserver);
        id
    }

    pub fn unreserve(&self, id: u64) {
        let woken = self.0.borrow_mut().unreserve(id);
        wake(woken);
    }

    /// Has the next waiter try again, for when the reason for a reservation may have passed unseen.
    pub fn recall_first(&self) {
        let first = self.0.borrow_mut().recall_first();
        wake(first);
    }
}

/// Dropping it releases the lock.
pub struct LockGuard<'a>(&'a Lock, Rc<Task>);

impl Drop for LockGuard<'_> {
    fn drop(&mut self) {
        self.0.release(&self.1);
    }
}
