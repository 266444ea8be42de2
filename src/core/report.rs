//! Describing the live tasks, for `Scope::tasks()`, the dump signal and deadlocks.

use super::task::Assignment;
use super::task::State;
use super::{Current, Scheduler, Task};
use crate::engine::{Frame, Site, Value};
use crate::sys::Instant;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;
use std::rc::Rc;
use std::time::Duration;

/// Frames of these are the machinery of a wait, not its place.
const MACHINERY: &[&str] = &["Amp\\", "Revolt\\", "Phaenon\\Concurrent\\", "Phaenon\\Internal\\", "Phaenon\\Revolt\\"];
const DEADLOCK_LINES: usize = 100;
/// Tasks may spawn each other to any depth.
const DEEPEST_INDENT: usize = 20;
const DUMPED_FRAMES: usize = 30;

pub struct TaskReport {
    pub id: u64,
    pub spawner: u64,
    opener: u64,
    pub spawned: Site,
    /// The identity of its ticket.
    pub ticket: usize,
    pub started: Option<Rc<Task>>,
}

impl TaskReport {
    /// The task that spawned it; or, once that has ended, the one that opened its scope.
    pub fn parent(&self, live: &FxHashSet<u64>) -> Option<u64> {
        [self.spawner, self.opener].into_iter().find(|id| live.contains(id))
    }
}

impl Task {
    /// Lets `read`, which must not switch fibers, see the stack of a task that is waiting.
    fn with_stack<T>(&self, read: impl FnOnce(Frame) -> T) -> Option<T> {
        let top = match self.state.get() {
            State::Parked | State::Ready | State::Frozen => self.frame.get(),
            _ if self.is_suspended_by_php() => self.fiber.as_ref()?.fiber().top(),
            _ => return None,
        };
        // SAFETY: the task stopped in that frame, and has not gone on.
        Some(read(unsafe { top.frame() }))
    }

    /// The stack of a task that is waiting, as `debug_backtrace()` gives it.
    pub fn backtrace(&self) -> Option<Value> {
        self.with_stack(|top| top.backtrace())
    }

    /// For how long it has been in its wait. That is not known of one that another event loop has suspended.
    pub fn waited(&self) -> Option<Duration> {
        self.is_waiting().then(|| Instant::now().since(self.waiting_since.get()))
    }

    /// The function that the task waits in, and where it called that.
    pub fn waiting(&self) -> Option<(String, Site)> {
        self.with_stack(|top| {
            let called = top.stack().skip(1).take_while(|frame| frame.is_under(MACHINERY)).last().unwrap_or(top);
            (format!("{}()", called.name()), called.caller().map(Frame::site).unwrap_or_default())
        })
    }
}

/// Writes what `task` is doing, and the calls that led there.
fn describe_stack(text: &mut String, task: &Task, running: Option<&Current>, indent: usize) {
    let mut write_calls = |doing: &str, top: Frame| {
        _ = writeln!(text, "{doing}");
        let bottom = task.fiber.as_ref().map(|fiber| fiber.fiber().bottom());
        let own = top.stack().take_while(|frame| Some(frame.id()) != bottom).filter(|frame| !frame.site().is_ours());
        for frame in own.take(DUMPED_FRAMES) {
            let name = Some(frame.name()).filter(|name| !name.is_empty()).map_or("{main}".into(), |name| name + "()");
            _ = writeln!(text, "{:indent$}    {name} at {}", "", frame.site());
        }
    };
    let waited = task.waited().map_or("waits".into(), |time| format!("has waited {:.3} s", time.as_secs_f64()));
    if let Some((call, _)) = task.waiting() {
        task.with_stack(|top| write_calls(&format!("{waited} in {call}"), top));
    } else if running.is_some_and(|running| std::ptr::eq(&*running.task, task)) {
        Frame::with_current(|top| write_calls("is running", top));
    } else {
        text.push_str("is running\n");
    }
}

