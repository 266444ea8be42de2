//! The results of the tasks that `map`, `settle`, `each` or `first` has started.

use super::futures;
use super::outcome::is_interruption;
use crate::core::{CancelScope, Reason};
use crate::engine::{Array, PhpResult, Thrown, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Values,
    Futures,
    Nothing,
    First,
}

pub struct Collector {
    goal: Goal,
    /// Holds a null for each task still under way, which keeps the order of the input.
    pub results: RefCell<Array>,
    pub under_way: Cell<usize>,
    pub wants_room: Cell<bool>,
    /// The outcome of the first to finish.
    pub decided: OnceCell<PhpResult<Value>>,
    pub lost: OnceCell<Thrown>,
}

impl Collector {
    pub fn new(goal: Goal) -> Rc<Self> {
        Rc::new(Self {
            goal,
            results: RefCell::default(),
            under_way: 0.into(),
            wants_room: false.into(),
            decided: OnceCell::new(),
            lost: OnceCell::new(),
        })
    }

    pub fn method(&self) -> &'static str {
        match self.goal {
            Goal::Values => "map",
            Goal::Futures => "settle",
            Goal::Nothing => "each",
            Goal::First => "first",
        }
    }

    pub fn is_decided(&self) -> bool {
        self.decided.get().is_some()
    }

    /// Takes a task's outcome. An error is a failure of the scope.
    pub fn collect(&self, scope: &Rc<CancelScope>, key: &Value, outcome: PhpResult<Value>) -> PhpResult {
        self.under_way.update(|count| count - 1);
        if self.wants_room.take() {
            scope.notify_opener();
        }
        let result = match (self.goal, outcome) {
            (Goal::First, outcome) => {
                _ = self.decided.set(outcome.clone());
                // A failure cancels the scope as it is recorded; before that it would look like a result of it.
                return outcome.map(|_| scope.cancel(Reason::Ended));
            }
            (Goal::Nothing, outcome) => return outcome.map(drop),
            (Goal::Values, outcome) => outcome?,
            (Goal::Futures, Err(thrown)) if is_interruption(scope, &thrown) => return Err(thrown),
            (Goal::Futures, outcome) => futures::completed(outcome)?,
        };
        self.results.borrow_mut().set(key, &result);
        Ok(())
    }

    pub fn lose(&self, error: Thrown) {
        self.under_way.update(|count| count - 1);
        _ = self.lost.set(error);
    }
}
