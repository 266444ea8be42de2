//! Opening, cancelling and closing scopes.

use super::cancel_scope::{Grace, ScopeData};
use super::layers::layers;
use super::{CancelScope, Limits, Listener, Reason, Scheduler, Woken, get};
use crate::engine::{FrameId, PhpResult, Thrown, Value};
use crate::sys::{Event, Instant};
use std::rc::Rc;

impl Reason {
    pub fn exception(&self) -> Thrown {
        layers().cancellations.exception(self)
    }
}

impl Listener for CancelScope {
    fn hear(self: Rc<Self>, _: Event) {
        if let Some((timer, timeout)) = self.timer.take().zip(self.timeout.clone()) {
            get().remove_timer(timer);
            self.cancel(Reason::Deadline(timeout));
        }
    }
}

impl CancelScope {
    pub fn open(parent: Option<&Rc<Self>>, Limits { is_shield, timeout, source, grace }: Limits) -> Rc<Self> {
        let deadline = timeout.as_ref().map(|timeout| timeout.at);
        let scheduler = get();
        let parent = &parent.cloned().unwrap_or_else(|| scheduler.top());
        let data = ScopeData {
            id: scheduler.next_serial(),
            frame: FrameId::current(),
            has_source: !source.is_null() || !is_shield && parent.has_source,
            source,
            timeout,
            grace: Grace::new(grace, Some(&parent.grace).filter(|_| !is_shield)),
            ..ScopeData::default()
        };
        let scope = parent.add_child(is_shield, deadline, data);
        scope.timer.set(deadline.map(|at| scheduler.add_timer(at, scope.clone())));
        if grace.is_some() {
            scope.open_grace();
        }
        scheduler.update_dumper();
        scope
    }

    pub fn close(self: &Rc<Self>) {
        if let Some(timer) = self.timer.take() {
            get().remove_timer(timer);
        }
        self.close_grace();
        if self.is_exclusive.get() {
            get().end_exclusive_scope(self);
        }
        self.detach();
        get().update_dumper();
        self.supervisor.take();
    }

    /// Wakes the code that opened the scope, if it is waiting.
    pub fn notify_opener(&self) {
        let opener = self.opener.borrow().clone();
        if let Some(opener) = opener {
            get().notify(&opener);
        }
    }

    /// Whether `reason` tells the scope nothing new, and so must not interrupt the clean-up in it.
    fn is_repetition(self: &Rc<Self>, reason: &Reason) -> bool {
        match reason {
            Reason::Deadline(_) => false,
            // A failure is most often the result of the cancellation before it.
            Reason::Ended => self.latest_cancellation().is_some_and(|(_, serial)| serial > self.id),
            Reason::Requested(chain) => {
                // A scope further out may have been given the same `Cancellation`, or have handed it out.
                let given = self.cancellations().into_iter().filter_map(|(earlier, _)| match earlier {
                    Reason::Requested(chain) => Some(chain[0].value().clone()),
                    _ => None,
                });
                let tokens = self.and_inherited().filter_map(|scope| scope.token.get());
                let mut known = given.chain(tokens.map(|token| layers().cancellations.exception_of(token)));
                self.was_requested.replace(true)
                    || self.reason().is_some()
                        && known.any(|known| chain.iter().any(|link| link.value().identity() == known.identity()))
            }
        }
    }

    /// Cancels this scope and those inside it, and wakes their waiters.
    pub fn cancel(self: &Rc<Self>, reason: Reason) {
        if self.is_repetition(&reason) {
            return;
        }
        let scheduler = get();
        for scope in self.mark_cancelled(&(reason.clone(), scheduler.next_serial())) {
            for task in scope.waiters().filter(|task| task.is_cancellable.get()) {
                scheduler.wake(&task, Woken::Cancelled);
            }
            scope.start_grace(&reason);
            if let Some(token) = scope.token.get() {
                scheduler.keep_uncaught(token.call_method("cancel", &[reason.exception().value().clone()]));
            }
        }
    }

    /// Catches up with a passed deadline or a requested `Cancellation` that the loop has not had
    /// the chance to report.
    pub fn refresh(self: &Rc<Self>) -> PhpResult {
        if self.is_calm(get()) { Ok(()) } else { self.catch_up() }
    }

    /// Whether it is not cancelled, and [`Self::refresh`] would not change that.
    pub(super) fn is_calm(self: &Rc<Self>, scheduler: &Scheduler) -> bool {
        let is_overdue = self.deadline().is_some_and(|deadline| deadline <= Instant::now());
        !(is_overdue || self.has_source || self.reason().is_some() || scheduler.graces.get() > 0 && self.can_expire())
    }

    #[inline(never)]
    fn catch_up(self: &Rc<Self>) -> PhpResult {
        let (scopes, now): (Vec<_>, _) = (self.and_inherited().collect(), Instant::now());
        for scope in scopes.into_iter().rev() {
            if scope.pending_timeout().is_some_and(|timeout| timeout.at <= now) {
                scope.clone().hear(Event::Due);
            }
            let is_pending = !scope.source.is_null() && !scope.was_requested.get();
            if is_pending && scope.source.call_method("isrequested", &[])?.is_true() {
                match scope.source.call_method("throwifrequested", &[]) {
                    Err(thrown) if thrown.is_exit() => return Err(thrown),
                    Err(thrown) => scope.cancel(Reason::Requested(thrown.chain().collect())),
                    Ok(_) => scope.cancel(Reason::Ended),
                }
            }
            if scope.grace.end().filter(|&end| end <= now).is_some() {
                scope.expire();
            }
        }
        Ok(())
    }

    /// A `Cancellation` that is requested when this scope is cancelled.
    pub fn token(self: &Rc<Self>) -> PhpResult<Value> {
        self.refresh()?;
        if self.token.get().is_none() {
            let timeouts = self.and_inherited().filter_map(|scope| scope.timeout.as_deref());
            let token = layers().cancellations.token(timeouts.min_by_key(|timeout| timeout.at))?;
            if let Some(reason) = self.reason() {
                token.call_method("cancel", &[reason.exception().value().clone()])?;
            }
            _ = self.token.set(token);
        }
        Ok(self.token.get().cloned().unwrap_or_default())
    }
}
