//! Hard deadlines. Some time after its cancellation a scope *expires*, and all that still runs in it is
//! unwound as a destroyed Fiber is: past every `catch`, and through every `finally`.
//!
//! A `finally` block can swallow that, so it is thrown again at each wait. Code that never waits is
//! reached by interrupting the VM.

use super::layers::layers;
use super::task::CleanUp;
use super::{CancelScope, Current, Listener, Reason, Scheduler, Task, Woken, existing, get};
use crate::engine::{Frame, PhpResult, Thrown, interrupted, ticker};
use crate::sys::{Event, Instant};
use std::rc::Rc;
use std::time::Duration;

/// How often running code is looked at while a scope with a grace is open.
const TICK: Duration = Duration::from_millis(10);
/// How soon it is looked at again if it cannot be unwound where it is.
const RETRY: Duration = Duration::from_micros(50);
/// For how many ticks `finally` blocks may run before they are unwound in their turn.
const TICKS_TO_CLEAN_UP: u8 = 10;
/// How often an expired scope's code may be found in a library's book-keeping, and left to finish that. It comes
/// to about a second, since a loop of empty transactions is outside it at only one look in some hundreds.
const MOST_REPRIEVES: u16 = 10_000;
/// Unwinding these in the middle would break the tasks outside the scope.
const MACHINERY: &[&str] = &["Amp\\", "Revolt\\", "Phaenon\\Revolt\\", "phasync\\Drivers\\"];

impl Task {
    fn begin_clean_up(&self) {
        self.clean_up.update(|it| it.or(Some(CleanUp { granted: TICKS_TO_CLEAN_UP, left: TICKS_TO_CLEAN_UP })));
    }
}

struct Expiry(Rc<CancelScope>);

impl Listener for Expiry {
    fn hear(self: Rc<Self>, _: Event) {
        self.0.expire();
    }
}

impl CancelScope {
    pub fn can_expire(self: &Rc<Self>) -> bool {
        get().has_hard_deadlines() && self.and_inherited().any(|scope| scope.grace.is_watched.get())
    }

    pub fn has_expired(&self) -> bool {
        self.grace.is_over.get()
    }

    /// `thrown`; or the cancellation, if that is the unwinding of this expired scope's code, which ends here.
    pub fn ending_expiry(&self, thrown: Thrown) -> Thrown {
        let is_expiry = self.has_expired() && thrown.is_exit() && !thrown.is_script_exit();
        self.reason().filter(|_| is_expiry).map_or(thrown, Reason::exception)
    }

    pub(super) fn open_grace(self: &Rc<Self>) {
        get().graces.update(|count| count + usize::from(!self.grace.is_watched.replace(true)));
        get().ask_for_interrupt();
        if self.reason().is_some() {
            self.start_grace(&Reason::Ended);
        }
    }

    pub(super) fn close_grace(&self) {
        if self.grace.is_watched.take() {
            get().graces.update(|count| count - 1);
            if let Some((_, timer)) = self.grace.timer.take() {
                get().remove_timer(timer);
            }
        }
    }

    /// Has an open scope that has no grace expire at this time, with no cancellation before; or not at all.
    pub fn set_limit(self: &Rc<Self>, at: Option<Instant>) {
        if !self.has_expired() {
            if at.is_some() {
                self.open_grace()
            } else {
                self.close_grace()
            }
            self.expire_at(at);
        }
    }

    fn expire_at(self: &Rc<Self>, at: Option<Instant>) {
        let timer = at.map(|at| (at, get().add_timer(at, Rc::new(Expiry(self.clone())))));
        if let Some((_, earlier)) = self.grace.timer.replace(timer) {
            get().remove_timer(earlier);
        }
    }

    pub(super) fn start_grace(self: &Rc<Self>, reason: &Reason) {
        let Some(seconds) = self.grace.seconds.filter(|_| self.grace.end().is_none() && !self.has_expired()) else {
            return;
        };
        // A deadline may be noticed late.
        let late =
            if let Reason::Deadline(timeout) = reason { Instant::now().since(timeout.at) } else { Duration::ZERO };
        self.expire_at(Instant::after_seconds((seconds - late.as_secs_f64()).max(0.0)));
    }

    pub(super) fn expire(self: &Rc<Self>) {
        let scheduler = get();
        if self.reason().is_none() {
            self.cancel(Reason::Ended);
        }
        for scope in self.reached().into_iter().filter(|scope| !scope.grace.is_over.replace(true)) {
            // A scope inside goes on joining its tasks, which are being unwound too.
            scope
                .waiters()
                .filter(|task| !task.is_joining.get())
                .for_each(|task| scheduler.wake(&task, Woken::Cancelled));
        }
        scheduler.look_for_suspended.set(true);
        // A `finally` block may be suspended in its turn.
        self.expire_at(Instant::after(TICK).filter(|_| scheduler.loop_in_charge().is_some()));
    }
}

