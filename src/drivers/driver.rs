//! What a driver has to say about its functions and objects.

use super::call::{self, DriverCall};
use super::objects::Objects;
use super::status;
use crate::engine::drivers::State;
use crate::engine::drivers::objects::Interceptor;
use crate::engine::drivers::versions::unknown_version;
use crate::engine::function::{Function, Native};
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::{Access, Row, plain};
use crate::hooks::{self, Caller, Wrapper};
use std::any::Any;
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
}

impl Role {
    pub fn is_sure_to_ask(self) -> bool {
        matches!(self, Self::Asks | Self::Executes | Self::Subscribes)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Locks {
    /// On a server.
    Rows,
    /// There is no server, so only a locked file makes a call wait.
    File,
}

/// How a function is run.
#[derive(Clone, Copy)]
pub enum Handling {
    /// By the rules for all connections.
    As(Role),
    By(fn(&Caller, &mut Args, Native) -> PhpResult),
}

/// The row of a function that nothing else sets apart.
pub const USUAL: Row = plain("", Access::None);

/// An object that a waiting call has half changed, and what makes it safe to free if that call never returns.
/// That is also told whether the call was this process's own, and not a parent's.
pub type HalfChanged = (Value, fn(&Value, bool));

pub type Entry = (Handling, Row);

pub fn usual(role: Role) -> Entry {
    (Handling::As(role), USUAL)
}

/// The names of a driver's functions and classes, in lower case.
#[derive(Default)]
pub struct Names {
    pub function_prefix: Option<&'static str>,
    /// Those with methods to wrap. A native class has its own copy of each method that it inherits.
    pub classes: &'static [&'static str],
    /// Those whose objects talk to the server when they are freed.
    pub freed: &'static [&'static str],
    /// Those over whose rows `foreach` goes.
    pub iterable: &'static [&'static str],
}

/// Each `object` is one that the driver [`owns`](Self::owns).
pub trait Driver: Specialised + Sync + 'static {
    fn names(&self) -> Names;

    /// The extensions whose private structs it reads. With one of an unknown version, it is left to block.
    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    /// For a method of `class`, or for a function without its prefix. `None` leaves it as it is.
    fn entry(&self, class: Option<&str>, name: &str) -> Option<Entry>;

    /// Whether `object` stands for one of its connections, or belongs to one.
    fn owns(&self, object: &Value) -> bool;

    /// The same for all objects of one connection. `None` if there is none yet, or no longer.
    fn address(&self, object: &Value) -> Option<usize> {
        Some(object.identity())
    }

    /// Whether freeing it closes the connection, unless that is persistent.
    fn is_root(&self, _object: &Value) -> bool {
        false
    }

    /// The object that the status is read from.
    fn root(&self, object: &Value) -> Option<Value> {
        Some(object.clone())
    }

    /// Never asked while a call on the connection is parked.
    fn state(&self, _object: &Value) -> State {
        State::IDLE
    }

    /// The object for a call that names none.
    fn default_object(&self, _role: Role) -> Option<Value> {
        None
    }

    /// Whether such a call waits through a library that we have redirected and understand.
    fn may_wait(&self, _object: &Value, _role: Role) -> bool {
        true
    }

    /// Whether another task may use the connection between any two calls of one, if atomic code needs to.
    fn has_whole_calls(&self) -> bool {
        true
    }

    /// See [`hooks::DriverWait::has_own_socket`]. Its waits are then cheaper.
    fn has_own_socket(&self) -> bool {
        false
    }

    /// Whether a [`Role::Fetches`] call only reads memory, unless the connection has an unread answer.
    fn has_buffered_rows(&self, _object: &Value, _args: &Args) -> bool {
        false
    }

    /// What a statement may have to wait for, if another connection's transaction has locked it.
    fn locks(&self, _object: &Value) -> Option<Locks> {
        None
    }

    /// `Some` if no other task may run during this connecting call, with the addresses of the
    /// connections, besides its object's own, that it may check, close or take up.
    fn connects_alone(&self, _args: &Args) -> Option<Vec<usize>> {
        None
    }

    /// The address of another lock that the call needs, after that of its connection.
    fn second_lock(&self, _object: &Value, _args: &Args) -> Option<usize> {
        None
    }

    /// Stands around `native`, inside the connection. That fails only if it was interrupted. **Suspends.**
    fn around(&self, _call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        native(args)
    }

    /// Ends the transaction that is open on `root`, as its user would. **Suspends.**
    fn roll_back(&self, _root: &Value) -> PhpResult<Value> {
        Ok(Value::null())
    }

    /// On a connection that we have hung up: if the call is a rollback, what it returns when it succeeds.
    fn result_of_rollback(&self, call: &DriverCall, _args: &Args) -> Option<Value> {
        (call.role == Role::RollsBack && self.state(call.object).is_dead).then(|| true.into())
    }

    /// The SQL that the call runs.
    fn sql(&self, _object: &Value, _role: Role, _args: &Args) -> Option<Value> {
        None
    }

    /// The functions and methods that take only the object, and whose answers are all of its status.
    fn reporters(&self) -> &'static [&'static str] {
        &[]
    }

    /// The role of the function, or the method, with this name if it is one of those.
    fn reporting(&self, name: &str) -> Option<Role> {
        self.reporters().iter().any(|it| it.rsplit("::").next() == Some(name)).then_some(Role::Reports)
    }

    /// Whether it has [`Role::Reports`] calls.
    fn has_status(&self) -> bool {
        !self.reporters().is_empty()
    }

    /// A copy of what the last statement left for [`Role::Reports`] calls.
    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Any>> {
        status::copy_answers(self.reporters(), &self.has_status().then(|| self.root(object))??)
    }

    /// The last insert id, if that is kept apart from the status. **Suspends.**
    fn last_insert_id(&self, _object: &Value) -> Option<Value> {
        None
    }

    /// Answers a [`Role::Reports`] call from what was copied for this task, and says whether it has.
    fn report(&self, object: &Value, args: &mut Args, _native: Native) -> PhpResult<bool> {
        Ok(status::noted_answer(self, object, args).map(|answer| args.set_result(answer)).is_some())
    }

    /// Stands around the reading of a property.
    fn read_property(&self, _object: &Value, _name: &[u8], read: &mut dyn FnMut()) {
        read();
    }

    /// Whether freeing it takes a round trip, for which a destructor could only block.
    fn is_slow_to_free(&self, _object: &Value) -> bool {
        false
    }

    /// Whether a call that has asked may be interrupted, at the cost of its connection.
    fn can_interrupt(&self, _object: &Value) -> bool {
        true
    }

    /// The connection of a call that has asked is being shut.
    fn hanging_up(&self, _object: &Value) {}

    /// The call that was hung up on has returned, and the driver must now take its connection for dead.
    fn after_hanging_up(&self, _object: &Value) {}

    /// Values that a waiting call points into, and other tasks may replace.
    fn borrowed(&self, _object: &Value) -> Vec<Value> {
        Vec::new()
    }

    fn half_changed(&self, _object: &Value, _args: Option<&Args>) -> Option<HalfChanged> {
        None
    }
}

