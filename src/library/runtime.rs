//! `Phaenon\Internal\Runtime`: what our PHP classes need of the scheduler. It is not public API.

use super::driver;
use crate::engine::method::{Method, Type, register_class};
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Array, PhpResult, Thrown, Value};
use crate::reactor::{self, Event, Instant, TimerKey};
use crate::scheduler::{self, Abort, Here, Listener, Wait};
use crate::{hooks, method, scope};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::os::fd::{AsRawFd, OwnedFd};
use std::rc::Rc;

const KEY: (&std::ffi::CStr, Type) = (c"key", Type::OBJECT);
const CALLBACK: (&std::ffi::CStr, Type) = (c"callback", Type::CLOSURE);
const ID: (&std::ffi::CStr, Type) = (c"id", Type::INT);

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"park", park, [KEY, (c"cancellable", Type::BOOL)], [], Type::VOID),
    method!(c"wake", wake, [KEY], [], Type::VOID),
    method!(c"queue", queue, [CALLBACK], [], Type::VOID),
    method!(c"schedule", schedule, [(c"hrtime", Type::INT), CALLBACK], [], Type::INT),
    method!(c"unschedule", unschedule, [ID], [], Type::VOID),
    method!(c"cancelScope", cancel_scope, [ID, (c"reason", Type::class(c"Throwable"))], [], Type::VOID),
    method!(c"lend", lend, [CALLBACK, (c"connection", Type::MIXED), (c"takeBack", Type::CLOSURE)], [], Type::MIXED),
    method!(c"tick", tick, [], [], Type::ARRAY),
    method!(c"reactorStream", reactor_stream, [], [], Type::MIXED),
    method!(c"setAlarm", set_alarm, [], [(c"seconds", Type::FLOAT.or_null())], Type::VOID),
    method!(c"catalog", catalog, [], [], Type::ARRAY),
];

thread_local! {
    static SCHEDULED: RefCell<FxHashMap<i64, TimerKey>> = RefCell::default();
    /// The timer behind `setAlarm`, and the process that made it.
    static ALARM: RefCell<Option<(u32, OwnedFd)>> = const { RefCell::new(None) };
}

pub fn register() {
    register_class("Phaenon\\Internal\\Runtime", METHODS.iter().chain(driver::METHODS));
}

pub fn reset() {
    SCHEDULED.take();
    ALARM.take();
}

/// Waits for `wake($key)`, or for no reason: callers check their condition in a loop.
fn park(args: &Args) -> PhpResult<Value> {
    let (here, cancellable) = (Here::anywhere(), args.any(1).is_true());
    if let Some(scope) = here.scope.as_ref().filter(|_| cancellable) {
        scope.refresh()?;
    }
    let parked = here.park_on(args.any(0).identity(), &Wait { cancellable, ..Wait::default() });
    parked.map(|_| Value::null()).map_err(|abort| abort.into_thrown(&here))
}

fn wake(args: &Args) -> PhpResult<Value> {
    scheduler::get().notify_key(args.any(0).identity());
    Ok(Value::null())
}

/// Runs a callback soon, on a fiber of its own.
fn queue(args: &Args) -> PhpResult<Value> {
    scheduler::get().queue_callback(args.closure(0)?.clone());
    Ok(Value::null())
}

struct Scheduled(i64, Value);

impl Listener for Scheduled {
    fn hear(self: Rc<Self>, _: Event) {
        SCHEDULED.with_borrow_mut(|scheduled| scheduled.remove(&self.0));
        scheduler::get().queue_callback(self.1.clone());
    }
}

/// Queues a callback once `hrtime(true)` has reached the given time.
fn schedule(args: &Args) -> PhpResult<Value> {
    let (at, callback) = (Instant(args.int(0, "int")?.max(0) as u64), args.closure(1)?.clone());
    let id = scheduler::get().next_serial() as i64;
    let timer = scheduler::get().add_timer(at, Rc::new(Scheduled(id, callback)));
    SCHEDULED.with_borrow_mut(|scheduled| scheduled.insert(id, timer));
    Ok(id.into())
}

fn unschedule(args: &Args) -> PhpResult<Value> {
    let id = args.int(0, "int")?;
    if let Some(timer) = SCHEDULED.with_borrow_mut(|scheduled| scheduled.remove(&id)) {
        scheduler::get().remove_timer(timer);
    }
    Ok(Value::null())
}

fn cancel_scope(args: &Args) -> PhpResult<Value> {
    let reason = Thrown::from_value(args.any(1).clone()).ok_or_else(|| args.wrong_type(1, "Throwable"))?;
    scope::cancel_by_id(args.int(0, "int")? as u64, &reason);
    Ok(Value::null())
}

/// Calls back with a connection, and then hands that to `takeBack` if it is fit for reuse.
fn lend(args: &Args) -> PhpResult<Value> {
    let (callback, connection, take_back) = (args.closure(0)?, [args.any(1).clone()], args.closure(2)?);
    let (result, is_fit) = hooks::Tenant::lend(|| callback.call(&connection));
    if is_fit && !result.as_ref().is_err_and(Thrown::is_exit) {
        take_back.call(&connection).map_err(|late| late.superseding(&result))?;
    }
    result
}

/// Runs what is ready. Returns the seconds until the next tick is due (null for never), and
/// whether one is also due when `reactorStream()` is readable.
fn tick(_: &Args) -> PhpResult<Value> {
    let ticked = scheduler::get().tick()?;
    let due_in = if ticked.has_jobs { Some(0.0) } else { ticked.next_timer.map(|at| at.remaining().as_secs_f64()) };
    Ok(Array::from_iter([due_in.into(), ticked.has_descriptors.into()]).into())
}

pub(super) fn failed(error: std::io::Error) -> Thrown {
    Abort::Failed(error).into_thrown(&Here::anywhere())
}

fn reactor_stream(_: &Args) -> PhpResult<Value> {
    scheduler::get().descriptor().map(StreamResource::borrowing).map_err(failed)
}

struct Alarm;

impl Listener for Alarm {
    /// It would otherwise stay readable, and spin a loop that goes on after its host has left.
    fn hear(self: Rc<Self>, _: Event) {
        ALARM.with_borrow(|alarm| alarm.as_ref().map(|(_, alarm)| reactor::alarm::set(alarm, None)));
    }
}

/// Makes `reactorStream()` readable after the given time (or never), for a host that cannot wait
/// on a stream with a precise timeout.
fn set_alarm(args: &Args) -> PhpResult<Value> {
    let seconds = args.optional(0).map(|_| args.float(0, "?float")).transpose()?;
    let generation = reactor::process_generation();
    let alarm = match ALARM.take() {
        Some((born, alarm)) if born == generation => alarm,
        inherited => {
            inherited.inspect(|(_, alarm)| scheduler::get().closing(alarm.as_raw_fd()));
            let alarm = reactor::alarm::create().map_err(failed)?;
            scheduler::get().watch(alarm.as_raw_fd(), libc::EPOLLIN as u32, Rc::new(Alarm)).map_err(failed)?;
            alarm
        }
    };
    reactor::alarm::set(&alarm, seconds.and_then(Instant::after_seconds));
    ALARM.set(Some((generation, alarm)));
    Ok(Value::null())
}

/// The native functions that have a twin in `phasync\hooked`.
fn catalog(_: &Args) -> PhpResult<Value> {
    Ok(hooks::twin_names().map(Value::from).collect::<Array>().into())
}
