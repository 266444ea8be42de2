//! `set_time_limit()` in an isolated request.

use crate::core::CancelScope;
use crate::engine::request::errors::{self, Place};
use crate::sys::Instant;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Clone)]
struct Limit {
    seconds: i64,
    deadline: Option<Instant>,
    /// Where it was set.
    place: Place,
}

#[derive(Default)]
pub struct TimeLimit(RefCell<Option<Limit>>);

impl Limit {
    fn starting_now(seconds: i64, place: Place) -> Self {
        Self { seconds, deadline: Instant::after_seconds(seconds as f64), place }
    }
}

impl TimeLimit {
    /// Starts it anew, or lifts it, for the request that is running in `scope`.
    pub fn set(&self, seconds: i64, scope: Option<&Rc<CancelScope>>) {
        let limit = (seconds > 0).then(|| Limit::starting_now(seconds, Place::current()));
        if let Some(scope) = scope {
            scope.set_limit(limit.as_ref().and_then(|limit| limit.deadline));
        }
        self.0.replace(limit);
    }

    pub fn impose(&self, scope: &Rc<CancelScope>) {
        let deadline = self.0.borrow().as_ref().and_then(|limit| limit.deadline);
        if deadline.is_some() {
            scope.set_limit(deadline);
        }
    }

    /// Says whether it has ended `scope`. What runs after the page then gets as long again.
    pub fn report_if_passed(&self, scope: &CancelScope) -> bool {
        if !scope.has_expired() {
            return false;
        }
        if let Some(Limit { seconds, place, .. }) = self.0.take() {
            errors::report_timeout(seconds, &place);
            self.0.replace(Some(Limit::starting_now(seconds, place)));
        }
        true
    }
}
