//! The `pg_*` functions.

use super::call::DriverCall;
use super::driver::{Driver, Entry, Handling, Locks, Names, Role, USUAL, usual};
use super::usage::Usage;
use crate::core::{self, Current};
use crate::engine::drivers::postgres::{PgObject, Postgres};
use crate::engine::drivers::{State, persistent_addresses};
use crate::engine::function::Function;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::Row;
use crate::request_local;
use crate::sys::Job;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

request_local! {
    /// What pgsql keeps to itself: the connection for calls that name none.
    static DEFAULT_LINK: RefCell<Value> = Value::null();
    /// `pg_connect()` gives all who ask with the same string the same link. These tasks have, by its identity.
    static OPENERS: RefCell<FxHashMap<usize, Vec<Weak<Usage>>>>;
}

pub struct Pgsql;

fn connection(object: &Value) -> Option<Postgres<'_>> {
    PgObject::of(object)?.connection()
}

/// The connection may be opened before the first scope, and used in it.
fn note_link(args: &Args) {
    let Some(link) = Some(args.result()).filter(|link| link.class().is_some()) else { return };
    drop(DEFAULT_LINK.replace(link.clone()));
    if let Some(current) = core::existing().and_then(|_| Current::find()).filter(|current| current.scope.is_some()) {
        let opener = Rc::downgrade(&Usage::of(&current));
        OPENERS.with_borrow_mut(|all| {
            let openers = all.entry(link.identity()).or_default();
            openers.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&opener));
            openers.push(opener);
        });
    }
}

/// Whether a task that closes the link that it has opened must leave it to others that have too.
fn is_still_needed(call: &DriverCall) -> bool {
    let (link, closer) = (call.object.identity(), Rc::downgrade(&call.guard.usage));
    let mut openers = OPENERS.with_borrow_mut(|all| all.remove(&link)).unwrap_or_default();
    let has_opened = openers.iter().any(|opener| opener.ptr_eq(&closer));
    openers.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&closer));
    let is_needed = has_opened && !openers.is_empty();
    is_needed.then(|| OPENERS.with_borrow_mut(|all| all.insert(link, openers)));
    is_needed
}

impl Driver for Pgsql {
    fn names(&self) -> Names {
        Names { function_prefix: Some("pg_"), freed: &["pgsql\\connection"], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pgsql"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        // What only reads a result needs no lock.
        const LOCAL: [&str; 7] = ["affected_rows", "fetch_", "field", "free", "last_oid", "num", "result"];
        Some(usual(match name {
            "connect" | "pconnect" => {
                return Some((Handling::As(Role::Connects), Row { after_any_call: Some(note_link), ..USUAL }));
            }
            "exec" | "execute" | "prepare" | "query" | "query_params" => Role::Asks,
            "socket_poll" => return None,
            "field_table" | "field_type" | "fieldtype" => Role::Uses,
            _ if LOCAL.iter().any(|start| name.starts_with(start)) => return None,
            _ => Role::Uses,
        }))
    }

    fn has_own_socket(&self) -> bool {
        true
    }

    fn owns(&self, object: &Value) -> bool {
        PgObject::of(object).is_some()
    }

    fn address(&self, object: &Value) -> Option<usize> {
        PgObject::of(object)?.address()
    }

    fn is_root(&self, object: &Value) -> bool {
        PgObject::of(object).is_some_and(PgObject::is_link)
    }

    fn state(&self, object: &Value) -> State {
        connection(object).map_or(State::UNKNOWN, Postgres::state)
    }

    fn default_object(&self, role: Role) -> Option<Value> {
        Some(DEFAULT_LINK.with_borrow(Value::clone))
            .filter(|link| role != Role::Connects && self.address(link).is_some())
    }

    fn locks(&self, _: &Value) -> Option<Locks> {
        Some(Locks::Rows)
    }

    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        (args.function_name() == b"pg_pconnect").then(persistent_addresses)
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        if args.function_name() != b"pg_close" || !is_still_needed(call) {
            return native(args);
        }
        args.set_result(true.into());
        // Closing would have undone the task's transaction.
        call.converse(self, None, || _ = connection(call.object).map(Postgres::roll_back))
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        Function::find("pg_query").map_or(Ok(Value::null()), |query| query.call(&[root.clone(), "ROLLBACK".into()]))
    }

    fn sql(&self, _: &Value, role: Role, args: &Args) -> Option<Value> {
        args.all().find(|value| role == Role::Asks && value.as_bytes().is_some()).cloned()
    }

    fn hanging_up(&self, object: &Value) {
        connection(object).map(|postgres| Job::start(postgres.canceller()));
    }
}
