//! Stretches of a task that are atomic between two calls: a transaction that atomic code began, and the
//! time from opening a connection to storing it where other tasks will look for one.

use super::records::transaction_counter;
use super::{Cause, privacy, properties};
use crate::core::{self, CancelScope, Current, TaskState};
use crate::engine::{Frame, Value, stores};
use crate::hooks::gate;
use std::cell::RefCell;

const IN_TRANSACTION: &str = "in a transaction that atomic code began";

struct Span {
    /// A scope that is opened later runs only its own tasks anyway.
    began: u64,
    reason: &'static str,
    /// It is given the top of the task's stack, and runs no PHP code.
    is_open: Box<dyn Fn(Frame) -> bool>,
}

#[derive(Default)]
pub(super) struct Spans(RefCell<Vec<Span>>);

impl TaskState for Spans {}

impl Spans {
    /// Those that are over are kept until this returns, since dropping one may run a destructor.
    pub(super) fn add(current: &Current, reason: &'static str, is_open: impl Fn(Frame) -> bool + 'static) {
        let spans = current.task.locals.get_or_insert(Self::default);
        let _over: Vec<_> =
            Frame::with_current(|top| spans.0.borrow_mut().extract_if(.., |span| !(span.is_open)(top)).collect());
        spans.0.borrow_mut().push(Span { began: core::get().next_serial(), reason, is_open: Box::new(is_open) });
    }

    #[cold]
    fn find_open(&self, scope: &CancelScope, top: Frame) -> Option<&'static str> {
        self.0.borrow().iter().find(|span| span.began > scope.id && (span.is_open)(top)).map(|span| span.reason)
    }
}

#[inline(always)]
pub fn open_span(current: &Current, scope: &CancelScope, top: Frame) -> Option<Cause<'static>> {
    current.task.locals.get::<Spans>()?.find_open(scope, top).map(Cause::Other)
}

pub fn is_in_transaction(current: &Current) -> bool {
    let spans = current.task.locals.get::<Spans>();
    spans.is_some_and(|spans| {
        Frame::with_current(|top| spans.0.borrow().iter().any(|it| it.reason == IN_TRANSACTION && (it.is_open)(top)))
    })
}

/// A transaction has just begun. If atomic code began it, the task stays atomic while it `is_open`,
/// because the library's own record of it would be wrong for any other task. Returns whether that is so.
pub fn note_transaction(current: &Current, is_open: impl Fn() -> bool + 'static) -> bool {
    let is_atomic = Frame::with_current(|top| gate::find_cause(current, top).is_some());
    is_atomic.then(|| Spans::add(current, IN_TRANSACTION, move |_| is_open())).is_some()
}

/// A savepoint has just been set. If that is a library's nested transaction, the task stays atomic until
/// the library's count is back.
pub fn note_savepoint(current: &Current) {
    let counter = Frame::with_current(|top| {
        let counter = transaction_counter(current, top).filter(|&(object, ..)| {
            !properties::is_own(object) && !privacy::find_shared(current, top, &[object]).is_empty()
        });
        counter.map(|(object, property, before)| (object.clone(), property, before))
    });
    let Some((object, property, before)) = counter else { return };
    Spans::add(current, IN_TRANSACTION, move |_| property.get(&object).as_int().is_some_and(|depth| depth > before));
}

/// The running call is about to return a connection, or to connect `object`. If that is going to be
/// stored for all to use, no other task may run until then: it would find none, and open its own.
#[cold]
pub fn note_connect(current: &Current, object: Option<&Value>) {
    let store = Frame::with_current(|top| {
        let is_private = |object: &Value| privacy::find_shared(current, top, &[object]).is_empty();
        // A pool knows that others may connect meanwhile, and its factory's setters only configure.
        let frames = || top.stack().take_while(|frame| frame.id() != current.bottom());
        let is_pool = |frame: &Frame| frame.is_under(&["Phaenon\\Internal\\Pool"]);
        let is_factory = frames().any(|frame| frame.is_under(&["Phaenon\\Internal\\PoolEntry"]));
        current.scope.as_ref()?;
        stores::find(frames().take_while(|frame| !is_pool(frame)), object, &is_private, !is_factory)
    });
    if let Some(store) = store {
        Spans::add(current, "until the connection that it opens has been stored", move |top| {
            top.stack().any(|frame| store.is_ahead_of(frame))
        });
    }
}
