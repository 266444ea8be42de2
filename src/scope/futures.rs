//! Making and completing an `Amp\Future`, which is amp's own or our stand-in.

use crate::engine::{Args, Class, PhpResult, Thrown, Value};
use crate::library;
use crate::scheduler;
use std::cell::Cell;

/// The stand-in's first properties, in the order of `library/amp/Future.php`.
const SUCCEEDED: usize = 0;
const OUTCOME: usize = 1;
const CALLBACKS: usize = 2;

#[derive(Clone, Copy)]
struct Classes {
    future: Class,
    /// `Amp\DeferredFuture`, with real amp.
    deferred: Option<Class>,
}

thread_local! {
    static CLASSES: Cell<Option<Classes>> = const { Cell::new(None) };
}

pub fn reset() {
    CLASSES.take();
}

#[inline]
fn classes() -> PhpResult<Classes> {
    if let Some(classes) = CLASSES.get() {
        return Ok(classes);
    }
    let future = Class::load("Amp\\Future")?;
    let deferred = (!library::has_supplied_future()).then(|| Class::load("Amp\\DeferredFuture")).transpose()?;
    CLASSES.set(Some(Classes { future, deferred }));
    Ok(Classes { future, deferred })
}

/// A ticket for [`complete`], and its future.
#[inline]
pub fn pending() -> PhpResult<(Value, Value)> {
    let classes = classes()?;
    let Some(deferred) = classes.deferred else {
        return classes.future.allocate().map(|future| (future.clone(), future));
    };
    let ticket = deferred.construct(&[])?;
    // The scope reports the failure, so amp must not report it as unhandled.
    let future = ticket.call_method("getfuture", &[])?.call_method("ignore", &[])?;
    Ok((ticket, future))
}

fn deliver(classes: Classes, ticket: &Value, succeeded: bool, outcome: Value) -> PhpResult {
    if classes.deferred.is_some() {
        return ticket.call_method(if succeeded { "complete" } else { "error" }, &[outcome]).map(drop);
    }
    ticket.set_property(SUCCEEDED, succeeded.into());
    ticket.set_property(OUTCOME, outcome);
    scheduler::get().notify_key(ticket.identity());
    if !ticket.property(CALLBACKS).is_null() {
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

pub fn all(args: &Args) -> PhpResult<Value> {
    library::note_scope_use();
    library::futures()?.call("all", &[args.iterable(0)?.clone()])
}
