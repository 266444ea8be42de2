//! Making and completing an `Amp\Future`, which is amp's own or our stand-in.

use crate::core::Condition;
use crate::engine::{Args, Class, PhpResult, Property, Thrown, Value};
use crate::{interop, request_local};
use std::cell::Cell;

#[derive(Clone, Copy)]
enum Completion {
    /// Through these properties of `Future.php`.
    StandIn { succeeded: Property, outcome: Property, callbacks: Property },
    /// Through `Amp\DeferredFuture`.
    Amp(Class),
}

#[derive(Clone, Copy)]
struct Classes {
    future: Class,
    completion: Completion,
}

request_local! {
    static CLASSES: Cell<Option<Classes>> = None;
}

fn classes() -> PhpResult<Classes> {
    CLASSES.get().map_or_else(load_classes, Ok)
}

fn load_classes() -> PhpResult<Classes> {
    let future = Class::load("Amp\\Future")?;
    let property = |name| future.property(name).expect("the stand-in declares it");
    let completion = match future.is_supplied() {
        true => Completion::StandIn {
            succeeded: property("succeeded"),
            outcome: property("outcome"),
            callbacks: property("callbacks"),
        },
        false => Completion::Amp(Class::load("Amp\\DeferredFuture")?),
    };
    CLASSES.set(Some(Classes { future, completion }));
    Ok(Classes { future, completion })
}

/// A ticket for [`complete`], and its future.
pub fn pending() -> PhpResult<(Value, Value)> {
    let classes = classes()?;
    let Completion::Amp(deferred) = classes.completion else {
        return classes.future.allocate().map(|future| (future.clone(), future));
    };
    let ticket = deferred.construct(&[])?;
    // The scope reports the failure, so amp must not report it as unhandled.
    let future = ticket.call_method("getfuture", &[])?.call_method("ignore", &[])?;
    Ok((ticket, future))
}

fn deliver(classes: Classes, ticket: &Value, is_success: bool, value: Value) -> PhpResult {
    let Completion::StandIn { succeeded, outcome, callbacks } = classes.completion else {
        return ticket.call_method(if is_success { "complete" } else { "error" }, &[value]).map(drop);
    };
    succeeded.set(ticket, is_success.into());
    outcome.set(ticket, value);
    Condition::notify_of(ticket);
    if !callbacks.get(ticket).is_null() {
        ticket.call_method("runcallbacks", &[])?;
    }
    Ok(())
}

/// Completes a future. Fails if the task did, or if it returned what no future can hold.
pub fn complete(ticket: &Value, outcome: PhpResult<Value>) -> PhpResult {
    let classes = classes()?;
    let failure = match outcome {
        Ok(value) if value.is_a(classes.future) => {
            Thrown::error("A task cannot return an Amp\\Future; await it instead")
        }
        Ok(value) => return deliver(classes, ticket, true, value),
        Err(thrown) => thrown,
    };
    deliver(classes, ticket, false, failure.value().clone())?;
    Err(failure)
}

pub fn completed(outcome: PhpResult<Value>) -> PhpResult<Value> {
    let (ticket, future) = pending()?;
    match complete(&ticket, outcome) {
        Err(exit) if exit.is_exit() => Err(exit),
        _ => Ok(future),
    }
}

pub fn helpers() -> PhpResult<Class> {
    Class::load("Phaenon\\Internal\\Futures")
}

pub fn all(args: &Args) -> PhpResult<Value> {
    interop::note_scope_use();
    helpers()?.call("all", &[args.iterable(0)?.clone()])
}
