//! The loop: running what is queued, then asking the reactor for more.

use super::run_queue::Job;
use super::scheduler::Target;
use super::task::State;
use super::wait::cannot_wait;
use super::{EventLoop, Scheduler, Task, Woken};
use crate::engine::fiber::{Back, FiberId, OwnedFiber, StackId};
use crate::engine::swap::SetAside;
use crate::engine::{self, PhpResult, Thrown, signals};
use crate::sys::Instant;
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;

impl Scheduler {
    /// Turns the loop until `caller` is resumed, or until the event loop that it returns has to take over.
    pub(super) fn drive(&self, caller: &Task) -> PhpResult<Option<&'static dyn EventLoop>> {
        while caller.state.get() != State::Running {
            if self.budget.get() == 0 {
                if let Some(event_loop) = self.loop_in_charge() {
                    return Ok(Some(event_loop));
                }
                self.settle();
                if self.is_stuck() {
                    self.break_deadlock()?;
                }
                self.turn(self.has_queued_jobs().then_some(Duration::ZERO))?;
            }
            self.step()?;
        }
        Ok(None)
    }

    /// For when no task is running. One that PHP code has suspended did not pass through our wait.
    pub(super) fn settle(&self) {
        self.let_go();
        self.lapse_stuck_exclusions();
    }

    pub(super) fn note_loop_failure(&self) {
        self.loop_failures.update(|failures| failures + 1);
    }

    pub(super) fn is_stuck(&self) -> bool {
        !self.has_queued_jobs() && !self.expects_input() && self.reactor.borrow().timers.next().is_none()
    }

    /// Waits for events, for at most `limit`, and grants a budget for all that is then queued.
    pub fn turn(&self, limit: Option<Duration>) -> PhpResult {
        signals::dispatch()?;
        if self.has_signalled_tasks.get() {
            self.interrupt_waits()?;
        }
        // A signal handler may have queued something.
        let limit = if self.has_queued_jobs() { Some(Duration::ZERO) } else { limit };
        let mut events = self.events.take();
        let turned = self.reactor.borrow_mut().turn(limit, &mut events);
        if self.descriptor_waits.get() > 0 && !events.is_empty() {
            self.heard_at.update(|earlier| earlier.map(|_| Instant::now()));
        }
        // A task that atomic code holds back would be reported at every turn, and keep the loop from sleeping.
        let is_awake = |target: &Target| matches!(target, Target::Task(task) if task.state.get() == State::Ready);
        if self.is_excluding() && events.iter().any(|(target, _)| is_awake(target)) {
            self.reactor.borrow_mut().mute(is_awake);
        }
        events.drain(..).for_each(|(target, event)| self.deliver(target, event));
        self.events.set(events);
        match turned {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                self.note_signal();
                self.interrupt_waits()?;
            }
            other => other.map_err(cannot_wait).inspect_err(|_| self.note_loop_failure())?,
        }
        if self.look_for_suspended.take() {
            self.unwind_suspended()?;
        }
        self.turned_at.update(|earlier| earlier.map(|_| Instant::now()));
        self.budget.set(self.queue.borrow().jobs.len());
        self.extra_jobs.set(0);
        Ok(())
    }

    /// Marks the waits that the signals which have just come would have ended natively, for the loop's
    /// next turn. Returns what [`signals::take_arrivals`] does.
    pub fn note_signal(&self) -> Option<bool> {
        let restarts = signals::take_arrivals()?;
        let tasks = self.tasks().into_iter();
        tasks.filter(|task| task.signals.get().ends_wait(restarts)).for_each(|task| task.is_signalled.set(true));
        self.has_signalled_tasks.set(true);
        Some(restarts)
    }

    fn interrupt_waits(&self) -> PhpResult {
        signals::dispatch()?;
        self.has_signalled_tasks.set(false);
        self.tasks().iter().filter(|task| task.is_signalled.take()).for_each(|task| self.wake(task, Woken::Signalled));
        Ok(())
    }

    /// Takes the job at the front of the queue, if it resumes a task that is `wanted` and the budget allows.
    #[inline(always)]
    fn next_resume(&self, mut wanted: impl FnMut(&Task) -> bool) -> Option<Rc<Task>> {
        let queue = &mut self.queue.borrow_mut().jobs;
        let is_due = self.budget.get() > 0 && matches!(queue.front(), Some(Job::Resume(task)) if wanted(task));
        let Job::Resume(task) = is_due.then(|| queue.pop_front())?? else { return None };
        self.budget.update(|budget| budget - 1);
        Some(task)
    }

    /// Runs the next job, if the budget allows one, and those that it hands over to.
    pub(super) fn step(&self) -> PhpResult {
        if !self.has_queued_jobs() {
            self.budget.set(0);
        }
        match self.next_resume(|_| true) {
            // A caller that an exception ended the wait of has left this job behind.
            Some(task) if task.state.get() != State::Ready => {}
            Some(task) => {
                task.state.set(State::Running);
                match task.fiber {
                    Some(_) => self.dispatch(&task)?,
                    None => self.resume_caller(&task)?,
                }
            }
            None if self.budget.get() > 0 => self.start_tasks()?,
            None => {}
        }
        self.uncaught.take().map_or(Ok(()), Err)
    }

    fn start_tasks(&self) -> PhpResult {
        match self.hire() {
            Ok(worker) => self.dispatch(&worker),
            Err(lack) => self.next_start().map_or(Ok(()), |task| self.conclude(task.assignment, Err(lack))),
        }
    }

    fn dispatch(&self, worker: &Rc<Task>) -> PhpResult {
        let outer = self.dispatcher.replace(Some(StackId::current()));
        // Code that waits in another event loop has not set its own aside.
        let set_aside = SetAside::all();
        let ran = self.switch_to(worker, None);
        drop(set_aside);
        self.dispatcher.set(outer);
        ran
    }

    /// Stops the running worker, whose `fiber` this is. If the loop would only switch to another
    /// worker next, this goes there directly, which halves the switches.
    /// **Suspends.**
    #[inline(always)]
    pub(super) fn stop(&self, fiber: &OwnedFiber) {
        let is_dispatched = self.dispatcher.get().is_some_and(|stack| fiber.was_resumed_from(stack));
        let may_hand_over = is_dispatched && self.uncaught.borrow().is_none() && self.budget.get() > 0;
        let successor = if may_hand_over { self.successor(fiber.id()) } else { None };
        // SAFETY: a successor is ready or idle, and a worker at work holds its own task.
        unsafe { fiber.park(successor) };
    }

    #[inline(always)]
    fn successor(&self, own: FiberId) -> Option<FiberId> {
        let other = |task: &Task| task.fiber.as_ref().map(OwnedFiber::id).filter(|&fiber| fiber != own);
        let mut fiber = None;
        let is_wanted = |task: &Task| {
            fiber = other(task);
            fiber.is_some() && task.state.get() == State::Ready
        };
        let Some(ready) = self.next_resume(is_wanted) else { return self.starter().filter(|&fiber| fiber != own) };
        ready.state.set(State::Running);
        fiber
    }

    /// An idle worker, if a start is due. It takes itself out of the pool.
    fn starter(&self) -> Option<FiberId> {
        self.is_start_due().then(|| Some(self.idle.borrow().last()?.fiber.as_ref()?.id())).flatten()
    }

    /// Runs a worker that is new, idle or parked; or, with `throwing`, one that PHP suspended.
    pub(super) fn switch_to(&self, worker: &Rc<Task>, throwing: Option<Thrown>) -> PhpResult {
        let fiber = worker.fiber.as_ref().expect("a worker has a fiber");
        // SAFETY: each caller has checked the state that this function asks for.
        match unsafe { fiber.resume(throwing) } {
            Back::Normally => self.release_retired(),
            Back::Throwing(exit) => Err(exit),
            Back::BailingOut => {
                self.abandon();
                engine::bail_out()
            }
        }
    }

    pub(super) fn release_retired(&self) -> PhpResult {
        if self.retired.borrow().is_empty() { Ok(()) } else { self.drop_retired() }
    }

    fn drop_retired(&self) -> PhpResult {
        // A destructor may resume a task, which must come back to it.
        let dispatcher = self.dispatcher.take();
        drop(self.retired.take());
        self.dispatcher.set(dispatcher);
        Thrown::check()
    }

    /// Every started task, then every waiting caller.
    pub(super) fn tasks(&self) -> Vec<Rc<Task>> {
        let mut tasks: Vec<_> = self.top().subtree().iter().flat_map(|scope| scope.started_tasks()).collect();
        tasks.extend(self.callers.borrow().iter().cloned());
        tasks.sort_unstable_by_key(|task| (task.fiber.is_none(), task.id()));
        tasks
    }

    /// Whether a task is in a wait, other than for the end of its scope.
    pub fn has_parked_calls(&self) -> bool {
        self.tasks().iter().any(|task| task.is_waiting() && !task.is_joining.get())
    }

    /// Throws one `Error` from every wait that nothing can end. Scopes then end as on any failure.
    pub(super) fn break_deadlock(&self) -> PhpResult {
        let error = Thrown::error(&self.describe_deadlock());
        let mut is_broken = false;
        for task in self.tasks() {
            if task.state.get() == State::Parked && !task.is_joining.get() {
                task.injected.set(Some(error.clone()));
                self.notify(&task);
            } else if task.is_suspended_by_php() {
                self.switch_to(&task, Some(error.clone()))?;
            } else {
                continue;
            }
            is_broken = true;
        }
        if !is_broken {
            self.note_loop_failure();
            return Err(error);
        }
        Ok(())
    }
}
