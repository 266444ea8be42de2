//! What a task's last statement left on a connection: its insert id, its error and its rows.
//!
//! When another task takes the connection over, that is copied to the first one's notes.

use super::deferred;
use super::driver::{Driver, Key, Role, Status};
use super::record::Connection;
use super::sql::Dialect;
use crate::core::{Current, TaskState};
use crate::engine::function::Function;
use crate::engine::swap::SetAside;
use crate::engine::{Args, HeldWarnings, Native, PhpResult, Thrown, Value};
use crate::spec::Hook;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// A task that has used drivers, with its notes on each connection.
#[derive(Default)]
pub struct User(RefCell<FxHashMap<Key, Notes>>);

struct Notes {
    connection: Rc<Connection>,
    status: Option<Rc<dyn Status>>,
    /// There once the task has inserted; the inner one once the id has been copied.
    insert_id: Option<Option<Value>>,
    /// The statements whose rows another task has replaced.
    lost_rows: Vec<usize>,
}

/// Whose status a connection has.
#[derive(Default)]
struct Users {
    last: RefCell<Weak<User>>,
    inserter: RefCell<Weak<User>>,
    /// Who last executed each prepared statement.
    executors: RefCell<FxHashMap<usize, Weak<User>>>,
}

impl TaskState for Users {}

impl TaskState for User {
    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        deferred::free_to_clean_up()
    }
}

impl User {
    /// Outside a scope nothing is kept from one call to the next.
    pub fn of(current: &Current) -> Rc<Self> {
        if current.scope.is_some() { current.locals().get_or_insert(Self::default) } else { Rc::default() }
    }

    fn is(self: &Rc<Self>, other: &Weak<Self>) -> bool {
        other.as_ptr() == Rc::as_ptr(self)
    }

    fn other(self: &Rc<Self>, user: &Weak<Self>) -> Option<Rc<Self>> {
        if self.is(user) { None } else { user.upgrade() }
    }

    /// `act` must neither run PHP code nor drop an object.
    fn with_notes<T>(&self, connection: &Rc<Connection>, act: impl FnOnce(&mut Notes) -> T) -> T {
        let mut all = self.0.borrow_mut();
        if let Some(notes) = all.get_mut(&connection.key).filter(|notes| Rc::ptr_eq(&notes.connection, connection)) {
            return act(notes);
        }
        let mut notes = Notes { connection: connection.clone(), status: None, insert_id: None, lost_rows: Vec::new() };
        let result = act(&mut notes);
        let _of_a_closed_connection = all.insert(connection.key, notes);
        result
    }

    /// Copies the status, unless that has been done since its last call.
    fn keep_status(&self, driver: &dyn Driver, connection: &Rc<Connection>, object: &Value) {
        let is_kept = self.0.borrow().get(&connection.key).is_some_and(|notes| notes.status.is_some());
        if !is_kept && let Some(status) = driver.copy_status(object) {
            self.with_notes(connection, |notes| notes.status = Some(status));
        }
    }
}

fn users(connection: &Connection) -> Rc<Users> {
    connection.locals.get_or_insert(Users::default)
}

/// Lets `read` see the running task's notes on the connection of `object`.
fn noted<T>(
    driver: &'static dyn Driver,
    object: &Value,
    read: impl FnOnce(&Notes, &Rc<User>) -> Option<T>,
) -> Option<T> {
    let (connection, user) = (Connection::find(driver.key(object)?)?, Current::find()?.locals().get::<User>()?);
    let notes = user.0.borrow();
    read(notes.get(&connection.key).filter(|notes| Rc::ptr_eq(&notes.connection, &connection))?, &user)
}

/// The running task's status, if another task has used the connection since.
pub(super) fn own_copy(driver: &'static dyn Driver, object: &Value) -> Option<Rc<dyn Status>> {
    noted(driver, object, |notes, _| notes.status.clone())
}

/// Answers a call that reports from what was copied for this task, and says whether it has.
pub(super) fn report(
    driver: &'static dyn Driver,
    object: &Value,
    role: Role,
    args: &mut Args,
    native: Native,
) -> PhpResult<bool> {
    let names_sequence = || {
        args.optional(0).is_some()
            && matches!(driver.sql().map(|it| it.dialect(object)), Some(Dialect::Postgres { .. }))
    };
    let is_displaced = |notes: &Notes, user: &Rc<User>| {
        Some(notes.insert_id.is_some() && !user.is(&users(&notes.connection).inserter.borrow()))
    };
    match role {
        Role::Reports => Ok(own_copy(driver, object).is_some_and(|status| status.answer(object, args, native))),
        // The value of a named sequence cannot be kept.
        Role::ReportsInsertId if names_sequence() => match noted(driver, object, is_displaced) {
            Some(true) => Err(Thrown::error(
                "PDO::lastInsertId(): another task has inserted since this task did; call it without a name, or before waiting",
            )),
            _ => Ok(false),
        },
        Role::ReportsInsertId => {
            Ok(noted(driver, object, |notes, _| notes.insert_id.clone()?).map(|id| args.set_result(id)).is_some())
        }
        _ => Ok(false),
    }
}

