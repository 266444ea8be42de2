//! ext-memcached.

use super::call::DriverCall;
use super::declared::Declared;
use super::driver::{Driver, Entry, Names, Role, usual};
use super::status;
use crate::engine::drivers::clients::memcached;
use crate::engine::drivers::is_of;
use crate::engine::function::Function;
use crate::engine::{Args, PhpResult, Value};

pub struct Memcached;

impl Driver for Memcached {
    fn names(&self) -> Names {
        Names { classes: &["memcached"], freed: &["memcached"], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["memcached"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        const LOCAL: [&str; 6] = ["server", "option", "bucket", "sasl", "encodingkey", "checkkey"];
        Some(usual(match name {
            "__construct" | "ispersistent" | "ispristine" => return None,
            "fetch" | "fetchall" | "flushbuffers" | "quit" => Role::Uses,
            _ if LOCAL.iter().any(|word| name.contains(word)) => self.reporting(name).unwrap_or(Role::Uses),
            _ => self.reporting(name).unwrap_or(Role::Asks),
        }))
    }

    fn owns(&self, object: &Value) -> bool {
        is_of(object, &["Memcached"])
    }

    fn address(&self, object: &Value) -> Option<usize> {
        memcached(object)
    }

    fn is_root(&self, _: &Value) -> bool {
        true
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let (outcome, connection) = (native(args), &call.guard.connection);
        // libmemcached would take the server for dead, and fail other tasks' calls for seconds.
        if connection.take_severed() {
            Function::find("memcached::quit").and_then(|quit| status::ask(quit, call.object));
        }
        // Any other command would discard the items that a delayed get has yet to fetch.
        connection.declared.update(|before| match args.function_name() {
            b"getDelayed" | b"getDelayedByKey" | b"fetch" if args.result().is_truthy() && outcome.is_ok() => {
                Declared::Transaction
            }
            b"fetch" | b"fetchAll" | b"quit" => Declared::Nothing,
            _ if call.role == Role::Asks => Declared::Nothing,
            _ => before,
        });
        outcome
    }

    fn reporters(&self) -> &'static [&'static str] {
        &[
            "memcached::getresultcode",
            "memcached::getresultmessage",
            "memcached::getlasterrorcode",
            "memcached::getlasterrorerrno",
            "memcached::getlasterrormessage",
        ]
    }
}
