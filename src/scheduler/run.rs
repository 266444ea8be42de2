//! The loop: running what is queued, then asking the reactor for more.

use super::park::cannot_wait;
use super::strand::State;
use super::{Job, Scheduler, Signals, Strand, Woken};
use crate::cache::prefetch_shared;
use crate::engine::fiber::{Back, Context, Fiber, OwnedFiber};
use crate::engine::{self, PhpResult, Thrown, signals};
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;

impl Scheduler {
    /// Turns the loop until `guest` is resumed (true), or until Revolt has to take over (false).
    pub(super) fn drive(&self, guest: &Strand) -> PhpResult<bool> {
        while guest.state.get() != State::Running {
            if self.budget.get() == 0 {
                if self.is_hosted_by_revolt() {
                    return Ok(false);
                }
                if self.is_stuck() {
                    self.break_deadlock()?;
                }
                self.turn(self.has_queued_jobs().then_some(Duration::ZERO))?;
            }
            self.step()?;
        }
        Ok(true)
    }

    pub(super) fn is_stuck(&self) -> bool {
        !self.has_queued_jobs() && self.descriptor_waits.get() == 0 && self.reactor.borrow().timers.next().is_none()
    }

    /// Waits for events, for at most `limit`, and grants a budget for all that is then queued.
    pub fn turn(&self, limit: Option<Duration>) -> PhpResult {
        signals::dispatch()?;
        if self.has_signalled_strands.get() {
            self.interrupt_waits()?;
        }
        // A signal handler may have queued something.
        let limit = if self.has_queued_jobs() { Some(Duration::ZERO) } else { limit };
        let mut events = self.events.take();
        let turned = self.reactor.borrow_mut().turn(limit, &mut events);
        events.drain(..).for_each(|(target, event)| self.deliver(target, event));
        self.events.set(events);
        match turned {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                self.note_signal();
                self.interrupt_waits()?;
            }
            other => other.map_err(|error| cannot_wait(&error))?,
        }
        self.budget.set(self.queue.borrow().len());
        Ok(())
    }

    /// Marks the waits that are in progress, for the loop's next turn.
    #[cold]
    pub fn note_signal(&self) {
        self.strands().iter().for_each(|strand| strand.is_signalled.set(true));
        self.has_signalled_strands.set(true);
    }

    /// A signal that the script handles ends the waits that it would have ended natively.
    #[cold]
    fn interrupt_waits(&self) -> PhpResult {
        let restarts = signals::handlers_restart()?;
        signals::dispatch()?;
        self.has_signalled_strands.set(false);
        for strand in self.strands().into_iter().filter(|strand| strand.is_signalled.take()) {
            let is_interrupted = match strand.signals.get() {
                Signals::Ignored => false,
                Signals::Interrupt => !restarts.is_empty(),
                Signals::InterruptUnlessRestarting => restarts.contains(&false),
            };
            if is_interrupted {
                self.wake(&strand, Woken::Signalled);
            }
        }
        Ok(())
    }

    /// Takes the job at the front of the queue, if it resumes a strand that is `wanted` and the budget allows.
    #[inline]
    fn next_resume(&self, wanted: impl Fn(&Strand) -> bool) -> Option<Rc<Strand>> {
        let mut queue = self.queue.borrow_mut();
        let is_due = |job: &mut Job| self.budget.get() > 0 && matches!(job, Job::Resume(strand) if wanted(strand));
        let Job::Resume(strand) = queue.pop_front_if(is_due)? else { return None };
        self.budget.update(|budget| budget - 1);
        let upcoming = |index| match queue.get(index) {
            Some(Job::Resume(strand)) => Some(strand),
            _ => None,
        };
        // Each stage reads what the one after it loaded a switch ago.
        upcoming(0).inspect(|strand| strand.footprint.borrow().prefetch());
        upcoming(0).and_then(|strand| strand.fiber.as_ref()).inspect(|fiber| fiber.prefetch());
        upcoming(1).and_then(|strand| strand.fiber.as_ref()).inspect(|fiber| fiber.prefetch_object());
        upcoming(2).inspect(|strand| prefetch_shared(strand));
        Some(strand)
    }

    /// Runs the next job, if the budget allows one, and those that it hands over to.
    #[inline(always)]
    pub(super) fn step(&self) -> PhpResult {
        if !self.has_queued_jobs() {
            self.budget.set(0);
        }
        match self.next_resume(|_| true) {
            // A guest that an exception ended the wait of has left this job behind.
            Some(strand) if strand.state.get() != State::Ready => {}
            Some(strand) => {
                strand.state.set(State::Running);
                match strand.fiber {
                    Some(_) => self.dispatch(&strand)?,
                    None => self.resume_guest(&strand)?,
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

    #[inline(always)]
    fn dispatch(&self, worker: &Rc<Strand>) -> PhpResult {
        let outer = self.dispatcher.replace(Some(Context::current()));
        let ran = self.switch_to(worker, None);
        self.dispatcher.set(outer);
        ran
    }

    /// Stops the running worker, whose `fiber` this is. If the loop would only switch to another
    /// worker next, this goes there directly, which halves the switches. **Suspends.**
    #[inline(always)]
    pub(super) fn stop(&self, fiber: &OwnedFiber) {
        let is_dispatched = self.dispatcher.get().is_some_and(|context| fiber.was_resumed_from(context));
        let uncaught = self.uncaught.take();
        let may_hand_over = is_dispatched && uncaught.is_none() && self.budget.get() > 0;
        self.uncaught.set(uncaught);
        // SAFETY: a successor is ready or idle, and a worker at work holds its own strand.
        unsafe { fiber.park(may_hand_over.then(|| self.successor(fiber.fiber())).flatten()) }
    }

    #[inline(never)]
    fn successor(&self, own: Fiber) -> Option<Fiber> {
        let other = |strand: &Strand| strand.fiber.as_ref().map(OwnedFiber::fiber).filter(|&fiber| fiber != own);
        if let Some(ready) = self.next_resume(|strand| other(strand).is_some() && strand.state.get() == State::Ready) {
            ready.state.set(State::Running);
            return other(&ready);
        }
        // It takes itself out of the pool.
        self.is_start_due().then(|| other(self.idle.borrow().last()?)).flatten()
    }

    /// Runs a worker that is new, idle or parked; or, with `throwing`, one that PHP suspended.
    #[inline(always)]
    pub(super) fn switch_to(&self, worker: &Rc<Strand>, throwing: Option<Thrown>) -> PhpResult {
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

    #[inline]
    pub(super) fn release_retired(&self) -> PhpResult {
        if self.retired.borrow().is_empty() { Ok(()) } else { self.drop_retired() }
    }

    #[inline(never)]
    fn drop_retired(&self) -> PhpResult {
        // A destructor may resume a task, which must come back to it.
        let dispatcher = self.dispatcher.take();
        drop(self.retired.take());
        self.dispatcher.set(dispatcher);
        Thrown::check()
    }

    /// Every started task, then every waiting guest.
    pub(super) fn strands(&self) -> Vec<Rc<Strand>> {
        let mut strands: Vec<_> = self.top.subtree().iter().flat_map(|node| node.started.list()).collect();
        strands.sort_unstable_by_key(|strand| strand.id());
        strands.extend(self.guests.list());
        strands
    }

    /// Whether a strand is in a wait, other than for the end of its scope.
    pub fn has_parked_calls(&self) -> bool {
        self.strands().iter().any(|strand| strand.is_waiting() && !strand.is_joining.get())
    }

    /// Throws one `Error` from every wait that nothing can end. Scopes then end as on any failure.
    #[cold]
    pub(super) fn break_deadlock(&self) -> PhpResult {
        let error = Thrown::error(&self.describe_deadlock());
        let mut is_broken = false;
        for strand in self.strands() {
            if strand.state.get() == State::Parked && !strand.is_joining.get() {
                strand.injected.set(Some(error.clone()));
                self.notify(&strand);
            } else if strand.is_suspended_by_php() {
                self.switch_to(&strand, Some(error.clone()))?;
            } else {
                continue;
            }
            is_broken = true;
        }
        if is_broken { Ok(()) } else { Err(error) }
    }
}

impl Strand {
    pub(super) fn is_suspended_by_php(&self) -> bool {
        self.fiber.as_ref().is_some_and(|fiber| fiber.fiber().is_suspended_by_php())
    }
}
