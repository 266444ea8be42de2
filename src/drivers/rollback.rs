//! Rolling back the transactions that a hard deadline has cut off. It passes the `catch` blocks that
//! would have, and all that the program wrote on that connection later would be lost.

use super::call::DriverCall;
use super::connection::Connection;
use super::driver::Driver;
use crate::core::{self, Current, Limits, TaskState, Timeout};
use crate::engine::weak::WeakObject;
use crate::engine::{Frame, PhpResult, Value};
use crate::hooks::atomic;
use std::cell::RefCell;
use std::rc::Rc;

/// After this long the connection is closed instead.
const SECONDS: f64 = 1.0;

/// The address of what has the transaction, and for a library its count before.
type Key = (usize, Option<i64>);

struct Begun {
    key: Key,
    serial: u64,
    connection: Rc<Connection>,
    /// There is none for a savepoint in a transaction that began outside any scope.
    claim: Option<u64>,
    roll_back: Box<dyn Fn()>,
}

impl Begun {
    fn may_be_open(&self) -> bool {
        let connection = &self.connection;
        // A forked child knows none of its parent's. Libraries do not notice that a connection was closed.
        connection.is_known() && (connection.is_severed.get() || self.claim.is_none_or(|id| connection.has_claim(id)))
    }
}

#[derive(Default)]
struct Transactions(RefCell<Vec<Begun>>);

impl TaskState for Transactions {
    fn unwound(&self, since: u64) {
        let begun: Vec<_> = self.0.borrow_mut().extract_if(.., |begun| begun.serial > since).collect();
        for begun in begun.iter().rev().filter(|begun| begun.may_be_open()) {
            let limits = Limits { is_shield: true, timeout: Timeout::after(SECONDS), ..Limits::default() };
            // The scope is failing already, and a rollback fails only with its connection.
            _ = core::open_scope(limits, &mut |_, _| {
                (begun.roll_back)();
                Ok(Value::null())
            });
        }
    }
}

fn add(current: &Current, key: Key, connection: &Rc<Connection>, roll_back: impl Fn() + 'static) {
    let all = current.locals().get_or_insert(Transactions::default);
    let is_over = |begun: &mut Begun| begun.key == key || !begun.may_be_open();
    let _dropped_after_the_borrow: Vec<_> = all.0.borrow_mut().extract_if(.., is_over).collect();
    let (serial, claim) = (core::get().next_serial(), connection.transaction_claim());
    all.0.borrow_mut().push(Begun {
        key,
        serial,
        connection: connection.clone(),
        claim,
        roll_back: Box::new(roll_back),
    });
}

/// If a transaction has just begun on `connection`, `roll_back` would end it.
pub fn note(current: &Current, connection: &Rc<Connection>, roll_back: impl Fn(&Rc<Connection>) + 'static) {
    if connection.transaction_claim().is_some() && core::get().has_hard_deadlines() {
        let own = connection.clone();
        add(current, (connection.key, None), connection, move || roll_back(&own));
    }
}

/// `call` has just begun a transaction, or else has set a savepoint in one.
pub fn note_call(driver: &'static dyn Driver, call: &DriverCall, is_outermost: bool) -> PhpResult {
    let (current, connection) = (&call.caller.current, &call.guard.connection);
    if !core::get().has_hard_deadlines() {
        return Ok(());
    }
    // A `PooledPdo` has to learn of the end too.
    let is_in_front = |object: &&Value| driver.owns(object) && object.class().is_some_and(|class| class.is_supplied());
    let (in_front, counter) = Frame::with_current(|top| {
        let counter = atomic::transaction_counter(current, top);
        let in_front = top.stack().filter_map(Frame::this).find(is_in_front).cloned();
        (in_front, counter.map(|(library, count, before)| (library.clone(), count, before)))
    });
    let is_pooled = in_front.is_some();
    if let Some(root) = in_front.or_else(|| driver.root(call.object)).filter(|_| is_outermost) {
        let root = WeakObject::to(&root)?;
        note(current, connection, move |connection| {
            // A pool that has dropped the connection already would open another, only to roll nothing back on it.
            let has_moved_on = |root: &Value| {
                is_pooled
                    && connection.is_severed.get()
                    && root.call_method("intransaction", &[]).is_ok_and(|it| !it.is_true())
            };
            _ = root.with(Value::clone).filter(|root| !has_moved_on(root)).map(|root| driver.roll_back(&root));
        });
    }
    // A library that counts its transactions is asked first, so that its count and its callbacks are right.
    let Some((library, count, before)) = counter else { return Ok(()) };
    let (key, library) = ((library.identity(), Some(before)), WeakObject::to(&library)?);
    add(current, key, connection, move || {
        let Some(library) = library.with(Value::clone) else { return };
        let excess = || count.get(&library).as_int().unwrap_or(0) - before;
        // One try more than there are levels, since the first may only find the connection closed.
        (0..=excess()).take_while(|_| excess() > 0).for_each(|_| _ = library.call_method("rollback", &[]));
    });
    Ok(())
}
