//! Whether an object is a task's own: lent to it by a pool, or reachable only from its variables.

use super::loans;
use crate::core::{Current, TaskState};
use crate::engine::ownership::{self, Question};
use crate::engine::{Frame, Value};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};

/// How many arrays and objects one question may look into. Beyond that, the object counts as shared.
const EFFORT: usize = 2_000;
/// A pool's object is there to overlap, and may be an entity manager with all its entities.
const EFFORT_FOR_LOAN: usize = 20_000;
/// Tried first, since such a manager also leads to every service of its application.
const SHORT_EFFORTS: [usize; 2] = [250, 2_000];

/// The objects that a task has found to be shared. If one is freed, and another gets its address, only
/// overlap is lost.
#[derive(Default)]
struct Shared {
    identities: RefCell<FxHashSet<usize>>,
    /// The loan under which they were found. Under another, the answer may differ.
    loan: Cell<u64>,
}

impl TaskState for Shared {}

pub fn has_loan(current: &Current) -> bool {
    !loans::own(current).1.is_empty()
}

pub fn is_known_to_be_shared(current: &Current, object: &Value) -> bool {
    let known = current.task.locals.get::<Shared>().filter(|known| known.loan.get() == loans::own(current).0);
    known.is_some_and(|known| known.identities.borrow().contains(&object.identity()))
}

fn ask(current: &Current, top: Frame, objects: &[&Value], is_broker: fn(&Value) -> bool) -> Vec<usize> {
    let (_, owned) = loans::own(current);
    if objects.iter().all(|object| owned.iter().any(|lent| lent.identity() == object.identity())) {
        return Vec::new();
    }
    let (effort, bottom) = (if owned.is_empty() { EFFORT } else { EFFORT_FOR_LOAN }, current.bottom());
    let look = |effort| {
        let frames = top.stack().take_while(|frame| frame.id() != bottom);
        ownership::find_shared(&Question { objects, owned: &owned, is_broker, effort }, frames)
    };
    // Each doubt counts as shared, so a short look that finds none is final.
    let is_own = |effort| look(effort).is_empty();
    if !owned.is_empty() && SHORT_EFFORTS.into_iter().any(is_own) { Vec::new() } else { look(effort) }
}

/// The identities of those that are not the task's own.
pub fn find_shared(current: &Current, top: Frame, objects: &[&Value]) -> Vec<usize> {
    let shared = ask(current, top, objects, |_| false);
    if !shared.is_empty() {
        let (known, (loan, _)) = (current.task.locals.get_or_insert(Shared::default), loans::own(current));
        if known.loan.replace(loan) != loan {
            known.identities.take();
        }
        known.identities.borrow_mut().extend(&shared);
    }
    shared
}

/// Whether no other task can wait for `promise`, although a shared client will settle it.
pub fn is_own_promise(current: &Current, top: Frame, promise: &Value) -> bool {
    ask(current, top, &[promise], super::guzzle::is_of_guzzle).is_empty()
}

pub fn is_private(current: &Current, object: &Value) -> bool {
    Frame::with_current(|top| find_shared(current, top, &[object]).is_empty())
}
