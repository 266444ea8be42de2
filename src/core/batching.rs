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
    /// For a question that is about to be sent on `fd`. It is held only if the next task has just got input, and
    /// so will probably ask too. Any other may compute, and the server should work meanwhile.
    #[inline(never)]
    pub fn offer_question(&self, fd: RawFd) {
        self.offer(fd, |next| matches!(next, Woken::Ready(_)));
    }

    /// For the end of a response that is about to be sent on `fd`.
    #[inline(never)]
    pub fn offer_response(&self, fd: RawFd) {
        self.offer(fd, |_| true);
    }

    /// `may_send` judges the next task of this pass, by what woke it.
    #[inline(always)]
    fn offer(&self, fd: RawFd, may_send: impl Fn(Woken) -> bool) {
        let is_sender = |job: &Job| matches!(job, Job::Resume(task) if may_send(task.woken.get()));
        let pays = self.batch_trial.borrow_mut().count();
        if pays && self.budget.get() > 0 && self.queue.borrow().jobs.front().is_some_and(is_sender) {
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
