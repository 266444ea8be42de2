//! Stretches of a task that are atomic between two calls: a transaction that atomic code began, and the
//! time from opening a connection to storing it where other tasks will look for one.

use super::cause::Cause;
use crate::core::{self, CancelScope, Current, TaskState};
use crate::engine::Frame;
use std::cell::RefCell;

const IN_TRANSACTION: &str = "in a transaction that atomic code began";

struct Stretch {
    /// A scope that is opened later runs only its own tasks anyway.
    began: u64,
    reason: &'static str,
    /// It is given the top of the task's stack, and runs no PHP code.
    is_open: Box<dyn Fn(Frame) -> bool>,
}

#[derive(Default)]
struct Stretches(RefCell<Vec<Stretch>>);

impl TaskState for Stretches {}

/// Keeps the task atomic for as long as it `is_open`.
pub fn add(current: &Current, reason: &'static str, is_open: impl Fn(Frame) -> bool + 'static) {
    let all = current.task.locals.get_or_insert(Stretches::default);
    // Dropping one may run a destructor, so that comes after the borrow.
    let _over: Vec<_> = Frame::with_current(|top| all.0.borrow_mut().extract_if(.., |it| !(it.is_open)(top)).collect());
    all.0.borrow_mut().push(Stretch { began: core::get().next_serial(), reason, is_open: Box::new(is_open) });
}

pub fn find_open(current: &Current, scope: &CancelScope, top: Frame) -> Option<Cause<'static>> {
    let all = current.task.locals.get::<Stretches>()?;
    all.0.borrow().iter().find(|it| it.began > scope.id && (it.is_open)(top)).map(|it| Cause::Other(it.reason))
}

/// For a transaction of which a shared library keeps a count, which would be wrong for any other task.
pub fn stay_atomic_in_transaction(current: &Current, is_open: impl Fn() -> bool + 'static) {
    add(current, IN_TRANSACTION, move |_| is_open());
}

pub fn is_in_transaction(current: &Current) -> bool {
    let all = current.task.locals.get::<Stretches>();
    all.is_some_and(|all| {
        Frame::with_current(|top| all.0.borrow().iter().any(|it| it.reason == IN_TRANSACTION && (it.is_open)(top)))
    })
}
