//! ext-amqp. All channels, queues and exchanges of a connection take turns on it.

use super::call::DriverCall;
use super::declared::Declared;
use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use crate::engine::drivers::globals::{AmqpError, keeping_private};
use crate::engine::drivers::is_of;
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::hooks::catalog::Kind;
use std::rc::Rc;

pub struct Amqp;

impl Driver for Amqp {
    fn names(&self) -> Names {
        const CLASSES: &[&str] = &["amqpchannel", "amqpconnection", "amqpexchange", "amqpqueue"];
        Names { classes: CLASSES, freed: &CLASSES[..2], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["amqp"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            "connect" | "pconnect" | "preconnect" | "reconnect" => Role::Connects,
            "disconnect" | "pdisconnect" => Role::Closes,
            "consume" => return Some((Handling::As(Role::Subscribes), USUAL.with(Kind::BearsCallbacks))),
            "bind" | "declare" | "declareexchange" | "declarequeue" | "delete" | "get" | "purge" | "unbind" => {
                Role::Asks
            }
            _ => Role::Uses,
        }))
    }

    fn owns(&self, object: &Value) -> bool {
        is_of(object, &["AMQPChannel", "AMQPConnection", "AMQPExchange", "AMQPQueue"])
    }

    fn address(&self, object: &Value) -> Option<usize> {
        if self.is_root(object) {
            return Some(object.identity());
        }
        let connection = object.class()?.native_ancestor()?.property("connection")?.get(object);
        self.is_root(&connection).then(|| connection.identity())
    }

    fn is_root(&self, object: &Value) -> bool {
        is_of(object, &["AMQPConnection"])
    }

    /// Two that both found no persistent connection would each store theirs over the other's.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        matches!(args.function_name(), b"pconnect" | b"preconnect").then(Vec::new)
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let outcome = match AmqpError::find() {
            Some(error) => keeping_private(Rc::new(error), || native(args)),
            None => native(args),
        };
        let (connection, has_failed) = (&call.guard.connection, outcome.is_err() || Thrown::is_pending());
        connection.declared.update(|before| match args.function_name() {
            b"startTransaction" if !has_failed => Declared::Transaction,
            b"commitTransaction" | b"rollbackTransaction" | b"close" => Declared::Nothing,
            _ if matches!(call.role, Role::Connects | Role::Closes) || connection.is_severed.get() => Declared::Nothing,
            _ => before,
        });
        (call.role == Role::Connects && !has_failed).then(|| connection.take_severed());
        outcome
    }
}
