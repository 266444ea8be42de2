//! ext-amqp. All channels, queues and exchanges of a connection take turns on it.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::connection::{Declared, Driver, DriverCall, Handle, Role};
use crate::engine::drivers::is_of;
use crate::engine::swap;
use crate::engine::swap::AmqpError;
use crate::engine::{Args, Native, PhpResult, Thrown, Value};
use crate::spec::{DRIVER_CALL, Kind};
use std::rc::Rc;

const CLASSES: &[&str] = &["amqpchannel", "amqpconnection", "amqpexchange", "amqpqueue"];

pub static SPEC: DriverSpec = DriverSpec {
    classes: CLASSES,
    freed: CLASSES.split_at(2).0,
    extensions: &["amqp"],
    inside,
    ..DriverSpec::of(&Amqp, entry)
};

struct Amqp;

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        "connect" | "pconnect" | "preconnect" | "reconnect" => Role::Connects,
        "disconnect" | "pdisconnect" => Role::Closes,
        "consume" => return Some((Handling::As(Role::Subscribes), DRIVER_CALL.with(Kind::BearsCallbacks))),
        "bind" | "declare" | "declareexchange" | "declarequeue" | "delete" | "get" | "purge" | "unbind" => Role::Asks,
        _ => Role::Uses,
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let outcome = swap::keeping(AmqpError::find().map(|error| Rc::new(error) as _), || call.run(args, native));
    let (connection, has_failed) = (call.connection, outcome.is_err() || Thrown::is_pending());
    call.declare(|before| match args.function_name() {
        b"startTransaction" if !has_failed => Declared::Transaction,
        b"commitTransaction" | b"rollbackTransaction" | b"close" => Declared::Nothing,
        _ if matches!(call.role, Role::Connects | Role::Closes) || connection.is_severed.get() => Declared::Nothing,
        _ => before,
    });
    if call.role == Role::Connects && !has_failed {
        connection.take_severed();
    }
    outcome
}

impl Driver for Amqp {
    fn handle(&self, value: &Value) -> Option<Handle> {
        if is_of(value, &["AMQPConnection"]) {
            return Some(Handle::alone(value, true));
        }
        let connection =
            || value.class()?.native_ancestor()?.property("connection").map(|property| property.get(value));
        let address = || connection().filter(|it| is_of(it, &["AMQPConnection"])).map(|it| it.identity());
        is_of(value, &["AMQPChannel", "AMQPExchange", "AMQPQueue"])
            .then(|| Handle { address: address(), is_root: false })
    }

    /// Two that both found no persistent connection would each store theirs over the other's.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        matches!(args.function_name(), b"pconnect" | b"preconnect").then(Vec::new)
    }
}
