//! `Phaenon\Concurrent\Scope`: its methods, and the checks on their arguments.

mod fan_out;
mod futures;
mod outcome;
mod supervisor;

pub use supervisor::cancel_by_id;

use crate::engine::method::{Method, Type, register_class};
use crate::engine::{Args, Array, Class, PhpResult, Thrown, Value};
use crate::reactor::Instant;
use crate::scheduler::{self, Abort, Here, Task, Wait, Woken};
use crate::{hooks, library, method};
use supervisor::Options;

const TIMEOUT: (&std::ffi::CStr, Type) = (c"timeout", Type::NUMBER.or_null());
const CANCELLATION: Type = Type::class(c"Amp\\Cancellation");
const ITEMS: [(&std::ffi::CStr, Type); 2] = [(c"items", Type::ITERABLE), (c"task", Type::CLOSURE)];
const LIMIT: (&std::ffi::CStr, Type) = (c"limit", Type::INT.or_null());

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"run", run, [(c"body", Type::CLOSURE)], [TIMEOUT, (c"cancellation", CANCELLATION.or_null())], Type::MIXED),
    method!(c"shield", shield, [(c"body", Type::CLOSURE)], [TIMEOUT], Type::MIXED),
    method!(c"spawn", spawn, [(c"task", Type::CLOSURE)], [], Type::class(c"Amp\\Future")),
    method!(c"all", futures::all, [(c"tasks", Type::ITERABLE)], [], Type::ARRAY),
    method!(c"map", fan_out::map, ITEMS, [LIMIT], Type::ARRAY),
    method!(c"settle", fan_out::settle, ITEMS, [LIMIT], Type::ARRAY),
    method!(c"first", fan_out::first, [(c"closures", Type::ITERABLE)], [], Type::MIXED),
    method!(c"cancellation", cancellation, [], [], CANCELLATION),
    method!(c"sleep", sleep, [(c"seconds", Type::FLOAT)], [], Type::VOID),
    method!(c"checkpoint", checkpoint, [], [], Type::VOID),
    method!(c"cancelled", cancelled, [], [], Type::BOOL),
    method!(c"tasks", tasks, [], [], Type::ARRAY),
];

pub fn register() {
    register_class("Phaenon\\Concurrent\\Scope", METHODS);
}

/// For after the request.
pub fn reset() {
    supervisor::reset();
    futures::reset();
}

fn seconds(args: &Args, index: usize, expected: &str) -> PhpResult<f64> {
    let seconds = args.float(index, expected)?;
    if seconds.is_nan() || seconds < 0.0 {
        return Err(args.complain(Class::value_error(), index, "must be a number greater than or equal to 0"));
    }
    Ok(seconds)
}

fn deadline(args: &Args, index: usize) -> PhpResult<Option<Instant>> {
    let timeout = args.optional(index).map(|_| seconds(args, index, "int|float|null")).transpose()?;
    Ok(timeout.and_then(Instant::after_seconds))
}

fn run(args: &Args) -> PhpResult<Value> {
    let (body, deadline) = (args.closure(0)?, deadline(args, 1)?);
    let cancellation = args.optional(2);
    if cancellation.is_some_and(|given| !Class::loaded("amp\\cancellation").is_some_and(|class| given.is_a(class))) {
        return Err(args.wrong_type(2, "?Amp\\Cancellation"));
    }
    supervisor::open(Options { deadline, cancellation, ..Options::default() }, |_, _| body.call(&[]))
}

fn shield(args: &Args) -> PhpResult<Value> {
    let (body, deadline) = (args.closure(0)?, deadline(args, 1)?);
    supervisor::open(Options { deadline, is_shield: true, ..Options::default() }, |_, _| body.call(&[]))
}

fn spawn(args: &Args) -> PhpResult<Value> {
    let closure = args.closure(0)?;
    let Some(supervisor) = Here::find().and_then(|here| here.scope?.supervisor.borrow().clone()) else {
        return Err(Thrown::new(Class::logic_exception(), "Scope::spawn() can only be called inside Scope::run()"));
    };
    supervisor::check_can_join(supervisor.node())?;
    let (ticket, future) = if args.result_is_used() { futures::pending()? } else { Default::default() };
    scheduler::get().spawn(Task::new(supervisor, closure.clone(), None, ticket));
    Ok(future)
}

fn cancellation(_: &Args) -> PhpResult<Value> {
    library::note_scope_use();
    match Here::find().and_then(|here| here.scope) {
        Some(scope) => scope.token(),
        None => Class::load("Amp\\NullCancellation")?.construct(&[]),
    }
}

fn sleep(args: &Args) -> PhpResult<Value> {
    let seconds = seconds(args, 0, "float")?;
    let (here, deadline) = (Here::anywhere(), Instant::after_seconds(seconds));
    if !hooks::may_park(&here) {
        throw_if_cancelled(&here)?;
        let until = deadline.into_iter().chain(here.scope.as_ref().and_then(|scope| scope.deadline())).min();
        std::thread::sleep(until.map_or(std::time::Duration::MAX, Instant::remaining));
        if until != deadline {
            throw_if_cancelled(&here)?;
        }
    } else if seconds == 0.0 {
        here.wait(&Wait { yields: true, cancellable: true, ..Wait::default() })?;
        throw_if_cancelled(&here)?;
    } else {
        // Sleeping for ever is a wish, not a deadlock.
        let deadline = deadline.or(Some(Instant(i64::MAX as u64)));
        while here.wait(&Wait { deadline, cancellable: true, ..Wait::default() })? != Woken::TimedOut {}
    }
    Ok(Value::null())
}

fn throw_if_cancelled(here: &Here) -> PhpResult {
    here.scope.as_ref().map_or(Ok(()), |scope| scope.refresh())?;
    if here.is_cancelled() { Err(Abort::Cancelled.into_thrown(here)) } else { Ok(()) }
}

/// Keeps a loop that only polls for cancellation from starving what would cancel it.
fn here_after_giving_way() -> PhpResult<Option<Here>> {
    let here = Here::find().filter(|here| here.scope.is_some());
    if let Some(here) = here.as_ref().filter(|here| here.has_used_its_slice() && hooks::may_park(here)) {
        here.wait(&Wait { yields: true, ..Wait::default() })?;
    }
    Ok(here)
}

fn checkpoint(_: &Args) -> PhpResult<Value> {
    here_after_giving_way()?.as_ref().map_or(Ok(()), throw_if_cancelled).map(|()| Value::null())
}

fn cancelled(_: &Args) -> PhpResult<Value> {
    let Some(scope) = here_after_giving_way()?.and_then(|here| here.scope) else {
        return Ok(false.into());
    };
    scope.refresh()?;
    Ok(scope.reason().is_some().into())
}

fn tasks(_: &Args) -> PhpResult<Value> {
    let reports = scheduler::existing().inspect(|scheduler| scheduler.recover()).map(|scheduler| scheduler.tasks());
    let rows = reports.unwrap_or_default().into_iter().map(|task| {
        let state = match task.waiting {
            Some(_) => "waiting",
            None if task.has_started => "running",
            None => "queued",
        };
        let (call, site) = task.waiting.map(|(call, site)| (call, site.to_string())).unzip();
        let mut row = Array::new();
        row.set(&"id".into(), &(task.id as i64).into());
        row.set(&"spawned".into(), &task.spawned.to_string().as_str().into());
        row.set(&"state".into(), &state.into());
        row.set(&"waitsFor".into(), &call.as_deref().into());
        row.set(&"at".into(), &site.as_deref().into());
        row.into()
    });
    Ok(rows.collect::<Array>().into())
}
