//! What to stand in front of for a driver.

use crate::connection::{Driver, DriverCall, Inside, Role};
use crate::engine::{Args, Native, PhpResult};
use crate::spec::{Caller, DRIVER_CALL, HookSpec};

/// How a function is run.
#[derive(Clone, Copy)]
pub enum Handling {
    /// By the rules for all connections.
    As(Role),
    By(fn(&Caller, &mut Args, Native) -> PhpResult),
}

pub type Entry = (Handling, HookSpec);

pub fn usual(role: Role) -> Entry {
    (Handling::As(role), DRIVER_CALL)
}

/// All names are in lower case.
pub struct DriverSpec {
    pub driver: &'static dyn Driver,
    /// For a method of a class, or for a function without its prefix. `None` leaves it as it is.
    pub entry: fn(Option<&str>, &str) -> Option<Entry>,
    pub inside: Inside,
    /// The extensions whose private structs it reads. With one of an unknown version, it is left to block.
    pub extensions: &'static [&'static str],
    pub function_prefix: Option<&'static str>,
    /// Those with methods to wrap. A native class has its own copy of each method that it inherits.
    pub classes: &'static [&'static str],
    /// Those whose objects talk to the server when they are freed.
    pub freed: &'static [&'static str],
    /// Those over whose rows `foreach` goes.
    pub iterable: &'static [&'static str],
}

impl DriverSpec {
    pub const fn of(driver: &'static dyn Driver, entry: fn(Option<&str>, &str) -> Option<Entry>) -> Self {
        let inside: Inside = |call, args, native| DriverCall::run(call, args, native);
        Self { driver, entry, inside, extensions: &[], function_prefix: None, classes: &[], freed: &[], iterable: &[] }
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
