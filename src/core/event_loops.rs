//! Sharing the thread with another event loop.
//!
//! Such a loop calls [`Scheduler::tick`] when the reactor's descriptor is readable, when the next timer
//! is due, and when it is alerted.

use super::current::Runner;
use super::layers::layers;
use super::task::State;
use super::{Current, EventLoop, Scheduler, Task};
use crate::engine::fiber::{self, Fiber};
use crate::engine::swap::SetAside;
use crate::engine::{Class, PhpResult};
use crate::sys::Instant;
use std::time::Duration;

/// What an event loop must wait for before the next tick.
pub struct Ticked {
    pub has_jobs: bool,
    pub has_descriptors: bool,
    pub next_timer: Option<Instant>,
}

pub fn is_callback_fiber(fiber: Fiber) -> bool {
    layers().event_loops.iter().any(|event_loop| event_loop.runs_callbacks_in(fiber))
}

impl Scheduler {
    pub(super) fn loop_in_charge(&self) -> Option<&'static dyn EventLoop> {
        if self.event_loops.asked_at.get() != Class::generation() {
            self.ask_event_loops();
        }
        self.event_loops.in_charge.get()
    }

    #[cold]
    fn ask_event_loops(&self) {
        self.event_loops.asked_at.set(Class::generation());
        self.event_loops.in_charge.set(layers().event_loops.iter().copied().find(|it| it.is_in_charge()));
    }

    /// Tells another event loop, if there is one, that there is something new to run or to wait for.
    pub fn alert_event_loop(&self) {
        let loops = &self.event_loops;
        if !loops.is_alerted.get() && (self.loop_in_charge().is_some() || loops.other.get().is_some()) {
            self.ask_for_tick();
        }
    }

    /// Makes sure of a tick even if the application has replaced the loop's driver since the last alert.
    pub fn alert_event_loop_anew(&self) {
        self.event_loops.is_alerted.set(false);
        self.alert_event_loop();
    }

    /// For when a loop has just been loaded by code that is about to wait in it.
    pub fn hand_over(&self) {
        if self.event_loops.is_alerted.get() || !self.is_stuck() || !self.until_next_wait.borrow().is_empty() {
            self.alert_event_loop_anew();
        }
    }

    #[cold]
    fn ask_for_tick(&self) {
        if self.shutting_down.get() && !self.has_queued_jobs() {
            return;
        }
        let (loops, _pending_exception) = (&self.event_loops, SetAside::call_globals());
        loops.is_alerted.set(true);
        for event_loop in loops.other.get().map(|(other, _)| other).into_iter().chain(loops.in_charge.get()) {
            self.keep_uncaught(event_loop.alert());
        }
    }

    /// Runs what is ready, without blocking.
    pub fn tick(&self) -> PhpResult<Ticked> {
        self.recover();
        self.event_loops.is_alerted.set(true);
        let ran = self.release_retired().and_then(|()| self.turn(Some(Duration::ZERO))).and_then(|()| {
            loop {
                self.step()?;
                if self.budget.get() == 0 {
                    return Ok(());
                }
            }
        });
        self.settle();
        self.event_loops.is_alerted.set(false);
        if ran.as_ref().is_err_and(|thrown| !thrown.is_exit()) {
            self.alert_event_loop();
        }
        ran.map(|()| Ticked {
            has_jobs: self.has_queued_jobs(),
            has_descriptors: self.expects_input(),
            next_timer: self.reactor.borrow().timers.next(),
        })
    }

    /// Keeps a parked caller waiting until it is resumed. **Suspends.**
    pub(super) fn suspend_caller(&self, current: &Current) -> PhpResult {
        current.task.ticket.set(Some(self.callers.borrow_mut().push(current.task.clone())));
        let waited = self.run_others(current);
        if let Some(ticket) = current.task.ticket.take() {
            self.callers.borrow_mut().remove(ticket);
        }
        waited
    }

    fn run_others(&self, current: &Current) -> PhpResult {
        if let Runner::EventLoop(index) = current.runner
            && let event_loop = layers().event_loops[usize::from(index)]
            && !event_loop.is_in_charge()
        {
            let other = &self.event_loops.other;
            other.set(Some((event_loop, other.get().map_or(1, |(_, waiting)| waiting + 1))));
            let waited = self.suspend_to(event_loop, current);
            other.update(|other| other.map(|(it, waiting)| (it, waiting - 1)).filter(|&(_, waiting)| waiting > 0));
            return waited;
        }
        let Some(event_loop) = self.loop_in_charge().map_or_else(|| self.drive(&current.task), |it| Ok(Some(it)))?
        else {
            return Ok(());
        };
        loop {
            match self.suspend_to(event_loop, current) {
                Err(ended) if event_loop.has_run_dry(&ended) => self.break_deadlock()?,
                waited => return waited,
            }
        }
    }

    fn suspend_to(&self, event_loop: &dyn EventLoop, current: &Current) -> PhpResult {
        fiber::acting_as(current.base, || {
            while current.task.state.get() != State::Running {
                let suspension = event_loop.suspension().inspect_err(|_| self.note_loop_failure())?;
                current.task.suspension.set(suspension.clone());
                self.alert_event_loop_anew();
                let waited = suspension.call_method("suspend", &[]);
                current.task.suspension.take();
                waited.inspect_err(|thrown| {
                    if !event_loop.is_from_callback(thrown) {
                        self.note_loop_failure();
                    }
                })?;
            }
            Ok(())
        })
    }

    pub(super) fn resume_caller(&self, caller: &Task) -> PhpResult {
        let suspension = caller.suspension.take();
        if !suspension.is_null() {
            suspension.call_method("resume", &[])?;
        }
        Ok(())
    }
}
