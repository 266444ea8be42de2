//! What is ready to run, in order.

use super::{NewTask, Task};
use std::collections::VecDeque;
use std::rc::Rc;

pub(super) enum Job {
    /// Of the first of the unstarted tasks.
    Start,
    Resume(Rc<Task>),
}

#[derive(Default)]
pub(super) struct RunQueue {
    pub jobs: VecDeque<Job>,
    /// One for each [`Job::Start`]. They are kept apart so that a job is small.
    pub unstarted: VecDeque<NewTask>,
}

/// A job with all that belongs to it.
pub(super) enum Ready {
    New(NewTask),
    Woken(Rc<Task>),
}

impl Ready {
    pub fn id(&self) -> u64 {
        match self {
            Self::New(task) => task.assignment.id,
            Self::Woken(task) => task.id(),
        }
    }
}

impl RunQueue {
    #[inline(always)]
    pub fn push(&mut self, ready: Ready) {
        match ready {
            Ready::New(task) => {
                self.unstarted.push_back(task);
                self.jobs.push_back(Job::Start);
            }
            Ready::Woken(task) => self.jobs.push_back(Job::Resume(task)),
        }
    }

    pub fn drain(mut self) -> impl Iterator<Item = Ready> {
        self.jobs.into_iter().filter_map(move |job| match job {
            Job::Start => self.unstarted.pop_front().map(Ready::New),
            Job::Resume(task) => Some(Ready::Woken(task)),
        })
    }
}
