//! What a driver has to say about its objects.

use super::sql::{Dialect, Text};
use crate::engine::drivers::State;
use crate::engine::{Args, Native, PhpResult, Value};
use std::os::fd::RawFd;
use std::rc::Rc;

/// What a function does with its connection.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Needs the connection to itself, and may talk to the server.
    Uses,
    Connects,
    /// Is sure to talk to the server.
    Asks,
    /// Asks, and replaces the rows of a prepared statement.
    Executes,
    /// Asks, and then takes answers until the connection is closed.
    Subscribes,
    /// Ends the subscriptions that it would otherwise wait for.
    Closes,
    Fetches,
    RollsBack,
    /// Waits without having asked, or cleans up after a failed wait by itself. So an interruption leaves
    /// the connection in step.
    Listens,
    /// Reports on the last statement.
    Reports,
    /// Gives the last insert id, which outlasts statements that insert nothing.
    ReportsInsertId,
}

impl Role {
    pub fn is_sure_to_ask(self) -> bool {
        matches!(self, Self::Asks | Self::Executes | Self::Subscribes)
    }
}

/// Names a connection while it is open.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Key {
    /// See [`Handle::address`].
    Native(usize),
    /// The identity of an object that has no connection yet.
    Object(usize),
    /// A plain socket.
    Socket(RawFd),
    /// All the sockets that several objects share, where it is not known which one a call will get.
    #[default]
    SharedSockets,
}

/// An object that stands for a connection, or belongs to one.
#[derive(Clone, Copy)]
pub struct Handle {
    /// The same for all objects of one connection. `None` if there is none yet, or no longer.
    pub address: Option<usize>,
    /// Whether freeing it closes the connection, unless that is persistent.
    pub is_root: bool,
}

