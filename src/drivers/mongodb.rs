//! ext-mongodb. Managers that were made with the same arguments share a client, and take turns on it.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::connection::{Driver, Handle, Key, Role};
use crate::engine::drivers::clients::mongodb;
use crate::engine::drivers::is_of;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::request_local;
use crate::spec::DRIVER_CALL;
use std::cell::Cell;

const BULK: &[&str] = &["MongoDB\\Driver\\BulkWrite"];

request_local! {
    static ENCRYPTS: Cell<bool> = false;
}

/// Encryption reads its keys through a second client, whose lock no call takes.
fn note_encryption(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    let is_automatic =
        args.get(2).is_some_and(|it| it.entries().any(|(key, _)| key.as_bytes() == Some(b"autoEncryption")));
    let is_of_manager = args.function_name() == b"__construct" && args.this().is_some_and(|it| mongodb(it).is_some());
    ENCRYPTS.set(ENCRYPTS.get() || is_automatic || !is_of_manager && args.get(0).is_some_and(Value::is_array));
    Ok(())
}

const CLASSES: &[&str] = &[
    "mongodb\\driver\\cursor",
    "mongodb\\driver\\manager",
    "mongodb\\driver\\session",
    "mongodb\\driver\\bulkwrite",
    "mongodb\\driver\\clientencryption",
    "mongodb\\driver\\server",
];

pub static SPEC: DriverSpec = DriverSpec {
    classes: CLASSES,
    freed: CLASSES.split_at(3).0,
    extensions: &["mongodb"],
    ..DriverSpec::of(&Mongodb, entry)
};

struct Mongodb;

fn entry(class: Option<&str>, name: &str) -> Option<Entry> {
    let watched = (Handling::As(Role::Uses), DRIVER_CALL.around(note_encryption));
    match (class?.rsplit('\\').next()?, name) {
        ("manager" | "clientencryption", "__construct") | (_, "createclientencryption") => Some(watched),
        ("clientencryption", _) | (_, "__construct" | "__wakeup") => None,
        _ => Some(usual(if name.starts_with("execute") { Role::Asks } else { Role::Uses })),
    }
}

impl Driver for Mongodb {
    /// A bulk write has a lock of its own, since executing it points into its commands.
    fn handle(&self, value: &Value) -> Option<Handle> {
        let address = mongodb(value).or_else(|| is_of(value, BULK).then(|| value.identity()))?;
        Some(Handle { address: Some(address), is_root: false })
    }

    fn second_lock(&self, _: &Value, args: &Args) -> Option<Key> {
        args.all().find(|value| is_of(value, BULK)).map(|bulk| Key::Native(bulk.identity()))
    }

    fn may_wait(&self, _: &Value, _: Role) -> bool {
        !ENCRYPTS.get()
    }
}
