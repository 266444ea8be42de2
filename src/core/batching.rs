//! When a task's message may wait for those of the tasks that run after it. `sys/batch.rs` says why.

use super::run_queue::Job;
use super::{Scheduler, Woken, any_exists, existing};
use crate::sys::Instant;
use std::os::fd::RawFd;

/// For code that is about to block, or to do something that must not overtake a held message. Safe on any thread.
#[inline(always)]
pub fn release_messages() {
    if any_exists() {
        existing().inspect(|scheduler| scheduler.release_messages());
    }
}

impl Scheduler {
    /// For a message on `fd` after which the task has nothing to do but wait. It is held only if the next task in
    /// this pass has just got input too, and so is likely to send one of its own.
    #[inline]
    pub fn offer_message(&self, fd: RawFd) {
        let has_input = |job: &Job| matches!(job, Job::Resume(task) if matches!(task.woken.get(), Woken::Ready(_)));
        if self.budget.get() > 0 && self.queue.borrow().jobs.front().is_some_and(has_input) {
            self.batch.borrow_mut().add(fd, Instant::now());
        } else {
            self.release_messages();
        }
    }

    #[inline(always)]
    pub fn release_messages(&self) {
        if !self.batch.borrow().is_empty() {
            self.release_batch();
        }
    }

    #[inline(never)]
    fn release_batch(&self) {
        self.batch.borrow_mut().release(Instant::now());
    }
}
