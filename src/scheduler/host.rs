//! Who turns the loop: the guest that waits, Revolt, or phasync.
//!
//! The PHP halves are `RevoltHost` and `PhasyncHost`. Each calls [`Scheduler::tick`] when the
//! reactor's descriptor is readable, when the next timer is due, and when it is alerted.

use super::strand::{Carrier, State};
use super::{Here, Scheduler, Strand};
use crate::engine::ambient::Ambient;
use crate::engine::fiber::{self, Fiber};
use crate::engine::{Class, PhpResult, Value};
use crate::library;
use crate::reactor::Instant;
use std::cell::Cell;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Host {
    /// The class table's generation when Revolt was last looked for.
    looked_at: Cell<u32>,
    has_revolt: Cell<bool>,
    /// How many phasync coroutines are waiting.
    coroutines: Cell<usize>,
    /// Whether a tick is under way or has been asked for.
    is_alerted: Cell<bool>,
}

impl Host {
    pub fn reset(&self) {
        self.coroutines.set(0);
        self.is_alerted.set(false);
    }
}

/// What a host must wait for before the next tick.
pub struct Ticked {
    pub has_jobs: bool,
    pub has_descriptors: bool,
    pub next_timer: Option<Instant>,
}

/// Whether `fiber` is one in which Revolt runs its callbacks, and so amp its coroutines.
pub fn is_revolt_fiber(fiber: Fiber) -> bool {
    fiber.origin().is_some_and(|class| class.is_named("Revolt\\EventLoop\\Internal\\AbstractDriver"))
}

/// The Fiber that phasync is running, if it is loaded and running one.
pub(super) fn phasync_coroutine() -> Option<Value> {
    Class::loaded("phasync")?;
    let _pending_exception = Ambient::set_aside();
    library::phasync_host().and_then(|host| host.call("coroutine", &[])).ok()
}

impl Scheduler {
    /// Revolt is in charge from the moment it is loaded. Until then it costs nothing.
    #[inline]
    pub(super) fn is_hosted_by_revolt(&self) -> bool {
        let host = &self.host;
        if host.looked_at.replace(Class::generation()) != Class::generation() {
            host.has_revolt.set(Class::loaded("revolt\\eventloop").is_some());
        }
        host.has_revolt.get()
    }

    /// Tells the host that there is something new to run or to wait for.
    #[inline]
    pub(super) fn alert_host(&self) {
        if !self.host.is_alerted.get() && (self.host.coroutines.get() > 0 || self.is_hosted_by_revolt()) {
            self.ask_for_tick();
        }
    }

    /// Makes sure of a tick even if the application has changed Revolt's driver since the last alert.
    pub fn realert_host(&self) {
        self.host.is_alerted.set(false);
        self.alert_host();
    }

    /// For when Revolt has just been loaded by code that is about to wait in it.
    pub fn hand_over(&self) {
        if self.host.is_alerted.get() || !self.is_stuck() {
            self.realert_host();
        }
    }

    #[cold]
    fn ask_for_tick(&self) {
        if self.shutting_down.get() && !self.has_queued_jobs() {
            return;
        }
        self.host.is_alerted.set(true);
        let _pending_exception = Ambient::set_aside();
        if self.host.coroutines.get() > 0 {
            self.keep_uncaught(library::phasync_host().and_then(|host| host.call("alert", &[])));
        }
        if self.host.has_revolt.get() {
            self.keep_uncaught(library::revolt_host().and_then(|host| host.call("alert", &[])));
        }
    }

    /// Runs what is ready, without blocking.
    pub fn tick(&self) -> PhpResult<Ticked> {
        self.recover();
        self.host.is_alerted.set(true);
        let ran = self.release_retired().and_then(|()| self.turn(Some(Duration::ZERO))).and_then(|()| {
            loop {
                self.step()?;
                if self.budget.get() == 0 {
                    return Ok(());
                }
            }
        });
        self.host.is_alerted.set(false);
        if ran.as_ref().is_err_and(|thrown| !thrown.is_exit()) {
            self.alert_host();
        }
        ran.map(|()| Ticked {
            has_jobs: self.has_queued_jobs(),
            has_descriptors: self.descriptor_waits.get() > 0,
            next_timer: self.reactor.borrow().timers.next(),
        })
    }

    /// Keeps a parked guest waiting until it is resumed. **Suspends.**
    #[inline(never)]
    pub(super) fn host_guest(&self, here: &Here) -> PhpResult {
        let guest = &here.strand;
        match here.carrier {
            Carrier::Phasync(fiber) => {
                self.host.coroutines.update(|count| count + 1);
                let waited = self.suspend_to(library::phasync_host(), Some(fiber), guest);
                self.host.coroutines.update(|count| count.saturating_sub(1));
                waited
            }
            Carrier::Opener(_) if !self.is_hosted_by_revolt() && self.drive(guest)? => Ok(()),
            _ => loop {
                match self.suspend_to(library::revolt_host(), here.fiber(), guest) {
                    Err(ended) if !ended.is_exit() && ended.message().starts_with("Event loop terminated") => {
                        self.break_deadlock()?;
                    }
                    waited => return waited,
                }
            },
        }
    }

    fn suspend_to(&self, host: PhpResult<Class>, base: Option<Fiber>, guest: &Strand) -> PhpResult {
        fiber::acting_as(base, || {
            while guest.state.get() != State::Running {
                let suspension = host.clone()?.call("suspension", &[])?;
                guest.suspension.set(suspension.clone());
                self.realert_host();
                let waited = suspension.call_method("suspend", &[]);
                guest.suspension.take();
                waited?;
            }
            Ok(())
        })
    }

    pub(super) fn resume_guest(&self, guest: &Strand) -> PhpResult {
        let suspension = guest.suspension.take();
        if !suspension.is_null() {
            suspension.call_method("resume", &[])?;
        }
        Ok(())
    }
}