/// Not at once: the VM would answer that without having moved on.
fn look_again_soon() {
    if let Some(soon) = Instant::after(RETRY) {
        ticker::interrupt_at(soon);
    }
}

impl Current {
    pub fn has_expired(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope.has_expired())
    }

    /// What unwinds this task, whose scope has expired.
    pub fn expiry(&self) -> Thrown {
        self.task.begin_clean_up();
        Thrown::unwinding()
    }

    /// Whether the running code, in an expired scope, may be in a `finally` block.
    pub fn has_been_unwound(&self) -> bool {
        self.task.clean_up.get().is_some()
    }

    fn unwind_if_expired(&self, scope: &Rc<CancelScope>, is_tick: bool) -> PhpResult {
        let bottom = self.bottom();
        let is_own = move |frame: &Frame| frame.id() != bottom && frame.id() != scope.frame;
        let can_unwind = Frame::with_current(|top| {
            let is_in_machinery = top.stack().take_while(is_own).any(|frame| frame.is_under(MACHINERY));
            (!is_in_machinery).then(|| top.can_throw_between_instructions())
        });
        let Some(can_unwind) = can_unwind else { return Ok(()) };
        if can_unwind {
            // SAFETY: as below.
            scope.refresh().inspect_err(|_| unsafe { interrupted::prepare_to_throw() })?;
        }
        if scope.has_expired() && scope.grace.reprieves.get() < MOST_REPRIEVES && (layers().in_uninterruptible_method)()
        {
            scope.grace.reprieves.update(|count| count + 1);
            look_again_soon();
            return Ok(());
        }
        // A `finally` block that is under way gets the time that it would have had if it had begun later.
        let finishes_finally = || {
            Frame::with_current(|top| {
                let own: Vec<_> = top.stack().take_while(is_own).collect();
                own.iter().rev().any(|frame| frame.throw_after_finally(|| self.expiry()))
            })
        };
        if scope.has_expired() && !self.has_been_unwound() && finishes_finally() {
            return Ok(());
        }
        let clean_up = &self.task.clean_up;
        if scope.has_expired() && clean_up.get().is_some_and(|it| it.left > 0) {
            clean_up.update(|it| it.map(|it| CleanUp { left: it.left - u8::from(is_tick), ..it }));
            return Ok(());
        }
        if !can_unwind || scope.has_expired() {
            look_again_soon();
        }
        if !can_unwind || !scope.has_expired() {
            return Ok(());
        }
        clean_up.update(|it| it.map(|it| CleanUp { granted: it.granted / 2, left: it.granted / 2 }));
        // SAFETY: this runs for an interrupt, whose listener throws what is returned.
        unsafe { interrupted::prepare_to_throw() };
        Err(self.expiry())
    }
}

impl Scheduler {
    pub fn has_hard_deadlines(&self) -> bool {
        self.graces.get() > 0
    }

    /// Returns whether the last one that was asked for was due. An idle VM answers none, and so asks for no more.
    pub(super) fn ask_for_interrupt(&self) -> bool {
        let due = self.next_tick.get().filter(|&due| due > Instant::now());
        self.next_tick.set(due.or_else(|| Instant::after(TICK)));
        if let Some(at) = self.next_tick.get() {
            ticker::interrupt_at(at);
        }
        due.is_none()
    }

    /// Unwinds the expired tasks that another event loop has suspended, and that no wait of ours will tell.
    pub(super) fn unwind_suspended(&self) -> PhpResult {
        let is_due = |task: &Rc<Task>| {
            task.is_suspended_by_php() && task.scope.borrow().as_ref().is_some_and(|scope| scope.has_expired())
        };
        for task in self.tasks().into_iter().filter(is_due) {
            task.begin_clean_up();
            self.switch_to(&task, Some(Thrown::unwinding()))?;
        }
        Ok(())
    }
}

/// For when the VM has been interrupted.
pub(super) fn check_running_code() -> PhpResult {
    let Some(scheduler) = existing().filter(|scheduler| scheduler.has_hard_deadlines()) else { return Ok(()) };
    let is_tick = scheduler.ask_for_interrupt();
    let current = Current::find().filter(|current| !current.task.is_waiting() && !Thrown::is_pending());
    match current.as_ref().and_then(|current| Some((current, current.scope.as_ref()?))) {
        Some((current, scope)) if scope.can_expire() => current.unwind_if_expired(scope, is_tick),
        _ => Ok(()),
    }
}