impl Scheduler {
    pub(super) fn for_each_unstarted(&self, mut visit: impl FnMut(&Assignment)) {
        let (exclusions, running) = (self.exclusions.borrow(), self.queue.borrow());
        let queues = exclusions.iter().map(|exclusion| &exclusion.held).chain([&*running]);
        queues.flat_map(|queue| &queue.unstarted).for_each(|task| visit(&task.assignment));
    }

    /// The tasks of all scopes, in the order in which they were spawned.
    pub fn list_tasks(&self) -> Vec<TaskReport> {
        let mut reports = Vec::new();
        let mut add = |task: &Assignment, started| {
            if !Rc::ptr_eq(task.supervisor.cancel_scope(), &self.top.borrow()) {
                let (spawned, ticket) = (task.site.clone(), task.ticket.identity());
                let opener = task.supervisor.cancel_scope().opener.borrow().as_ref().map_or(0, |opener| opener.id());
                reports.push(TaskReport { id: task.id, spawner: task.spawner, opener, spawned, ticket, started });
            }
        };
        for task in self.tasks() {
            task.assignment.borrow().iter().for_each(|assignment| add(assignment, Some(task.clone())));
        }
        self.for_each_unstarted(|assignment| add(assignment, None));
        reports.sort_by_key(|report| report.id);
        reports
    }

    /// Whether any spawned task exists besides `task`.
    pub fn has_tasks_besides(&self, task: &Task) -> bool {
        self.top().subtree().iter().map(|scope| scope.live_tasks()).sum::<usize>() > usize::from(task.fiber.is_some())
    }

    /// The tree of all tasks, each with its stack. It runs no PHP code.
    pub(super) fn describe_tasks(&self) -> String {
        let (tasks, running) = (self.list_tasks(), Current::find());
        let mut callers: Vec<_> = self.callers.borrow().iter().cloned().collect();
        callers.extend(running.iter().map(|it| it.task.clone()).filter(|it| it.fiber.is_none() && !it.is_waiting()));
        let mut text = format!("Phaenon: process {} has {} tasks\n", std::process::id(), tasks.len());
        for caller in callers {
            text.push_str("the caller ");
            describe_stack(&mut text, &caller, running.as_ref(), 0);
        }
        let (live, mut children) = (tasks.iter().map(|task| task.id).collect(), FxHashMap::<_, Vec<_>>::default());
        tasks.iter().rev().for_each(|task| children.entry(task.parent(&live)).or_default().push(task));
        let mut pending: Vec<_> = children.remove(&None).into_iter().flatten().map(|task| (task, 2)).collect();
        while let Some((task, indent)) = pending.pop() {
            _ = write!(text, "{:indent$}task {}, spawned at {}, ", "", task.id, task.spawned);
            match &task.started {
                Some(started) => describe_stack(&mut text, started, running.as_ref(), indent),
                None => text.push_str("is queued\n"),
            }
            let deeper = DEEPEST_INDENT.min(indent + 2);
            pending.extend(children.remove(&Some(task.id)).into_iter().flatten().map(|child| (child, deeper)));
        }
        text
    }

    pub(super) fn describe_deadlock(&self) -> String {
        let mut text = String::from("Deadlock: nothing can end these waits");
        let tasks = self.tasks();
        for task in tasks.iter().take(DEADLOCK_LINES) {
            let Some((call, site)) = task.waiting() else { continue };
            _ = match task.assignment.borrow().as_ref() {
                Some(task) => {
                    write!(text, "\n  task {}, spawned at {}, waits in {call} at {site}", task.id, task.site)
                }
                None => write!(text, "\n  the caller waits in {call} at {site}"),
            };
        }
        if tasks.len() > DEADLOCK_LINES {
            _ = write!(text, "\n  and {} more", tasks.len() - DEADLOCK_LINES);
        }
        text
    }
}
