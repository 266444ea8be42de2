//! Waiting on a key, for conditions that other code makes true.

use super::{Abort, Here, Scheduler, Wait, Woken, get};

impl Here {
    /// As [`Self::park`], and also until [`Scheduler::notify_key`]. **Suspends.**
    pub fn park_on(&self, key: usize, wait: &Wait) -> Result<Woken, Abort> {
        let scheduler = get();
        let entry = (key, scheduler.next_serial());
        scheduler.keyed.borrow_mut().insert(entry, self.strand.clone());
        let outcome = self.park(wait);
        scheduler.keyed.borrow_mut().remove(&entry);
        outcome
    }
}

impl Scheduler {
    /// Wakes all who wait on `key`, in the order in which they came.
    pub fn notify_key(&self, key: usize) {
        if self.keyed.borrow().is_empty() {
            return;
        }
        let waiters: Vec<_> =
            self.keyed.borrow().range((key, 0)..(key, u64::MAX)).map(|(_, strand)| strand.clone()).collect();
        waiters.iter().for_each(|strand| self.notify(strand));
    }
}
