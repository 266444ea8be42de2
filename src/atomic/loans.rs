//! What a pool has lent to a task. The tasks that it spawns meanwhile share the loan.

use crate::core::{self, Child, Current, Locals, TaskState};
use crate::engine::{PhpResult, Value};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

struct Loan {
    id: u64,
    /// Null once it has been given back.
    connection: RefCell<Value>,
    borrower: u64,
    is_over: Cell<bool>,
    /// Whether a connection was left unfit for reuse under this loan.
    is_spoiled: Cell<bool>,
}

#[derive(Default)]
struct Loans(RefCell<Vec<Rc<Loan>>>);

impl TaskState for Loans {}

pub fn inherit(parent: &Locals, _: Child) -> Option<Rc<dyn TaskState>> {
    let loans: Vec<_> = parent.get::<Loans>()?.0.borrow().iter().filter(|loan| !loan.is_over.get()).cloned().collect();
    (!loans.is_empty()).then(|| Rc::new(Loans(loans.into())) as _)
}

/// Runs `borrower`, and says whether nothing has spoiled the loan. **Suspends.**
pub fn lend<T>(current: &Current, connection: &Value, borrower: impl FnOnce() -> PhpResult<T>) -> (PhpResult<T>, bool) {
    let (id, connection) = (core::get().next_serial(), connection.clone().into());
    let loan =
        Rc::new(Loan { id, connection, borrower: current.task.id(), is_over: false.into(), is_spoiled: false.into() });
    let loans = current.locals().get_or_insert(Loans::default);
    loans.0.borrow_mut().push(loan.clone());
    let result = borrower();
    loans.0.borrow_mut().retain(|other| other.id != id);
    loan.is_over.set(true);
    loan.connection.take();
    (result, !loan.is_spoiled.get())
}

/// Marks all loans that the running code is under.
pub fn spoil(current: &Current) {
    if let Some(loans) = current.locals().get::<Loans>() {
        loans.0.borrow().iter().for_each(|loan| loan.is_spoiled.set(true));
    }
}

/// The objects that are lent to this very task, and that none of its own tasks shares; and a number that
/// changes with them.
pub fn own(current: &Current) -> (u64, Vec<Value>) {
    let Some(loans) = current.locals().get::<Loans>() else { return (0, Vec::new()) };
    let loans = loans.0.borrow();
    // `lend` and the list hold it.
    let own = || loans.iter().filter(|loan| loan.borrower == current.task.id() && Rc::strong_count(loan) == 2);
    (own().map(|loan| loan.id).sum(), own().map(|loan| loan.connection.borrow().clone()).collect())
}
