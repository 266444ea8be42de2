//! Deciding what a scope throws.

use crate::core::{CancelScope, Reason};
use crate::engine::{Class, Site, Thrown};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// PHP frees a chain of exceptions by recursion, which a longer one would take past a fiber's stack.
const CHAIN_LIMIT: usize = 10_000;

#[derive(Default)]
pub struct Failures {
    real: RefCell<VecDeque<Thrown>>,
    /// How long the chains of those are, in all.
    links: Cell<usize>,
    beyond_limit: Cell<usize>,
    /// The first exception that only reports the scope's own cancellation.
    interruption: RefCell<Option<Thrown>>,
}

fn is_a(thrown: &Thrown, class: &str) -> bool {
    Class::loaded(class).is_some_and(|class| thrown.value().is_a(class))
}

/// Whether `thrown` is the result of `scope`'s cancellation, and not a failure of its own.
pub fn is_interruption(scope: &Rc<CancelScope>, thrown: &Thrown) -> bool {
    is_a(thrown, "amp\\cancelledexception") && scope.refresh().is_ok() && scope.reason().is_some()
}

/// Shows in the trace of a task's exception which `method` spawned the task, and where.
pub fn note_spawn(thrown: &Thrown, method: &str, site: &Site) {
    if !thrown.is_exit() {
        thrown.extend_trace("Phaenon\\Concurrent\\Scope", method, site);
    }
}

/// A `finally` block that is interrupted buries the exception in flight under the cancellation.
fn buried_failure(scope: &CancelScope, interruption: &Thrown) -> Option<Thrown> {
    let chains = scope.cancellations().into_iter().filter_map(|(reason, _)| match reason {
        Reason::Requested(chain) => Some(chain.to_vec()),
        _ => None,
    });
    let given: Vec<_> = chains.flatten().collect();
    interruption.chain().find(|link| {
        !is_a(link, "amp\\cancelledexception")
            && !is_a(link, "amp\\timeoutexception")
            && !given.iter().any(|given| given.value().identity() == link.value().identity())
    })
}

impl Failures {
    /// Notes a failure, and cancels the scope. That of the body goes before all others.
    pub fn record(&self, scope: &Rc<CancelScope>, thrown: Thrown, is_from_body: bool) {
        let real = if is_interruption(scope, &thrown) {
            let buried = buried_failure(scope, &thrown);
            self.interruption.borrow_mut().get_or_insert_with(|| thrown.clone());
            buried
        } else {
            Some(thrown)
        };
        let is_real = real.is_some();
        match real {
            Some(real) if is_from_body => self.real.borrow_mut().push_front(real),
            Some(real) if self.make_room_for(&real) => self.real.borrow_mut().push_back(real),
            Some(_) => self.beyond_limit.update(|count| count + 1),
            None => {}
        }
        if is_real {
            scope.cancel(Reason::Ended);
        }
    }

    /// The first failure is kept however long its chain, which then is no longer than it was.
    fn make_room_for(&self, failure: &Thrown) -> bool {
        let links =
            self.links.get() + failure.chain().take(CHAIN_LIMIT - self.links.get().min(CHAIN_LIMIT) + 1).count();
        let has_room = links <= CHAIN_LIMIT || self.links.get() == 0;
        self.links.set(links.min(CHAIN_LIMIT));
        has_room
    }

    /// The exception with which the scope ends, if any.
    pub fn take(&self) -> Option<Thrown> {
        let (mut real, interruption) = (self.real.take(), self.interruption.take());
        let Some(first) = real.pop_front() else {
            return interruption;
        };
        // The body's failure may be that of a scope inside it, with a long chain of its own.
        let mut room = CHAIN_LIMIT.saturating_sub(first.chain().count() - 1);
        let fitting =
            real.iter().map_while(|failure| room.checked_sub(failure.chain().count()).map(|left| room = left)).count();
        let left_out = self.beyond_limit.get() + real.drain(fitting..).len();
        if left_out > 0 {
            real.push_back(Thrown::error(&format!(
                "{left_out} more tasks failed; a scope keeps {CHAIN_LIMIT} failures"
            )));
        }
        Some(first.with_failures(real))
    }
}
