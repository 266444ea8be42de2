//! What is ready to run, in order.

use super::task::Assignment;
use super::{CancelScope, Locals, Task};
use crate::engine::Value;
use crate::engine::swap::ErrorReporting;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// A task that has not started. It holds no fiber.
pub struct NewTask {
    pub(super) assignment: Assignment,
    pub(super) closure: Value,
    pub(super) argument: Option<Value>,
    pub(super) locals: Locals,
    // A pooled fiber runs one task after another with no switch in between, so what the engine would
    // hand on to a new Fiber is handed on here.
    pub(super) error_reporting: ErrorReporting,
    pub(super) collects_xml_errors: bool,
}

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

/// By id. A task that has not started, or not yet waited, is `None`.
pub(super) type Members = FxHashMap<u64, Option<Rc<Task>>>;

pub(super) enum Purpose {
    Scope(Rc<CancelScope>),
    /// One wait of this task.
    Wait(Rc<Task>),
}

/// A time in which only some tasks may run. See `exclusion.rs`.
pub(super) struct Exclusion {
    /// Only members run, so all tasks with a greater id are members too.
    pub id: u64,
    pub purpose: Purpose,
    pub members: Members,
    /// What would be the run queue without this exclusion.
    pub held: RunQueue,
}
