//! Waiting in place, with no switch, for code that no other task may interrupt.

use super::signals::dump_if_asked;
use super::{Abort, Current, Wait, Woken};
use crate::engine::swap::SetAside;
use crate::sys::{Instant, caught, descriptor};
use std::time::Duration;

/// How often a `Cancellation` that was given to the scope is asked.
const ASKING_INTERVAL: Duration = Duration::from_millis(10);

impl Current {
    /// Whether [`Self::block`] could end in any way in which the native call could not.
    pub fn is_worth_blocking_for(&self, wait: &Wait) -> bool {
        // Such code runs from the loop itself, and has no deadline of its own.
        let Some(scope) = self.scope.as_ref().filter(|_| !self.task.is_waiting()) else { return false };
        let can_be_cancelled = scope.deadline().is_some() || scope.has_source || scope.reason().is_some();
        wait.cancellable && can_be_cancelled
            || scope.can_expire()
            || !wait.descriptors.is_empty()
            || self.scheduler.catches_dump_signal()
    }

    /// As [`Self::park`], but one `poll`. Whenever the scope needs another look, that ends as `Notified`.
    pub fn block(&self, wait: &Wait) -> Result<Woken, Abort> {
        let _of_the_calling_c_code = SetAside::call_globals();
        let scope = self.scope.as_ref().filter(|scope| wait.cancellable || scope.can_expire());
        scope.map_or(Ok(()), |scope| scope.refresh())?;
        self.check_cancellation(wait)?;
        if wait.yields {
            return Ok(Woken::Notified);
        }
        let next_asking = scope.filter(|scope| scope.has_source).and_then(|_| Instant::after(ASKING_INTERVAL));
        let ends = [wait.deadline, scope.and_then(|scope| scope.next_deadline()), next_asking];
        let (mut descriptors, caught_before) = (wait.descriptors.to_vec(), caught::total());
        dump_if_asked();
        // A signal that the extension catches itself ends no wait.
        let restarts = || self.scheduler.note_signal().or((caught::total() == caught_before).then_some(true));
        match descriptor::poll(&mut descriptors, ends.into_iter().flatten().min()) {
            Ok(0) if wait.deadline.is_some_and(|deadline| deadline <= Instant::now()) => Ok(Woken::TimedOut),
            Err(nix::Error::EINTR) if restarts().is_some_and(|it| wait.signals.ends_wait(it)) => Ok(Woken::Signalled),
            Ok(0) | Err(nix::Error::EINTR) => Ok(Woken::Notified),
            Ok(_) => Ok(Woken::Ready(descriptors.iter().fold(0, |all, it| all | it.revents as u16).into())),
            Err(error) => Err(Abort::Failed(error.into())),
        }
    }
}
