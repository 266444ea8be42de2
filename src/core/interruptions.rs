//! What a task has been told of cancellations.
//!
//! A plain call is interrupted by each cancellation only once, so that a library's clean-up can still do
//! I/O. The exception is a call that repeats an interrupted one: it is made from all the same places in
//! the code, as in a loop, or from those and more, as in a retry that recurses.

use super::task::Interruption;
use super::{Current, Woken};
use crate::engine::{Frame, PhpResult, Thrown};
use std::rc::Rc;

impl Current {
    fn places(&self) -> Vec<usize> {
        let bottom = self.bottom();
        let mut places: Vec<_> = Frame::with_current(|top| {
            top.stack().take_while(|frame| frame.id() != bottom).filter_map(Frame::instruction_address).collect()
        });
        places.sort_unstable();
        places
    }

    /// Whether a wait that can be cancelled would throw at once.
    pub fn must_stop(&self) -> bool {
        self.is_cancelled() && (!self.is_plain || self.would_be_told())
    }

    fn would_be_told(&self) -> bool {
        let Some(scope) = self.scope.as_ref().filter(|scope| !scope.has_expired()) else { return true };
        let (places, heard) = (self.places(), self.task.interruptions.borrow());
        let is_repeated = |earlier: &Interruption| {
            !earlier.places.is_empty() && earlier.places.iter().all(|place| places.binary_search(place).is_ok())
        };
        scope
            .cancellations()
            .iter()
            .any(|(_, serial)| heard.iter().find(|it| it.serial == *serial).is_none_or(is_repeated))
    }

    /// The exception for the latest cancellation. The task then counts as told of all. May autoload.
    pub(super) fn tell(&self) -> Thrown {
        let scope = self.scope.as_ref().expect("only a scope cancels");
        self.task.interrupted_at_once.set(Some(self.task.woken.take() != Woken::Cancelled));
        if scope.has_expired() {
            return self.expiry();
        }
        let around = std::iter::successors(Some(scope), |scope| scope.parent());
        let still_relevant: Vec<_> = around.flat_map(|scope| scope.cancellations()).map(|(_, serial)| serial).collect();
        let (cancellations, places) = (scope.cancellations(), Rc::from(self.places()));
        let mut heard = self.task.interruptions.borrow_mut();
        heard.retain(|it| still_relevant.contains(&it.serial));
        for &(_, serial) in &cancellations {
            if heard.iter().all(|it| it.serial != serial) {
                heard.push(Interruption { serial, places: Rc::clone(&places) });
            }
        }
        drop(heard);
        cancellations.last().expect("it is cancelled").0.exception()
    }

    pub fn throw_if_cancelled(&self) -> PhpResult {
        self.scope.as_ref().map_or(Ok(()), |scope| scope.refresh())?;
        if self.is_cancelled() { Err(self.tell()) } else { Ok(()) }
    }

    /// If `thrown` is the cancellation that the running call was about to throw, leaves that to the next wait.
    pub fn postpone_cancellation(&self, thrown: &Thrown) -> bool {
        let reason = self.scope.as_ref().and_then(|scope| scope.reason()).filter(|_| !thrown.is_exit());
        let is_cancellation = reason.is_some_and(|it| it.exception().value().class() == thrown.value().class());
        if is_cancellation {
            self.task.interruptions.borrow_mut().clear();
            self.task.interrupted_at_once.take();
        }
        is_cancellation
    }

    /// If the running call is about to throw a cancellation: whether it has let no other task run.
    pub fn take_interruption(&self) -> Option<bool> {
        self.task.interrupted_at_once.take()
    }
}
