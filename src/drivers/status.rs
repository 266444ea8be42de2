//! What a task's last statement left on a connection: its insert id, its error and its rows.
//!
//! When another task takes the connection over, that is copied to the first one's notes.

use super::call::DriverCall;
use super::connection::{Connection, ConnectionGuard};
use super::driver::Driver;
use super::usage::Usage;
use crate::core::Current;
use crate::engine::ambient::Ambient;
use crate::engine::function::Function;
use crate::engine::{Args, HeldWarnings, PhpResult, Thrown, Value};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::hint::cold_path;
use std::rc::{Rc, Weak};
use std::slice;

request_local! {
    static IS_COPYING: Cell<bool> = false;
}

#[derive(Default)]
pub struct Users {
    last: RefCell<Weak<Usage>>,
    inserter: RefCell<Weak<Usage>>,
    /// Who last executed each prepared statement.
    executors: RefCell<FxHashMap<usize, Weak<Usage>>>,
}

impl Users {
    pub fn forget_statement(&self, statement: &Value) {
        let mut executors = self.executors.borrow_mut();
        (!executors.is_empty()).then(|| executors.remove(&statement.identity()));
    }
}

pub struct Notes {
    connection: Rc<Connection>,
    /// See [`Driver::copy_status`].
    pub status: Option<Rc<dyn Any>>,
    /// There once the task has inserted; the inner one once the id has been copied.
    pub insert_id: Option<Option<Value>>,
    /// The statements whose rows another task has replaced.
    lost_rows: Vec<usize>,
}

impl Notes {
    /// Whether the task has inserted, and another one since.
    pub fn is_insert_displaced(&self, usage: &Rc<Usage>) -> bool {
        self.insert_id.is_some() && !self.connection.users.inserter.borrow().ptr_eq(&Rc::downgrade(usage))
    }
}

/// Must neither run PHP code nor drop an object.
fn with_notes<T>(usage: &Usage, connection: &Rc<Connection>, act: impl FnOnce(&mut Notes) -> T) -> T {
    let mut all = usage.notes.borrow_mut();
    if let Some(notes) = all.get_mut(&connection.key).filter(|notes| Rc::ptr_eq(&notes.connection, connection)) {
        return act(notes);
    }
    cold_path();
    let mut notes = Notes { connection: connection.clone(), status: None, insert_id: None, lost_rows: Vec::new() };
    let result = act(&mut notes);
    let _of_a_closed_connection = all.insert(connection.key, notes);
    result
}

/// Lets `read` see the running task's notes on the connection at `address`.
pub fn noted<T>(address: Option<usize>, read: impl FnOnce(&Notes, &Rc<Usage>) -> Option<T>) -> Option<T> {
    let (connection, usage) = (Connection::find(address?)?, Usage::existing(&Current::find()?)?);
    let notes = usage.notes.borrow();
    read(notes.get(&connection.key).filter(|notes| Rc::ptr_eq(&notes.connection, &connection))?, &usage)
}

#[inline(always)]
fn other_than(user: &Weak<Usage>, usage: &Rc<Usage>) -> Option<Rc<Usage>> {
    if user.as_ptr() == Rc::as_ptr(usage) { None } else { user.upgrade() }
}

/// Whether the running call is one of ours, which only reads the status.
pub fn is_copying() -> bool {
    IS_COPYING.get()
}

/// Calls one of the driver's functions, which then goes straight through, and raises no warning.
pub fn ask(function: Function, object: &Value) -> Option<Value> {
    let _quietly = (Ambient::set_aside(), HeldWarnings::new());
    IS_COPYING.set(true);
    let answer =
        if function.class().is_some() { function.call_on(object) } else { function.call(slice::from_ref(object)) };
    IS_COPYING.set(false);
    answer.ok()
}

