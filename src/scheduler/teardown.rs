//! The ways in which tasks end other than by finishing: exit, fatal errors, `fork()` and shutdown.

use super::strand::State;
use super::{Here, Node, Scheduler, Strand, Target};
use crate::engine::fiber::{Context, Slot};
use crate::engine::{self, Thrown};
use std::ptr;
use std::rc::Rc;

impl Scheduler {
    /// Unwinds the started tasks of `scope` as `exit()` would. Each ends its own inner scopes so.
    #[cold]
    pub fn unwind(&self, scope: &Node) {
        for strand in scope.started.list() {
            // A task that is running is further down this stack, where the exit will arrive.
            let throwing = match strand.state.get() {
                State::Parked | State::Ready | State::Frozen => {
                    strand.injected.set(Some(Thrown::exit()));
                    None
                }
                State::Running if strand.is_suspended_by_php() => Some(Thrown::exit()),
                State::Running | State::Abandoned => continue,
            };
            strand.is_dying.set(true);
            strand.state.set(State::Running);
            _ = self.switch_to(&strand, throwing);
        }
    }

    /// Notices a fatal error that passed by none of our frames.
    #[inline]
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
        for strand in self.strands() {
            self.give_up(&strand);
        }
        for node in self.top.subtree().iter().skip(1) {
            node.close();
            node.opener.take();
            node.live.set(0);
        }
        self.top.live.set(0);
        self.queue.take().into_iter().for_each(std::mem::forget);
        self.unstarted.take().into_iter().for_each(std::mem::forget);
        self.reactor.borrow_mut().retain_watches(|target| matches!(target, Target::Other(_)));
        self.keyed.take();
        self.frozen.take();
        self.descriptor_waits.set(0);
        self.budget.set(0);
        self.dispatcher.take();
        self.host.reset();
        for context in Context::chain() {
            context.set(Slot::Strand, ptr::null::<Strand>());
            context.set(Slot::Call, ptr::null::<()>());
        }
        crate::forget_abandoned(true);
    }

    fn give_up(&self, strand: &Rc<Strand>) {
        self.guests.remove(strand);
        strand.state.set(State::Abandoned);
        if let Some(task) = strand.assignment.borrow().as_ref() {
            task.supervisor.node().started.remove(strand);
        }
        self.abandoned.borrow_mut().push(strand.clone());
    }

    /// In a forked child: leaves all other tasks to the parent, whose input they would steal. The
    /// code around the forking task goes on once that has ended.
    #[cold]
    pub fn isolate_after_fork(&self, here: Option<&Here>) {
        let scopes = std::iter::successors(here.and_then(|here| here.scope.as_ref()), |scope| scope.parent());
        let mut around: Vec<_> = scopes.filter_map(|scope| scope.opener.borrow().clone()).collect();
        let is_forker = |strand: &Rc<Strand>| here.is_some_and(|here| Rc::ptr_eq(strand, &here.strand));
        around.retain(|strand| !is_forker(strand));

        let mut lost = Vec::new();
        for strand in self.strands().iter().filter(|strand| !is_forker(strand)) {
            if around.iter().any(|kept| Rc::ptr_eq(kept, strand)) {
                if matches!(strand.state.get(), State::Parked | State::Ready) {
                    strand.state.set(State::Frozen);
                }
            } else {
                self.give_up(strand);
                lost.extend(strand.assignment.take());
            }
        }
        let (unstarted, _) = (self.unstarted.take(), self.queue.take());
        lost.extend(unstarted.into_iter().map(|task| task.assignment));
        self.reactor.borrow_mut().retain_watches(|target| matches!(target, Target::Other(_)));
        self.descriptor_waits.set(0);
        self.frozen.replace(here.map(|here| (here.strand.id(), around)));
        crate::forget_abandoned(false);
        lost.into_iter().for_each(|task| self.lose(task));
    }

    #[inline]
    pub(super) fn thaw_after(&self, task: u64) {
        if self.frozen.borrow().as_ref().is_some_and(|(forker, _)| *forker == task) {
            for strand in self.frozen.take().into_iter().flat_map(|(_, around)| around) {
                if strand.state.get() == State::Frozen {
                    strand.state.set(State::Parked);
                    self.notify(&strand);
                }
            }
        }
    }

    /// At the end of the request: unmaps all fibers. Scopes still work, but keep none.
    pub fn shut_down(&self) {
        self.shutting_down.set(true);
        if !engine::has_bailed_out() {
            drop((self.queue.take(), self.unstarted.take(), self.retired.take()));
        }
        self.abandon();
        for (strands, is_idle) in [(self.idle.take(), true), (self.abandoned.take(), false)] {
            for strand in strands {
                strand.scope.take();
                std::mem::forget(strand.assignment.take().map(|task| task.ticket));
                if let Some(fiber) = &strand.fiber {
                    // SAFETY: the main fiber is the one running, and nothing can reach these again.
                    unsafe { fiber.discard(is_idle) };
                }
            }
        }
    }
}