/// Gives each driver its own copy of the rules. A call asks it dozens of things, which then need no virtual calls.
pub trait Specialised {
    /// It is never freed.
    fn row(&'static self, entry: Entry) -> &'static Row;
    /// It is never freed.
    fn interceptor(&'static self) -> &'static dyn Interceptor;
}

impl<D: Driver> Specialised for D {
    fn row(&'static self, (handling, row): Entry) -> &'static Row {
        Box::leak(Box::new(Row { wrapper: Some(Box::leak(Box::new(Wrapped(self, handling)))), ..row }))
    }

    fn interceptor(&'static self) -> &'static dyn Interceptor {
        Box::leak(Box::new(Objects(self)))
    }
}

struct Wrapped<D: 'static>(&'static D, Handling);

impl<D: Driver> Wrapper for Wrapped<D> {
    fn run(&self, caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
        match self.1 {
            _ if !caller.cooperates && super::connection::are_none() => native.run(args),
            Handling::As(role) => call::run(self.0, caller, role, args, native)?,
            Handling::By(run) => run(caller, args, native)?,
        }
        Ok(())
    }
}

pub fn lower_case_name(function: Function) -> String {
    String::from_utf8_lossy(function.name()).to_ascii_lowercase()
}

fn unknown_versions(driver: &dyn Driver) -> impl Iterator<Item = String> {
    driver.extensions().iter().filter_map(|name| Some(format!("{name} {}", unknown_version(name)?)))
}

/// What to stand in front of: nothing, if the driver's structs cannot be read.
pub fn names_to_wrap(driver: &dyn Driver) -> Names {
    if unknown_versions(driver).next().is_none() { driver.names() } else { Names::default() }
}

impl super::Drivers {
    /// The extensions, with their versions, that keep a driver from cooperating.
    pub fn refused() -> Vec<String> {
        super::DRIVERS.iter().flat_map(|&driver| unknown_versions(driver)).collect()
    }
}

/// For start-up only.
pub fn wrap_functions(driver: &'static dyn Driver, functions: &[Function]) {
    let names = names_to_wrap(driver);
    let wrap = |function, entry: Option<Entry>| entry.map(|entry| hooks::wrap(function, driver.row(entry)));
    for &function in functions {
        let name = names.function_prefix.and_then(|prefix| function.name().strip_prefix(prefix.as_bytes()));
        wrap(function, name.and_then(|name| driver.entry(None, str::from_utf8(name).ok()?)));
    }
    for class in names.classes {
        for method in Function::methods_of(class) {
            wrap(method, driver.entry(Some(class), &lower_case_name(method)));
        }
    }
}

/// The role of a method of a prepared statement or a result, which all SQL drivers name alike.
pub fn statement_role(name: &str) -> Role {
    match name {
        "execute" => Role::Executes,
        "get_result" | "getiterator" | "nextrowset" | "rowcount" | "store_result" => Role::Fetches,
        _ if name.starts_with("fetch") => Role::Fetches,
        _ => Role::Uses,
    }
}
