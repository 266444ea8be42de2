//! A number of permits. The first waiter holds a lock while it waits for one, and the others queue there.

use super::{Abort, Blocker, Condition, Current, Lock, Queue, Terms, Ticket, Wait, get};
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub struct Semaphore {
    entrance: Lock,
    holders: RefCell<Queue<Blocker>>,
    released: Condition,
    /// The scheduler's count of abandonments when the holders were last looked through.
    checked_at: Cell<u32>,
}

/// Dropping it gives the permit back.
pub struct Permit<'a>(&'a Semaphore, Ticket);

impl Semaphore {
    fn has_room(&self, permits: usize) -> bool {
        let abandonments = get().abandonments.get();
        if self.checked_at.replace(abandonments) != abandonments {
            self.holders.borrow_mut().retain(|holder| !holder.task.is_gone());
        }
        self.holders.borrow().len() < permits
    }

    /// `terms` is asked only if the task has to wait. **Suspends.**
    pub fn acquire(
        &self,
        current: &Current,
        permits: usize,
        terms: impl FnOnce() -> Terms,
    ) -> Result<Permit<'_>, Abort> {
        if self.entrance.holder().is_some() || !self.has_room(permits) {
            let terms = terms();
            // An atomic task cannot wait behind others, whose code would have to run first.
            let _first = if terms.is_atomic { None } else { Some(self.entrance.acquire(current, || terms)?) };
            let wait = Wait { condition: Some(&self.released), ..Wait::default() };
            while !self.has_room(permits) {
                current.wait_for_tasks(&wait, terms, || self.holders.borrow().iter().cloned().collect())?;
            }
        }
        let holder = Blocker::with_tasks_since(&current.task, get().next_serial());
        Ok(Permit(self, self.holders.borrow_mut().push(holder)))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let _holder = self.0.holders.borrow_mut().remove(self.1);
        self.0.released.notify();
    }
}
