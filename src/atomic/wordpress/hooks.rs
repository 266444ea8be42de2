//! WordPress's hooks, whose callbacks all tasks share.
//!
//! Each task has its own position in them, and the sanitizers of its own user. One that has added or removed a
//! callback runs alone until it has undone that, or has ended: only then is it known which of the two it meant.

use super::registry::{Position, Registry, Sanitizer, discard};
use crate::core::Current;
use crate::engine::Value;
use crate::engine::swap::{self, Extent, OwnState, Swapped};
use crate::engine::without_collecting;
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A hook that some code is in. While that runs, `position` is the one that it has displaced.
struct Visit {
    hook: Value,
    position: Position,
    priorities: u64,
}

/// That of one task, or of the code outside any task.
#[derive(Default)]
pub struct View {
    visits: RefCell<Vec<Visit>>,
    sanitizers: RefCell<Vec<Sanitizer>>,
    /// What it has added to the digest. While it runs, that less the digest which it found.
    changes: Cell<u64>,
}

request_local! {
    static OUTSIDE: RefCell<Rc<View>>;
    /// `None` outside any task.
    static RUNNING: RefCell<Option<Rc<View>>> = None;
}

fn or_outside(view: Option<Rc<View>>) -> Rc<View> {
    view.unwrap_or_else(|| OUTSIDE.with_borrow(Rc::clone))
}

impl View {
    /// For a task that the running code spawns.
    pub fn inherited(registry: &Registry) -> Self {
        let survey = registry.survey();
        let visit = |hook| Visit { position: registry.position(&hook), priorities: registry.priorities(&hook), hook };
        let visits = RefCell::new(survey.running.into_iter().map(visit).collect());
        Self { visits, sanitizers: survey.sanitizers.into(), changes: 0.into() }
    }

    fn withdraw(&self, registry: &Registry, running: Vec<Value>) {
        let mut visits = self.visits.borrow_mut();
        for hook in running {
            if visits.iter().all(|visit| visit.hook.identity() != hook.identity()) {
                visits.push(Visit { hook, position: Position::outside(), priorities: 0 });
            }
        }
        for visit in visits.iter_mut() {
            registry.exchange(&visit.hook, &mut visit.position);
            visit.priorities = registry.priorities(&visit.hook);
        }
        visits.extract_if(.., |visit| !visit.position.is_inside()).for_each(discard);
    }

    fn show(&self, registry: &Registry) {
        for visit in self.visits.borrow_mut().iter_mut() {
            if visit.priorities != registry.priorities(&visit.hook) {
                registry.catch_up(&visit.hook, &mut visit.position);
            }
            registry.exchange(&visit.hook, &mut visit.position);
        }
    }
}

/// Runs no PHP code.
fn put_in_force(next: Option<Rc<View>>) {
    without_collecting(|| {
        let (last, next) = (or_outside(RUNNING.replace(next.clone())), or_outside(next));
        let Some(registry) = Registry::find().filter(|_| !Rc::ptr_eq(&last, &next)) else { return };
        let survey = registry.survey();
        last.changes.update(|sum| sum.wrapping_add(survey.digest));
        next.changes.update(|sum| sum.wrapping_sub(survey.digest));
        last.withdraw(&registry, survey.running);
        if survey.sanitizers != *next.sanitizers.borrow() {
            registry.set_sanitizers(&next.sanitizers.borrow());
        }
        last.sanitizers.replace(survey.sanitizers);
        next.show(&registry);
    })
}

struct InForce(Rc<View>);

impl Swapped for InForce {
    fn extent(&self) -> Extent {
        Extent::Task
    }

    fn leave(&self) {
        put_in_force(None);
    }

    fn leave_for(&self, next: &OwnState) {
        if next.find::<Self>().is_none() {
            self.leave();
        }
    }

    fn enter(&self) {
        put_in_force(Some(self.0.clone()));
    }
}

pub fn start_task(view: Rc<View>) {
    put_in_force(Some(view.clone()));
    swap::add(Rc::new(InForce(view)));
}

pub fn end_task() {
    swap::remove::<InForce>();
    put_in_force(None);
}

/// For when an outermost scope opens: what has been registered until now is no task's change.
pub fn accept(registry: &Registry) {
    or_outside(RUNNING.with_borrow(Clone::clone)).changes.set(registry.survey().digest.wrapping_neg());
}

/// Why the running code must run alone, if it must.
pub fn cause(registry: &Registry, current: &Current) -> Option<&'static str> {
    let (view, survey) = (RUNNING.with_borrow(Clone::clone), registry.survey());
    // A task from before WordPress was loaded, or another loop's coroutine, shares its position with others.
    if view.is_none() && current.is_independent() && !survey.running.is_empty() {
        return Some("in a hook of WordPress");
    }
    (or_outside(view).changes.get().wrapping_add(survey.digest) != 0)
        .then_some("while it has added or removed a callback of a WordPress hook")
}