/// What each of [`Driver::reporters`] has answered, by its name.
struct Answers(Vec<(&'static str, Value)>);

pub fn copy_answers(reporters: &[&'static str], object: &Value) -> Option<Rc<dyn Any>> {
    let answer = |&name: &&'static str| Some((name.rsplit("::").next()?, ask(Function::find(name)?, object)?));
    Some(Rc::new(Answers(reporters.iter().filter_map(answer).collect())))
}

/// What the running call would have returned, if another task has used the connection since this one did.
pub fn noted_answer(driver: &(impl Driver + ?Sized), object: &Value, args: &Args) -> Option<Value> {
    noted(driver.address(object), |notes, _| {
        let Answers(answers) = notes.status.as_ref()?.downcast_ref()?;
        answers
            .iter()
            .find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(args.function_name()))
            .map(|it| it.1.clone())
    })
}

pub fn may_insert(sql: &[u8]) -> bool {
    const WORDS: [&[u8]; 6] = [b"insert", b"replace", b"merge", b"nextval", b"call", b"last_insert_id"];
    let mut words = sql.split(|&byte| !byte.is_ascii_alphabetic() && byte != b'_');
    words.any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// Copies the status for `user`, unless that has been done since its last call.
#[inline(never)]
fn keep_status(driver: &dyn Driver, connection: &Rc<Connection>, object: &Value, user: &Usage) {
    let is_kept = user.notes.borrow().get(&connection.key).is_some_and(|notes| notes.status.is_some());
    if let Some(status) = (!is_kept).then(|| driver.copy_status(object)).flatten() {
        with_notes(user, connection, |notes| notes.status = Some(status));
    }
}

/// Freeing a statement talks to the server, which may replace the status of a task other than the one that has
/// dropped it. `own` is that one's, if it is known.
#[inline]
pub fn before_freeing(driver: &dyn Driver, connection: &Connection, object: &Value, own: Option<Rc<Usage>>) {
    let last = other_than(&connection.users.last.borrow(), &own.unwrap_or_default());
    if let Some((last, connection)) = last.and_then(|last| Some((last, Connection::find(connection.key)?))) {
        keep_status(driver, &connection, object, &last);
    }
}

/// Before a call that may change the status. **Suspends**, under the gate, to ask the server.
pub fn take_over(driver: &dyn Driver, call: &DriverCall) {
    let (object, ConnectionGuard { connection, usage, .. }) = (call.object, call.guard);
    if let Some(last) = other_than(&connection.users.last.replace(Rc::downgrade(usage)), usage) {
        keep_status(driver, connection, object, &last);
    }
    let inserter = other_than(&connection.users.inserter.borrow(), usage).filter(|_| call.role.is_sure_to_ask());
    if let Some(inserter) =
        inserter.filter(|it| with_notes(it, connection, |notes| matches!(notes.insert_id, Some(None))))
    {
        let id = driver.last_insert_id(object);
        with_notes(&inserter, connection, |notes| notes.insert_id = id.map(Some));
    }
    forget_copy(driver, call.guard);
}

/// Whether there is nothing to [`take_over`], because no other task has left anything.
#[inline]
pub fn is_own(ConnectionGuard { connection, usage, .. }: &ConnectionGuard) -> bool {
    let Users { last, inserter, .. } = &connection.users;
    last.borrow().as_ptr() == Rc::as_ptr(usage) && other_than(&inserter.borrow(), usage).is_none()
}

/// The task's call is about to replace the status.
#[inline]
pub fn forget_copy(driver: &(impl Driver + ?Sized), ConnectionGuard { connection, usage, .. }: &ConnectionGuard) {
    // The notes also keep the connection's record of its users from being dropped between calls.
    driver.has_status().then(|| with_notes(usage, connection, |notes| notes.status = None));
}

/// After a call that may have made an insert id.
pub fn note_insert(ConnectionGuard { connection, usage, .. }: &ConnectionGuard) {
    connection.users.inserter.replace(Rc::downgrade(usage));
    with_notes(usage, connection, |notes| notes.insert_id = Some(None));
}

pub fn note_execution(ConnectionGuard { connection, usage, .. }: &ConnectionGuard, statement: &Value) {
    let statement = statement.identity();
    let last = connection.users.executors.borrow_mut().insert(statement, Rc::downgrade(usage));
    if let Some(last) = last.and_then(|last| other_than(&last, usage)) {
        with_notes(&last, connection, |notes| notes.lost_rows.push(statement));
    }
    with_notes(usage, connection, |notes| notes.lost_rows.retain(|&lost| lost != statement));
}

/// Whether the running task used the connection last, and nobody else has executed `statement`.
pub fn has_own_rows(connection: &Connection, current: &Current, statement: &Value) -> bool {
    let Some(usage) = Usage::existing(current) else { return false };
    let is_ours = |user: &Weak<Usage>| user.as_ptr() == Rc::as_ptr(&usage);
    is_ours(&connection.users.last.borrow())
        && connection.users.executors.borrow().get(&statement.identity()).is_none_or(is_ours)
}

pub fn check_rows(ConnectionGuard { connection, usage, .. }: &ConnectionGuard, statement: &Value) -> PhpResult {
    let statement = statement.identity();
    if connection.users.executors.borrow().contains_key(&statement)
        && with_notes(usage, connection, |notes| notes.lost_rows.contains(&statement))
    {
        return Err(Thrown::error(
            "Another task has executed this statement since this task did, so its rows are gone",
        ));
    }
    Ok(())
}
