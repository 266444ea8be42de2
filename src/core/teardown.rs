//! The ways in which tasks end other than by finishing: exit, fatal errors, `fork()` and shutdown.

use super::run_queue::{Job, Ready, RunQueue};
use super::scheduler::Target;
use super::task::State;
use super::{CancelScope, Current, Scheduler, Task};
use super::{Component, tell_components};
use crate::engine::Slot;
use crate::engine::fiber::Stack;
use crate::engine::request::RequestGlobals;
use crate::engine::{self, PhpResult, Thrown};
use crate::sys;
use std::rc::Rc;

impl Scheduler {
    /// Unwinds the started tasks of `scope` as `exit()` would. Each ends its own inner scopes so.
    pub fn unwind(&self, scope: &CancelScope) {
        for task in scope.started_tasks() {
            // A task that is running is further down this stack, where the exit will arrive.
            let throwing = match task.state.get() {
                State::Parked | State::Ready | State::Frozen => {
                    task.injected.replace(Some(Thrown::exit_of_task())).into_iter().for_each(Thrown::dismiss);
                    None
                }
                State::Running if task.is_suspended_by_php() => Some(Thrown::exit_of_task()),
                State::Running | State::Abandoned => continue,
            };
            task.is_dying.set(true);
            task.state.set(State::Running);
            self.switch_to(&task, throwing).unwrap_or_else(Thrown::dismiss);
        }
    }

    /// Sends an exit that has ended a task of `scope` to the opener of the nearest scope that contains
    /// exits, ahead of all that is ready. It fails if there is none.
    pub(super) fn contain_exit(&self, scope: &Rc<CancelScope>, exit: Thrown) -> PhpResult {
        let container =
            std::iter::successors(Some(scope), |scope| scope.parent()).find(|scope| scope.contains_exit.get());
        let opener = container
            .filter(|_| exit.is_script_exit() && !(engine::has_bailed_out() && RequestGlobals::has_fatal_error()))
            .and_then(|it| it.opener.borrow().clone());
        let Some(opener) = opener.filter(|opener| matches!(opener.state.get(), State::Parked | State::Ready)) else {
            return Err(exit);
        };
        opener.injected.replace(Some(exit)).into_iter().for_each(Thrown::dismiss);
        opener.state.set(State::Ready);
        self.queue.borrow_mut().jobs.push_front(Job::Resume(opener));
        self.budget.update(|budget| budget + 1);
        Ok(())
    }

    /// Notices a fatal error that passed by none of our frames.
    pub fn recover(&self) {
        if engine::is_after_fatal_error() && !self.bailout_seen.get() {
            self.abandon();
        }
    }

    /// After a fatal error: gives up on all tasks and scopes without running any of their code, so
    /// that shutdown functions start afresh. PHP frees what they held with the rest of the request.
    #[cold]
    pub fn abandon(&self) {
        self.bailout_seen.set(engine::has_bailed_out());
        self.tasks().iter().for_each(|task| self.give_up(task));
        self.forget_waits().for_each(std::mem::forget);
        for scope in self.top().subtree().iter().skip(1) {
            scope.close();
            scope.opener.take();
            scope.live.set(0);
        }
        self.top().live.set(0);
        self.frozen.take();
        self.until_next_wait.take().into_iter().for_each(std::mem::forget);
        self.outside.forget();
        self.budget.set(0);
        self.dispatcher.take();
        self.event_loops.other.set(None);
        self.event_loops.is_alerted.set(false);
        Stack::with_current(|top| {
            top.and_resumers().for_each(|stack| [Slot::Task, Slot::Call].into_iter().for_each(|slot| stack.clear(slot)))
        });
        tell_components(Component::abandon);
    }

