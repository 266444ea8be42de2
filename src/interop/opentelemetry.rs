//! Giving each task its own stack of OpenTelemetry's contexts. `opentelemetry/ContextStorage.php` is the other half.

use crate::core::{self, Child, Locals, Task, TaskState};
use crate::engine::fiber::Stack;
use crate::engine::method::{Method, Type};
use crate::engine::{Args, Class, PhpResult, Value};
use crate::method;
use std::cell::RefCell;
use std::rc::Rc;

const CONTEXT: &str = "opentelemetry\\context\\context";

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"telemetry", telemetry, [(c"inFibers", Type::BOOL)], [], Type::MIXED),
    method!(c"setTelemetry", set_telemetry, [(c"storage", Type::OBJECT)], [], Type::VOID),
];

/// The context that a task has started with, or else its storage once it has attached another.
#[derive(Default)]
struct Telemetry(RefCell<Value>);

impl TaskState for Telemetry {}

/// Versions before 1.0 may lack the interface.
pub fn is_loaded() -> bool {
    Class::loaded(CONTEXT).is_some() && Class::loaded("opentelemetry\\context\\contextinterface").is_some()
}

fn call(method: &str) -> PhpResult<Value> {
    Class::load("Phaenon\\Internal\\ContextStorage")?.call(method, &[])
}

/// The tasks that exist already have nothing to inherit, but need the storage too.
pub fn class_loaded(name: &[u8]) -> PhpResult {
    if name == CONTEXT.as_bytes() && core::existing().is_some() && is_loaded() {
        call("install")?;
    }
    Ok(())
}

pub fn inherit(parent: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    if !is_loaded() {
        return None;
    }
    if child == Child::Body {
        // A page that runs in a task goes on with that task's, in all its steps.
        return Task::spawned().map(|_| parent.get_or_insert(Telemetry::default) as _);
    }
    let mut context = Value::null();
    core::existing()?.keep_uncaught(call("forchild").map(|found| context = found));
    Some(Rc::new(Telemetry(context.into())))
}

/// False outside a task, and null if that has nothing. A Fiber that a task runs is part of it only with `$inFibers`.
fn telemetry(args: &Args) -> PhpResult<Value> {
    let stacks = if args.flag(0)? { usize::MAX } else { 1 };
    let task = Stack::with_current(|top| Task::spawned_among(top.and_resumers().take(stacks)));
    Ok(task.map_or(false.into(), |task| task.locals.get::<Telemetry>().map(|own| own.0.borrow().clone()).into()))
}

fn set_telemetry(args: &Args) -> PhpResult<Value> {
    if let Some(task) = Task::spawned() {
        drop(task.locals.get_or_insert(Telemetry::default).0.replace(args.any(0).clone()));
    }
    Ok(Value::null())
}