impl Handle {
    /// Of an object that is all there is to its connection.
    pub fn alone(object: &Value, is_root: bool) -> Self {
        Self { address: Some(object.identity()), is_root }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Features {
    /// Only its own calls read its socket, and we are sure to see that closed. Its waits are then cheaper.
    pub has_own_socket: bool,
    /// It has [`Role::Reports`] calls.
    pub has_status: bool,
    /// A task keeps its turn between two calls even if atomic code is waiting for it.
    pub insists_on_turn: bool,
}

/// An object that a waiting call has half changed, and what makes it safe to free if that call never returns.
/// That is also told whether the call was this process's own, and not a parent's.
pub type HalfChanged = (Value, fn(&Value, bool));

/// How things stand with a call that is about to wait.
#[derive(Default)]
pub struct BeforeWait {
    /// Whether an interruption would cost other objects their connection too.
    pub is_uninterruptible: bool,
    /// Values that the call points into, and other tasks may replace.
    pub borrowed: Vec<Value>,
    pub half_changed: Option<HalfChanged>,
}

/// A copy of what a task's last statement left for [`Role::Reports`] calls.
pub trait Status {
    /// Answers such a call, and says whether it has.
    fn answer(&self, object: &Value, args: &mut Args, native: Native) -> bool;

    /// Stands around the reading of a property.
    fn read_property(&self, _object: &Value, _name: &[u8], read: &mut dyn FnMut()) {
        read();
    }
}

/// Each `object` is one that has a [`Handle`].
pub trait Driver: Sync {
    fn handle(&self, value: &Value) -> Option<Handle>;

    fn features(&self) -> Features {
        Features::default()
    }

    fn sql(&self) -> Option<&dyn Sql> {
        None
    }

    /// Never asked while a call on the connection is parked.
    fn state(&self, _object: &Value) -> State {
        State::IDLE
    }

    /// Whether such a call waits through a library that we have redirected and understand.
    fn may_wait(&self, _object: &Value, _role: Role) -> bool {
        true
    }

    /// `Some` if no other task may run during this connecting call, with the addresses of the
    /// connections, besides its object's own, that it may check, close or take up.
    fn connects_alone(&self, _args: &Args) -> Option<Vec<usize>> {
        None
    }

    /// Another lock that the call needs, after that of its connection.
    fn second_lock(&self, _object: &Value, _args: &Args) -> Option<Key> {
        None
    }

    /// `result` copies what the call is going to return.
    fn before_wait(&self, _object: &Value, _result: &dyn Fn() -> Value) -> BeforeWait {
        BeforeWait::default()
    }

    /// The connection of a call that has asked is being shut.
    fn hanging_up(&self, _object: &Value) {}

    /// Ends the transaction that is open on `root`, as its user would. **Suspends.**
    fn roll_back(&self, _root: &Value) -> PhpResult<Value> {
        Ok(Value::null())
    }

    /// On a connection that we have hung up: if the call is a rollback, what it returns when it succeeds.
    fn result_of_rollback(&self, object: &Value, role: Role, _args: &Args) -> Option<Value> {
        (role == Role::RollsBack && self.state(object).is_dead).then(|| true.into())
    }

    fn copy_status(&self, _object: &Value) -> Option<Rc<dyn Status>> {
        None
    }
}

/// What a driver for SQL has to say besides.
pub trait Sql {
    fn dialect(&self, object: &Value) -> Dialect;

    /// The SQL that the call runs.
    fn text(&self, _object: &Value, role: Role, args: &Args) -> Option<Value> {
        args.all().find(|value| role == Role::Asks && value.as_bytes().is_some()).cloned()
    }

    /// The connection that has made a statement or a result.
    fn root(&self, object: &Value) -> Option<Value> {
        Some(object.clone())
    }

    /// The connection for a call that names none.
    fn default_object(&self) -> Option<Value> {
        None
    }

    /// For [`Role::ReportsInsertId`] calls. **Suspends.**
    fn last_insert_id(&self, _object: &Value) -> Option<Value> {
        None
    }

    /// Whether a [`Role::Fetches`] call only reads memory, unless the connection has an unread answer.
    fn has_buffered_rows(&self, _object: &Value, _args: &Args) -> bool {
        false
    }

    /// Whether freeing it takes a round trip, for which a destructor could only block.
    fn is_slow_to_free(&self, _object: &Value) -> bool {
        false
    }

    /// A call that was hung up on has returned, and the driver must now take its connection for dead.
    fn mark_dead(&self, _object: &Value) {}
}

/// What a statement may have to wait for, if another connection's transaction has locked it.
#[derive(Clone, Copy, PartialEq)]
pub enum Locks {
    /// On a server.
    Rows,
    /// There is no server, so only a locked file makes a call wait.
    File,
}

impl dyn Driver {
    pub fn owns(&self, value: &Value) -> bool {
        self.handle(value).is_some()
    }

    pub fn key(&self, object: &Value) -> Option<Key> {
        self.handle(object)?.address.map(Key::Native)
    }

    pub fn is_root(&self, object: &Value) -> bool {
        self.handle(object).is_some_and(|handle| handle.is_root)
    }

    /// Those that a call is made on or with.
    pub fn objects<'a>(&'a self, args: &'a Args) -> impl Iterator<Item = &'a Value> {
        args.this().into_iter().chain(args.all()).filter(|value| self.owns(value))
    }

    pub fn locks(&self, object: &Value) -> Option<Locks> {
        match self.sql()?.dialect(object) {
            Dialect::Other => None,
            Dialect::Sqlite => Some(Locks::File),
            _ => Some(Locks::Rows),
        }
    }

    /// Lets `read` see the SQL that a call runs, if any.
    pub fn with_text<T>(&self, object: &Value, role: Role, args: &Args, read: impl FnOnce(Text) -> T) -> Option<T> {
        let sql = self.sql()?;
        Some(read(Text(sql.text(object, role, args)?.as_bytes()?, sql.dialect(object))))
    }
}
