//! Calls that give an object its connection.

use super::catalog::Role;
use super::connection::{Connection, Visit};
use super::drivers::subjects;
use super::tenant::Tenant;
use crate::engine::drivers::{self, Kind, State, Subject};
use crate::engine::function::Native;
use crate::engine::{self, Args, PhpResult, Value};
use crate::hooks::call::Caller;

const PDO_ATTR_PERSISTENT: i64 = 12;

/// The object that a call connects, or would need to be connected.
pub fn root_of(args: &Args) -> Option<Subject<'_>> {
    subjects(args).find(|subject| subject.is_root())
}

/// No connection is at an odd address.
fn own_key(root: Subject) -> usize {
    root.object.identity() | 1
}

/// A subclass that connects on first use may be shared before it has a connection to take turns on,
/// so the object has a turn of its own. **Suspends.**
pub fn visit_object(caller: &Caller, root: Subject) -> PhpResult<Option<Visit>> {
    let object = Connection::for_call(caller, own_key(root));
    object.map(|object| Visit::begin(caller, object, || State::UNKNOWN)).transpose()
}

/// Whether no other task may run during the call. Either it may check, close or take up a connection
/// that other objects use too, or it swaps that of a mysqli object, whose properties take no turn.
pub fn must_block(role: Role, args: &Args) -> bool {
    opens_persistent(role, args) || role == Role::ConnectsMysqli && root_of(args).is_some_and(drivers::is_used_mysqli)
}

fn opens_persistent(role: Role, args: &Args) -> bool {
    let asks_for_it = |options: &Value| {
        options.entries().any(|(key, value)| key.as_int() == Some(PDO_ATTR_PERSISTENT) && value.is_truthy())
    };
    match role {
        Role::ConnectsDefault => args.function_name() == b"pg_pconnect",
        Role::Connects => args.get(3).is_some_and(asks_for_it),
        Role::ConnectsMysqli => may_name_persistent_host(args),
        _ => false,
    }
}

fn may_name_persistent_host(args: &Args) -> bool {
    let is_link = |value: &&Value| Subject::of(value).is_some_and(|subject| subject.kind == Kind::Mysqli);
    let is_persistent = |host: &[u8]| host.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(b"p:"));
    match args.all().find(|value| !is_link(value)).filter(|host| !host.is_null()).map(Value::as_bytes) {
        // `new mysqli()` only prepares.
        None if args.len() == 0 && args.function_name() == b"__construct" => false,
        None | Some(Some(b"")) => engine::ini_text(c"mysqli.default_host").as_bytes().is_some_and(is_persistent),
        Some(host) => host.is_none_or(is_persistent),
    }
}

/// Waits until no other task is using a connection that such a call may touch. **Suspends.**
pub fn wait_until_alone(caller: &Caller, role: Role, args: &Args) -> PhpResult {
    let is_persistent = opens_persistent(role, args);
    let in_the_way = || {
        // Which one it will be is not known beforehand.
        let mut keys = match role {
            _ if !is_persistent => Vec::new(),
            Role::ConnectsMysqli => drivers::pooled_mysqli_keys(),
            _ => drivers::persistent_keys(),
        };
        keys.extend(root_of(args).into_iter().flat_map(|root| [Some(own_key(root)), root.key()]).flatten());
        let tenant = Tenant::current();
        keys.into_iter().filter_map(Connection::find).find(|connection| connection.is_busy_for(tenant.as_ref()))
    };
    while let Some(busy) = in_the_way() {
        Visit::begin(caller, busy, || State::UNKNOWN)?;
    }
    Ok(())
}

/// Runs such a call, and forgets the connection that it has closed.
pub fn run_blocking(args: &Args, native: Native) {
    let key = || root_of(args).and_then(Subject::key);
    let earlier = key().and_then(Connection::find);
    native.run(args);
    // mysqli's new connection may well have the address of the old one.
    let is_replaced = |earlier: &Connection| key() != Some(earlier.key) || args.result().is_true();
    if let Some(earlier) = earlier.filter(|it| is_replaced(it) && !drivers::persistent_keys().contains(&it.key)) {
        earlier.forget();
    }
}
