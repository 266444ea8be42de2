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
    let host = args.all().find(|value| !is_link(value));
    match host.and_then(Value::as_bytes) {
        Some(host @ [_, ..]) => is_persistent(host),
        // Converting an object would run its code.
        _ if host.is_some_and(|host| host.class().is_some()) => true,
        // `new mysqli()` only prepares.
        _ if args.len() == 0 && args.function_name() == b"__construct" => false,
        _ => engine::ini_text(c"mysqli.default_host").as_bytes().is_some_and(is_persistent),
    }
}

/// Waits until no other task is using a connection that such a call may touch. **Suspends.**
pub fn wait_until_alone(caller: &Caller, role: Role, args: &Args) -> PhpResult {
    let (root, is_persistent) = (root_of(args), opens_persistent(role, args));
    let in_the_way = || {
        let tenant = Tenant::current();
        let own = root.and_then(|root| Connection::find(root.key().unwrap_or(own_key(root))));
        // Which one it will be is not known beforehand.
        let shared = match role {
            _ if !is_persistent => Vec::new(),
            Role::ConnectsMysqli => drivers::pooled_mysqli_keys(),
            _ => drivers::persistent_keys(),
        };
        // Waiting for all their turns at once, several such calls would pass those round for ever.
        let mut shared = shared.into_iter().filter_map(Connection::find).filter(|it| it.is_in_use_for(tenant.as_ref()));
        own.filter(|own| own.is_busy_for(tenant.as_ref())).or_else(|| shared.next())
    };
    while let Some(busy) = in_the_way() {
        let key = Some(busy.key);
        Visit::begin(caller, busy, || root.filter(|root| root.key() == key).map_or(State::UNKNOWN, Subject::state))?;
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
