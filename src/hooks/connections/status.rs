//! What a task's last statement left on a connection: its insert id, its error and its rows.
//!
//! When another task takes the connection over, that is copied to the first one's notes.

use super::catalog::{Report, Role};
use super::connection::{Connection, Visit};
use super::tenant::Tenant;
use crate::engine::drivers::{Kind, Mysql, MysqlStatus, Subject, Wire};
use crate::engine::function::Function;
use crate::engine::{Args, HeldWarnings, PhpResult, Thrown, Value};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

thread_local! {
    static IS_COPYING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Users {
    last: RefCell<Weak<Tenant>>,
    inserter: RefCell<Weak<Tenant>>,
    /// Who last executed each prepared statement.
    executors: RefCell<FxHashMap<usize, Weak<Tenant>>>,
}

impl Users {
    pub fn forget_statement(&self, statement: Subject) {
        self.executors.borrow_mut().remove(&statement.object.identity());
    }
}

pub struct Notes {
    connection: Rc<Connection>,
    /// `errorCode()` and `errorInfo()`.
    error: Option<[Value; 2]>,
    mysql: Option<Rc<MysqlStatus>>,
    /// There once the task has inserted; the inner one once the id has been copied.
    insert_id: Option<Option<Value>>,
    /// The statements whose rows another task has replaced.
    lost_rows: Vec<usize>,
}

/// Must neither run PHP code nor drop an object.
fn with_notes<T>(tenant: &Tenant, connection: &Rc<Connection>, act: impl FnOnce(&mut Notes) -> T) -> T {
    let blank =
        || Notes { connection: connection.clone(), error: None, mysql: None, insert_id: None, lost_rows: Vec::new() };
    let mut all = tenant.notes.borrow_mut();
    let notes = all.entry(connection.key).or_insert_with(blank);
    let _of_a_closed_connection =
        (!Rc::ptr_eq(&notes.connection, connection)).then(|| std::mem::replace(notes, blank()));
    act(notes)
}

fn other_than(user: &Weak<Tenant>, tenant: &Rc<Tenant>) -> Option<Rc<Tenant>> {
    user.upgrade().filter(|user| !Rc::ptr_eq(user, tenant))
}

/// Whether the running call is one of ours, which only reads the status.
pub fn is_copying() -> bool {
    IS_COPYING.get()
}

/// A fatal error may have cut the copying short.
pub fn reset() {
    IS_COPYING.set(false);
}

fn ask_pdo(subject: Subject, method: &str) -> Option<Value> {
    let (pdo, method, _quietly) = (subject.pdo_object()?, Function::find(method)?, HeldWarnings::new());
    IS_COPYING.set(true);
    let answer = method.call_on(&pdo);
    IS_COPYING.set(false);
    answer.ok()
}

#[cfg_attr(not(php_mysqlnd), allow(unused_variables, reason = "there is no `Mysql` to call it with"))]
fn note_mysql(tenant: &Tenant, connection: &Rc<Connection>, mysql: Mysql) {
    with_notes(tenant, connection, |notes| notes.mysql = Some(mysql.status().into()));
}

/// Before a call that may change the status. **Suspends**, under the gate, to ask PostgreSQL.
pub fn take_over(visit: &Visit, subject: Subject, role: Role) {
    let (connection, tenant) = (&visit.connection, &visit.tenant);
    if let Some(last) = other_than(&connection.users.last.replace(Rc::downgrade(tenant)), tenant) {
        match subject.wire() {
            _ if subject.is_of_pdo() => {
                let error = ask_pdo(subject, "pdo::errorcode").zip(ask_pdo(subject, "pdo::errorinfo"));
                with_notes(&last, connection, |notes| notes.error = error.map(Into::into));
            }
            Wire::Mysql(mysql) => note_mysql(&last, connection, mysql),
            _ => {}
        }
    }
    let inserter = other_than(&connection.users.inserter.borrow(), tenant).filter(|_| role.is_sure_to_ask());
    if let Some(inserter) =
        inserter.filter(|inserter| with_notes(inserter, connection, |notes| matches!(notes.insert_id, Some(None))))
    {
        let id = match subject.wire() {
            Wire::Postgres(postgres) => postgres.last_insert_id(),
            _ => ask_pdo(subject, "pdo::lastinsertid"),
        };
        with_notes(&inserter, connection, |notes| notes.insert_id = id.map(Some));
    }
    if subject.is_of_pdo() || matches!(subject.wire(), Wire::Mysql(_)) {
        with_notes(tenant, connection, |notes| (notes.error, notes.mysql) = (None, None));
    }
}

fn may_insert(sql: &[u8]) -> bool {
    const WORDS: [&[u8]; 6] = [b"insert", b"replace", b"merge", b"nextval", b"call", b"last_insert_id"];
    let mut words = sql.split(|&byte| !byte.is_ascii_alphabetic() && byte != b'_');
    words.any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// After a call. `sql` is what it ran through PDO.
pub fn record(visit: &Visit, subject: Subject, role: Role, sql: Option<&[u8]>) {
    let (connection, tenant) = (&visit.connection, &visit.tenant);
    // MySQL's id is that of the last statement, whatever its kind.
    if sql.is_some_and(|sql| matches!(subject.wire(), Wire::Mysql(_)) || may_insert(sql)) {
        connection.users.inserter.replace(Rc::downgrade(tenant));
        with_notes(tenant, connection, |notes| notes.insert_id = Some(None));
    }
    if role == Role::Executes {
        let statement = subject.object.identity();
        let last = connection.users.executors.borrow_mut().insert(statement, Rc::downgrade(tenant));
        if let Some(last) = last.and_then(|last| other_than(&last, tenant)) {
            with_notes(&last, connection, |notes| notes.lost_rows.push(statement));
        }
        with_notes(tenant, connection, |notes| notes.lost_rows.retain(|&lost| lost != statement));
    }
}

pub fn check_rows(visit: &Visit, statement: Subject) -> PhpResult {
    let (connection, statement) = (&visit.connection, statement.object.identity());
    let is_lost = connection.users.executors.borrow().contains_key(&statement)
        && with_notes(&visit.tenant, connection, |notes| notes.lost_rows.contains(&statement));
    if is_lost {
        return Err(Thrown::error(
            "Another task has executed this statement since this task did, so its rows are gone",
        ));
    }
    Ok(())
}

fn noted<T>(subject: Subject, read: impl FnOnce(&Notes) -> Option<T>) -> Option<T> {
    let (tenant, connection) = (Tenant::current()?, Connection::find(subject.key()?)?);
    tenant.notes.borrow().get(&connection.key).filter(|notes| Rc::ptr_eq(&notes.connection, &connection)).and_then(read)
}

/// Runs `read` so that it sees this task's own status, if another task has replaced that.
pub fn show_mysql(subject: Subject, read: impl FnOnce()) -> bool {
    match (subject.wire(), noted(subject, |notes| notes.mysql.clone())) {
        (Wire::Mysql(mysql), Some(status)) if subject.kind == Kind::Mysqli => mysql.showing(&status, read),
        _ => return false,
    }
    true
}

/// What PDO would have reported to this task, if another has come in between.
pub fn recall(subject: Subject, report: Report, args: &Args) -> PhpResult<Option<Value>> {
    let is_displaced = |notes: &Notes| {
        Tenant::current()
            .is_some_and(|tenant| !notes.connection.users.inserter.borrow().ptr_eq(&Rc::downgrade(&tenant)))
    };
    Ok(match report {
        Report::ErrorCode => noted(subject, |notes| Some(notes.error.as_ref()?[0].clone())),
        Report::ErrorInfo => noted(subject, |notes| Some(notes.error.as_ref()?[1].clone())),
        Report::InsertId if args.optional(0).is_some() && matches!(subject.wire(), Wire::Postgres(_)) => {
            if noted(subject, |notes| notes.insert_id.as_ref().map(|_| is_displaced(notes))) == Some(true) {
                let message = "PDO::lastInsertId(): another task has inserted since this task did; call it without a name, or before waiting";
                return Err(Thrown::error(message));
            }
            None
        }
        Report::InsertId => noted(subject, |notes| notes.insert_id.clone()?),
        Report::Mysql => None,
    })
}
