//! The `pg_*` functions.

use super::spec::{DriverSpec, Entry, Handling};
use crate::connection::sql::Dialect;
use crate::connection::status::User;
use crate::connection::{Driver, DriverCall, Features, Handle, Role, Sql};
use crate::core::{self, Current, per_task};
use crate::engine::drivers::postgres::{DefaultLink, PgObject, Postgres};
use crate::engine::drivers::{State, persistent_addresses};
use crate::engine::function::Function;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::request_local;
use crate::spec::DRIVER_CALL;
use crate::sys::Job;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

request_local! {
    /// Known, and each task's own, from the first connect.
    static DEFAULT: Cell<Option<DefaultLink>> = None;
    /// `pg_connect()` gives all who ask with the same string the same link. These tasks have, by its identity.
    static OPENERS: RefCell<FxHashMap<usize, Vec<Weak<User>>>>;
}

pub static SPEC: DriverSpec = DriverSpec {
    function_prefix: Some("pg_"),
    freed: &["pgsql\\connection"],
    extensions: &["pgsql"],
    inside,
    ..DriverSpec::of(&Pgsql, entry)
};

struct Pgsql;

fn postgres(object: &Value) -> Option<Postgres<'_>> {
    PgObject::of(object)?.connection()
}

fn forget_default_if(is_over: impl FnOnce(&Value) -> bool) {
    if let Some(default) = DEFAULT.get()
        && default.get().is_some_and(|link| is_over(&link))
    {
        drop(default.storage().replace(Value::UNSET));
    }
}

/// pgsql trusts the default link to be open, but another task may have closed this one's.
fn check_default(args: &mut Args, native: Native) -> PhpResult {
    forget_default_if(|link| PgObject::of(link).and_then(PgObject::address).is_none());
    native.run(args);
    Ok(())
}

/// The connection may be opened before the first scope, and used in it.
fn note_link(args: &mut Args, native: Native) -> PhpResult {
    if DEFAULT.get().is_none()
        && let Some(default) = DefaultLink::find()
    {
        DEFAULT.set(Some(default));
        per_task::add_storage(default.storage());
    }
    native.run(args);
    let Some(link) = Some(args.result()).filter(|link| link.class().is_some()) else { return Ok(()) };
    if let Some(current) = core::existing().and_then(|_| Current::find()).filter(|current| current.scope.is_some()) {
        let opener = Rc::downgrade(&User::of(&current));
        OPENERS.with_borrow_mut(|all| {
            let openers = all.entry(link.identity()).or_default();
            openers.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&opener));
            openers.push(opener);
        });
    }
    Ok(())
}

/// Whether a task that closes the link that it has opened must leave it to others that have too.
fn is_still_needed(call: &DriverCall) -> bool {
    let (link, closer) = (call.object.identity(), Rc::downgrade(&call.visit.user));
    let mut openers = OPENERS.with_borrow_mut(|all| all.remove(&link)).unwrap_or_default();
    let has_opened = openers.iter().any(|opener| opener.ptr_eq(&closer));
    openers.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&closer));
    let is_needed = has_opened && !openers.is_empty();
    if is_needed {
        OPENERS.with_borrow_mut(|all| all.insert(link, openers));
    }
    is_needed
}

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    // What only reads a result needs no lock.
    const LOCAL: [&str; 7] = ["affected_rows", "fetch_", "field", "free", "last_oid", "num", "result"];
    let role = match name {
        "connect" | "pconnect" => {
            return Some((Handling::As(Role::Connects), DRIVER_CALL.around(note_link)));
        }
        "exec" | "execute" | "prepare" | "query" | "query_params" => Role::Asks,
        "socket_poll" => return None,
        "field_table" | "field_type" | "fieldtype" => Role::Uses,
        _ if LOCAL.iter().any(|start| name.starts_with(start)) => return None,
        _ => Role::Uses,
    };
    Some((Handling::As(role), DRIVER_CALL.around(check_default)))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    if args.function_name() != b"pg_close" || !is_still_needed(call) {
        return call.run(args, native);
    }
    args.set_result(true.into());
    forget_default_if(|link| link.identity() == call.object.identity());
    // Closing would have undone the task's transaction.
    call.converse(&Value::null, || _ = postgres(call.object).map(Postgres::roll_back))
}

impl Driver for Pgsql {
    fn handle(&self, value: &Value) -> Option<Handle> {
        PgObject::of(value).map(|it| Handle { address: it.address(), is_root: it.is_link() })
    }

    fn features(&self) -> Features {
        Features { has_own_socket: true, ..Features::default() }
    }

    fn sql(&self) -> Option<&dyn Sql> {
        Some(self)
    }

    fn state(&self, object: &Value) -> State {
        postgres(object).map_or(State::UNKNOWN, Postgres::state)
    }

    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        (args.function_name() == b"pg_pconnect").then(persistent_addresses)
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        Function::find("pg_query").map_or(Ok(Value::null()), |query| query.call(&[root.clone(), "ROLLBACK".into()]))
    }

    fn hanging_up(&self, object: &Value) {
        if let Some(postgres) = postgres(object) {
            _ = Job::start(postgres.canceller());
        }
    }
}

impl Sql for Pgsql {
    fn dialect(&self, object: &Value) -> Dialect {
        Dialect::Postgres { backslashes: postgres(object).is_some_and(Postgres::has_backslash_escapes) }
    }

    fn default_object(&self) -> Option<Value> {
        DEFAULT.get()?.get()
    }
}