    /// Makes all tasks count as gone, takes their waits out of the reactor, and returns what was ready.
    fn forget_waits(&self) -> impl Iterator<Item = Ready> + use<> {
        self.abandonments.update(|count| count + 1);
        self.reactor.borrow_mut().retain(|target| matches!(target, Target::Other(_)));
        self.descriptor_waits.set(0);
        self.lapsed.take();
        let held = self.exclusions.take().into_iter().map(|exclusion| exclusion.held);
        held.chain([self.queue.take()]).flat_map(RunQueue::drain)
    }

    fn give_up(&self, task: &Rc<Task>) {
        task.state.set(State::Abandoned);
        let scope = task.assignment.borrow().as_ref().map(|assignment| assignment.supervisor.cancel_scope().clone());
        let list = scope.as_ref().map_or(&self.callers, |scope| &scope.started);
        if let Some(ticket) = task.ticket.take() {
            list.borrow_mut().remove(ticket);
        }
        self.abandoned.borrow_mut().push(task.clone());
    }

    /// If this is a forked child: leaves all other tasks to the parent, whose input they would steal.
    /// The code around the forking task goes on once that has ended.
    #[cold]
    pub fn notice_fork(&self, current: Option<&Current>) {
        if self.forks.replace(sys::fork_count()) == sys::fork_count() {
            return;
        }
        let own_scopes: Vec<_> =
            std::iter::successors(current.and_then(|it| it.scope.as_ref()), |scope| scope.parent()).collect();
        let mut around: Vec<_> = own_scopes.iter().filter_map(|scope| scope.opener.borrow().clone()).collect();
        let is_forker = |task: &Rc<Task>| current.is_some_and(|current| Rc::ptr_eq(task, &current.task));
        around.retain(|task| !is_forker(task));

        let mut lost = Vec::new();
        for task in self.tasks().iter().filter(|task| !is_forker(task)) {
            if !around.iter().any(|kept| Rc::ptr_eq(kept, task)) {
                self.give_up(task);
                lost.extend(task.take_assignment());
            } else if matches!(task.state.get(), State::Parked | State::Ready) {
                task.state.set(State::Frozen);
            }
        }
        lost.extend(
            self.forget_waits()
                .filter_map(|ready| if let Ready::New(task) = ready { Some(task.assignment) } else { None }),
        );
        for task in around.iter().chain(current.map(|current| &current.task)) {
            task.abandonments.set(self.abandonments.get());
        }
        let is_own = |scope: &&Rc<CancelScope>| own_scopes.iter().any(|own| Rc::ptr_eq(own, scope));
        self.top().subtree().iter().skip(1).filter(|scope| !is_own(scope)).for_each(CancelScope::close);
        self.frozen.replace(current.map(|current| (current.task.id(), around)));
        // The thread that interrupts the VM has stayed with the parent.
        if self.graces.get() > 0 {
            self.ask_for_interrupt();
        }
        tell_components(Component::fork);
        lost.into_iter().for_each(|task| self.lose(task));
    }

    pub(super) fn thaw_after(&self, task: u64) {
        if self.frozen.borrow().as_ref().is_some_and(|(forker, _)| *forker == task) {
            for task in self.frozen.take().into_iter().flat_map(|(_, around)| around) {
                if task.state.get() == State::Frozen {
                    task.state.set(State::Parked);
                    self.wake(&task, task.woken.get());
                }
            }
        }
    }

    /// At the end of the request: unmaps all fibers. Scopes still work, but keep none.
    pub fn shut_down(&self) {
        self.shutting_down.set(true);
        if !engine::has_bailed_out() {
            drop((self.queue.take(), self.retired.take()));
        }
        self.abandon();
        for (tasks, is_idle) in [(self.idle.take(), true), (self.abandoned.take(), false)] {
            for task in tasks {
                task.scope.take();
                std::mem::forget(task.take_assignment().map(|task| task.ticket));
                if let Some(fiber) = &task.fiber {
                    // SAFETY: the main fiber is the one running, and nothing can reach these again.
                    unsafe { fiber.discard(is_idle) };
                }
            }
        }
    }
}
