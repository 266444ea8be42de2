//! ext-memcached.

use super::spec::{DriverSpec, Entry, usual};
use crate::connection::status::Reporters;
use crate::connection::{Declared, Driver, DriverCall, Features, Handle, Role, Status, status};
use crate::engine::drivers::clients::memcached;
use crate::engine::drivers::is_of;
use crate::engine::{Args, Native, PhpResult, Value};
use std::rc::Rc;

const REPORTERS: Reporters = Reporters(&[
    "memcached::getresultcode",
    "memcached::getresultmessage",
    "memcached::getlasterrorcode",
    "memcached::getlasterrorerrno",
    "memcached::getlasterrormessage",
]);

pub static SPEC: DriverSpec = DriverSpec {
    classes: &["memcached"],
    freed: &["memcached"],
    extensions: &["memcached"],
    inside,
    ..DriverSpec::of(&Memcached, entry)
};

struct Memcached;

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    const LOCAL: [&str; 6] = ["server", "option", "bucket", "sasl", "encodingkey", "checkkey"];
    Some(usual(match name {
        "__construct" | "ispersistent" | "ispristine" => return None,
        "fetch" | "fetchall" | "flushbuffers" | "quit" => Role::Uses,
        _ if LOCAL.iter().any(|word| name.contains(word)) => REPORTERS.role(name).unwrap_or(Role::Uses),
        _ => REPORTERS.role(name).unwrap_or(Role::Asks),
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let (outcome, connection) = (call.run(args, native), call.connection);
    // libmemcached would take the server for dead, and fail other tasks' calls for seconds.
    if connection.take_severed() {
        status::ask("memcached::quit", call.object);
    }
    // Any other command would discard the items that a delayed get has yet to fetch.
    call.declare(|before| match args.function_name() {
        b"getDelayed" | b"getDelayedByKey" | b"fetch" if args.result().is_truthy() && outcome.is_ok() => {
            Declared::Transaction
        }
        b"fetch" | b"fetchAll" | b"quit" => Declared::Nothing,
        _ if call.role == Role::Asks => Declared::Nothing,
        _ => before,
    });
    outcome
}

impl Driver for Memcached {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_of(value, &["Memcached"]).then(|| Handle { address: memcached(value), is_root: true })
    }

    fn features(&self) -> Features {
        Features { has_status: true, ..Features::default() }
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(REPORTERS.copy(object))
    }
}
