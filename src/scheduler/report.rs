//! Describing the live tasks, for `Scope::tasks()` and for deadlocks.

use super::strand::State;
use super::worker::Assignment;
use super::{Scheduler, Strand};
use crate::engine::{Frame, Site};
use std::fmt::Write;
use std::rc::Rc;

/// Frames of these are the machinery of a wait, not its place.
const MACHINERY: &[&str] = &["Amp\\", "Revolt\\", "Phaenon\\"];
const DEADLOCK_LINES: usize = 100;

pub struct TaskReport {
    pub id: u64,
    pub spawned: Site,
    pub has_started: bool,
    /// The function that the task called, and where.
    pub waiting: Option<(String, Site)>,
}

impl Strand {
    fn waiting(&self) -> Option<(String, Site)> {
        let top = match self.state.get() {
            State::Parked | State::Ready | State::Frozen => self.frame.get(),
            _ if self.is_suspended_by_php() => self.fiber.as_ref()?.fiber().top(),
            _ => return None,
        };
        let machinery = top.stack().skip(1).take_while(|frame| frame.is_under(MACHINERY));
        let called: Frame = machinery.last().unwrap_or(top);
        Some((format!("{}()", called.name()), called.caller().unwrap_or_default().site()))
    }
}

impl Scheduler {
    /// The tasks of all scopes, in the order in which they were spawned.
    pub fn tasks(&self) -> Vec<TaskReport> {
        let report = |task: &Assignment, strand: Option<&Strand>| {
            (!Rc::ptr_eq(task.supervisor.node(), &self.top)).then(|| TaskReport {
                id: task.serial,
                spawned: task.site.clone(),
                has_started: strand.is_some(),
                waiting: strand.and_then(Strand::waiting),
            })
        };
        let strands = self.strands();
        let started = strands.iter().filter_map(|strand| report(strand.assignment.borrow().as_ref()?, Some(strand)));
        started.chain(self.unstarted.borrow().iter().filter_map(|task| report(&task.assignment, None))).collect()
    }

    pub(super) fn describe_deadlock(&self) -> String {
        let mut text = String::from("Deadlock: nothing can end these waits");
        let strands = self.strands();
        for strand in strands.iter().take(DEADLOCK_LINES) {
            let Some((call, site)) = strand.waiting() else { continue };
            _ = match strand.assignment.borrow().as_ref() {
                Some(task) => {
                    write!(text, "\n  task {}, spawned at {}, waits in {call} at {site}", task.serial, task.site)
                }
                None => write!(text, "\n  the caller waits in {call} at {site}"),
            };
        }
        if strands.len() > DEADLOCK_LINES {
            _ = write!(text, "\n  and {} more", strands.len() - DEADLOCK_LINES);
        }
        text
    }
}
