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

/// The loans that last until the task ends.
#[derive(Default)]
struct Kept(RefCell<Vec<Rc<Loan>>>);

impl TaskState for Kept {}

impl TaskState for Loans {}

pub fn inherit(parent: &Locals, _: Child) -> Option<Rc<dyn TaskState>> {
    let loans: Vec<_> = parent.get::<Loans>()?.0.borrow().iter().filter(|loan| !loan.is_over.get()).cloned().collect();
    (!loans.is_empty()).then(|| Rc::new(Loans(loans.into())) as _)
}

fn begin(current: &Current, connection: &Value) -> Rc<Loan> {
    let (id, connection) = (core::get().next_serial(), connection.clone().into());
    let loan =
        Rc::new(Loan { id, connection, borrower: current.task.id(), is_over: false.into(), is_spoiled: false.into() });
    current.locals().get_or_insert(Loans::default).0.borrow_mut().push(loan.clone());
    loan
}

fn end(loans: &Loans, loan: &Loan) {
    loans.0.borrow_mut().retain(|other| other.id != loan.id);
    loan.is_over.set(true);
    loan.connection.take();
}

/// Lends `object` to the running task until that ends, in place of `replaced`.
pub fn keep(current: &Current, object: &Value, replaced: &Value) {
    let (loan, kept) = (begin(current, object), current.locals().get_or_insert(Kept::default));
    let is_replaced =
        |loan: &mut Rc<Loan>| replaced.class().is_some() && loan.connection.borrow().identity() == replaced.identity();
    let over: Vec<_> = kept.0.borrow_mut().extract_if(.., is_replaced).collect();
    kept.0.borrow_mut().push(loan);
    over.iter().for_each(|loan| end(&current.locals().get_or_insert(Loans::default), loan));
}

/// Runs `borrower`, and says whether nothing has spoiled the loan. **Suspends.**
pub fn lend<T>(current: &Current, connection: &Value, borrower: impl FnOnce() -> PhpResult<T>) -> (PhpResult<T>, bool) {
    let (loan, loans) = (begin(current, connection), current.locals().get_or_insert(Loans::default));
    let result = borrower();
    end(&loans, &loan);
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
    // `lend` or `Kept`, and the list, hold it.
    let own = || loans.iter().filter(|loan| loan.borrower == current.task.id() && Rc::strong_count(loan) == 2);
    (own().map(|loan| loan.id).sum(), own().map(|loan| loan.connection.borrow().clone()).collect())
}
