//! ext-mongodb. Managers that were made with the same arguments share a client, and take turns on it.

use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use crate::engine::drivers::clients::mongodb;
use crate::engine::drivers::is_of;
use crate::engine::{Args, Value};
use crate::hooks::catalog::Row;
use crate::request_local;
use std::cell::Cell;

const BULK: &[&str] = &["MongoDB\\Driver\\BulkWrite"];

request_local! {
    static ENCRYPTS: Cell<bool> = false;
}

/// Encryption reads its keys through a second client, whose lock no call takes.
fn note_encryption(args: &Args) {
    let is_automatic =
        args.get(2).is_some_and(|it| it.entries().any(|(key, _)| key.as_bytes() == Some(b"autoEncryption")));
    let is_of_manager = args.function_name() == b"__construct" && args.this().is_some_and(|it| mongodb(it).is_some());
    ENCRYPTS.set(ENCRYPTS.get() || is_automatic || !is_of_manager && args.get(0).is_some_and(Value::is_array));
}

pub struct Mongodb;

impl Driver for Mongodb {
    fn names(&self) -> Names {
        const CLASSES: &[&str] = &[
            "mongodb\\driver\\cursor",
            "mongodb\\driver\\manager",
            "mongodb\\driver\\session",
            "mongodb\\driver\\bulkwrite",
            "mongodb\\driver\\clientencryption",
            "mongodb\\driver\\server",
        ];
        Names { classes: CLASSES, freed: &CLASSES[..3], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["mongodb"]
    }

    fn entry(&self, class: Option<&str>, name: &str) -> Option<Entry> {
        let watched = (Handling::As(Role::Uses), Row { after_any_call: Some(note_encryption), ..USUAL });
        match (class?.rsplit('\\').next()?, name) {
            ("manager" | "clientencryption", "__construct") | (_, "createclientencryption") => Some(watched),
            ("clientencryption", _) | (_, "__construct" | "__wakeup") => None,
            _ => Some(usual(if name.starts_with("execute") { Role::Asks } else { Role::Uses })),
        }
    }

    fn owns(&self, object: &Value) -> bool {
        self.address(object).is_some()
    }

    /// A bulk write has a lock of its own, since executing it points into its commands.
    fn address(&self, object: &Value) -> Option<usize> {
        mongodb(object).or_else(|| is_of(object, BULK).then(|| object.identity()))
    }

    fn second_lock(&self, _: &Value, args: &Args) -> Option<usize> {
        args.all().find(|value| is_of(value, BULK)).map(Value::identity)
    }

    fn may_wait(&self, _: &Value, _: Role) -> bool {
        !ENCRYPTS.get()
    }
}