/// Runs one of a driver's functions that only takes `object`, past our wrapper. It raises no warning.
pub fn ask(name: &str, object: &Value) -> Option<Value> {
    let function = Function::find(name)?;
    let _quietly = (SetAside::call_globals(), HeldWarnings::new());
    let answer = Hook::of(function)?.native.run_directly(function, object);
    Thrown::check().ok().map(|()| answer)
}

/// The functions and methods that take only the object, and whose answers are all of its status.
pub struct Reporters(pub &'static [&'static str]);

/// What each has answered, by its name.
struct Answers(Vec<(&'static str, Value)>);

impl Reporters {
    /// The role of the function or method with this name, if it is one of them.
    pub fn role(&self, name: &str) -> Option<Role> {
        self.0.iter().any(|it| it.rsplit("::").next() == Some(name)).then_some(Role::Reports)
    }

    pub fn copy(&self, object: &Value) -> Rc<dyn Status> {
        let answer = |&name: &&'static str| Some((name.rsplit("::").next()?, ask(name, object)?));
        Rc::new(Answers(self.0.iter().filter_map(answer).collect()))
    }
}

impl Status for Answers {
    fn answer(&self, _: &Value, args: &mut Args, _: Native) -> bool {
        let found = self.0.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(args.function_name()));
        found.map(|(_, answer)| args.set_result(answer.clone())).is_some()
    }
}

/// Freeing a statement talks to the server, which may replace the status of a task other than the one that has
/// dropped it, if that is known.
pub(super) fn before_freeing(
    driver: &dyn Driver,
    connection: &Rc<Connection>,
    object: &Value,
    dropper: Option<&Current>,
) {
    let own = dropper.and_then(|current| current.locals().get::<User>()).unwrap_or_default();
    let last = own.other(&users(connection).last.borrow());
    if let Some(last) = last.filter(|_| connection.is_known()) {
        last.keep_status(driver, connection, object);
    }
}

pub(super) fn forget_statement(connection: &Connection, statement: &Value) {
    users(connection).executors.borrow_mut().remove(&statement.identity());
}

/// One task's view of one connection, during a call.
pub struct Visit<'a> {
    pub user: Rc<User>,
    users: Rc<Users>,
    connection: &'a Rc<Connection>,
}

impl<'a> Visit<'a> {
    pub(super) fn new(current: &Current, connection: &'a Rc<Connection>) -> Self {
        Self { user: User::of(current), users: users(connection), connection }
    }

    /// Whether there is nothing to [`Self::take_over`], because no other task has left anything.
    pub(super) fn is_own(&self) -> bool {
        self.user.is(&self.users.last.borrow()) && self.user.other(&self.users.inserter.borrow()).is_none()
    }

    /// Before a call that may change the status. **Suspends**, under the gate, to ask the server.
    pub(super) fn take_over(&self, driver: &dyn Driver, object: &Value, role: Role) {
        let Self { user, users, connection } = self;
        if let Some(last) = user.other(&users.last.replace(Rc::downgrade(user))) {
            last.keep_status(driver, connection, object);
        }
        let inserter = user.other(&users.inserter.borrow()).filter(|_| role.is_sure_to_ask());
        if let Some(inserter) =
            inserter.filter(|it| it.with_notes(connection, |notes| matches!(notes.insert_id, Some(None))))
        {
            let id = driver.sql().and_then(|sql| sql.last_insert_id(object));
            inserter.with_notes(connection, |notes| notes.insert_id = id.map(Some));
        }
        self.forget_copy(driver);
    }

    /// The task's call is about to replace the status.
    pub(super) fn forget_copy(&self, driver: &dyn Driver) {
        // The notes also keep the connection's record of its users from being dropped between calls.
        if driver.features().has_status {
            self.user.with_notes(self.connection, |notes| notes.status = None);
        }
    }

    /// After a call that may have made an insert id.
    pub fn note_insert(&self) {
        self.users.inserter.replace(Rc::downgrade(&self.user));
        self.user.with_notes(self.connection, |notes| notes.insert_id = Some(None));
    }

    pub(super) fn note_execution(&self, statement: &Value) {
        let (Self { user, users, connection }, statement) = (self, statement.identity());
        let last = users.executors.borrow_mut().insert(statement, Rc::downgrade(user));
        if let Some(last) = last.and_then(|last| user.other(&last)) {
            last.with_notes(connection, |notes| notes.lost_rows.push(statement));
        }
        user.with_notes(connection, |notes| notes.lost_rows.retain(|&lost| lost != statement));
    }

    /// Whether the task used the connection last, and nobody else has executed `statement`.
    pub(super) fn has_own_rows(&self, statement: &Value) -> bool {
        let Self { user, users, .. } = self;
        user.is(&users.last.borrow())
            && users.executors.borrow().get(&statement.identity()).is_none_or(|it| user.is(it))
    }

    pub(super) fn check_rows(&self, statement: &Value) -> PhpResult {
        let statement = statement.identity();
        if self.users.executors.borrow().contains_key(&statement)
            && self.user.with_notes(self.connection, |notes| notes.lost_rows.contains(&statement))
        {
            return Err(Thrown::error(
                "Another task has executed this statement since this task did, so its rows are gone",
            ));
        }
        Ok(())
    }
}
