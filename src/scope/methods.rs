//! `Phaenon\Concurrent\Scope`: its methods, and the checks on their arguments.

use super::{debugging, fan_out, futures, supervisor};
use crate::atomic;
use crate::atomic::check;
use crate::call::after_call;
use crate::core::{self, Current, Limits, NewTask, Timeout, Wait, Woken};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, Class, PhpResult, Thrown, Value};
use crate::sys::Instant;
use crate::{interop, method};

const TIMEOUT: (&std::ffi::CStr, Type) = (c"timeout", Type::NUMBER.or_null());
const GRACE: (&std::ffi::CStr, Type) = (c"grace", Type::NUMBER.or_null());
const CANCELLATION: Type = Type::class(c"Amp\\Cancellation");
const ITEMS: [(&std::ffi::CStr, Type); 2] = [(c"items", Type::ITERABLE), (c"task", Type::CLOSURE)];
const LIMIT: (&std::ffi::CStr, Type) = (c"limit", Type::INT.or_null());

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"run", run, [(c"body", Type::CLOSURE)], [TIMEOUT, (c"cancellation", CANCELLATION.or_null()), GRACE], Type::MIXED),
    method!(c"shield", shield, [(c"body", Type::CLOSURE)], [TIMEOUT], Type::MIXED),
    method!(c"spawn", spawn, [(c"task", Type::CLOSURE)], [], Type::class(c"Amp\\Future")),
    method!(c"all", futures::all, [(c"tasks", Type::ITERABLE)], [], Type::ARRAY),
    method!(c"map", fan_out::map, ITEMS, [LIMIT], Type::ARRAY),
    method!(c"settle", fan_out::settle, ITEMS, [LIMIT], Type::ARRAY),
    method!(c"each", fan_out::each, ITEMS, [LIMIT, (c"onError", Type::CLOSURE.or_null())], Type::VOID),
    method!(c"first", fan_out::first, [(c"closures", Type::ITERABLE)], [], Type::MIXED),
    method!(c"atomic", atomically, [(c"body", Type::CLOSURE)], [], Type::MIXED),
    method!(c"cancellation", cancellation, [], [], CANCELLATION),
    method!(c"sleep", sleep, [(c"seconds", Type::FLOAT)], [], Type::VOID),
    method!(c"checkpoint", checkpoint, [], [], Type::VOID),
    method!(c"cancelled", cancelled, [], [], Type::BOOL),
    method!(c"tasks", debugging::tasks, [], [], Type::ARRAY),
];

fn seconds(args: &Args, index: usize, expected: &str) -> PhpResult<f64> {
    let seconds = args.float(index, expected)?;
    if seconds.is_nan() || seconds < 0.0 {
        return Err(args.complain(Class::value_error(), index, "must be a number greater than or equal to 0"));
    }
    Ok(seconds)
}

fn optional_seconds(args: &Args, index: usize) -> PhpResult<Option<f64>> {
    args.optional(index).map(|_| seconds(args, index, "int|float|null")).transpose()
}

fn run(args: &Args) -> PhpResult<Value> {
    let (body, timeout) = (args.closure(0)?, optional_seconds(args, 1)?.and_then(Timeout::after));
    let cancellation = args.optional(2);
    if cancellation.is_some_and(|given| !Class::loaded("amp\\cancellation").is_some_and(|class| given.is_a(class))) {
        return Err(args.wrong_type(2, "?Amp\\Cancellation"));
    }
    let (source, grace) = (cancellation.cloned().unwrap_or_default(), optional_seconds(args, 3)?);
    supervisor::open(Limits { is_shield: false, timeout, source, grace }, None, |_, _| body.call(&[]))
}

fn shield(args: &Args) -> PhpResult<Value> {
    let (body, timeout) = (args.closure(0)?, optional_seconds(args, 1)?.and_then(Timeout::after));
    supervisor::open(Limits { is_shield: true, timeout, ..Limits::default() }, None, |_, _| body.call(&[]))
}

fn spawn(args: &Args) -> PhpResult<Value> {
    let closure = args.closure(0)?;
    let current = Current::find();
    let Some(supervisor) = current.as_ref().and_then(|current| current.scope.as_ref()?.supervisor.borrow().clone())
    else {
        return Err(Thrown::new(Class::logic_exception(), "Scope::spawn() can only be called inside Scope::run()"));
    };
    supervisor::before_spawn(supervisor.cancel_scope())?;
    let (ticket, future) = if args.result_is_used() { futures::pending()? } else { Default::default() };
    core::get().spawn(NewTask::new(current.as_ref(), supervisor, closure.clone(), None, ticket));
    Ok(future)
}

fn cancellation(_: &Args) -> PhpResult<Value> {
    interop::note_scope_use();
    match Current::find().and_then(|current| current.scope) {
        Some(scope) => scope.token(),
        None => Class::load("Amp\\NullCancellation")?.construct(&[]),
    }
}

fn sleep(args: &Args) -> PhpResult<Value> {
    let seconds = seconds(args, 0, "float")?;
    // Sleeping for ever is a wish, not a deadlock.
    let deadline = (seconds > 0.0).then(|| Instant::after_seconds(seconds).unwrap_or(Instant::NEVER));
    let (current, wait) =
        (Current::anywhere(), Wait { deadline, yields: deadline.is_none(), cancellable: true, ..Wait::default() });
    let may_park = atomic::may_park(&current);
    loop {
        let woken = if may_park { check::watching(&current, || current.park(&wait)) } else { current.block(&wait) };
        match woken.map_err(|abort| abort.into_thrown(&current)) {
            Ok(_) if wait.yields => return after_call(current.throw_if_cancelled()).map(|()| Value::null()),
            Ok(woken) if woken != Woken::TimedOut => {}
            slept => return after_call(slept).map(|_| Value::null()),
        }
    }
}

fn atomically(args: &Args) -> PhpResult<Value> {
    // The gate finds this frame, which is not among those that it knows to be safe.
    args.closure(0)?.call(&[])
}

/// Keeps a loop that only polls for cancellation from starving what would cancel it.
fn after_giving_way() -> PhpResult<Option<Current>> {
    let current = Current::find().filter(|current| current.scope.is_some());
    if let Some(current) = current.as_ref().filter(|current| current.has_used_its_slice() && atomic::may_park(current))
    {
        current.give_way()?;
    }
    Ok(current)
}

fn checkpoint(_: &Args) -> PhpResult<Value> {
    after_call(after_giving_way()?.as_ref().map_or(Ok(()), Current::throw_if_cancelled)).map(|()| Value::null())
}

fn cancelled(_: &Args) -> PhpResult<Value> {
    let Some(scope) = after_giving_way()?.and_then(|current| current.scope) else {
        return Ok(false.into());
    };
    scope.refresh()?;
    Ok(scope.reason().is_some().into())
}
