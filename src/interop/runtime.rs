//! `Phaenon\Internal\Runtime`: what our PHP classes need of the scheduler. It is not public API.

use super::{opentelemetry, revolt_driver, signals};
use crate::atomic;
use crate::call::after_call;
use crate::core::Condition;
use crate::core::cannot_wait;
use crate::core::{self, Current, Listener, Wait};
use crate::engine::method::{Method, Type, register_class};
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Array, PhpResult, Value};
use crate::sys::alarm::Alarm;
use crate::sys::{self, Event, Instant, TimerKey};
use crate::{method, request_local};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

const KEY: (&std::ffi::CStr, Type) = (c"key", Type::OBJECT);
const CALLBACK: (&std::ffi::CStr, Type) = (c"callback", Type::CLOSURE);
const ID: (&std::ffi::CStr, Type) = (c"id", Type::INT);

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"park", park, [KEY, (c"cancellable", Type::BOOL)], [(c"futures", Type::ARRAY.or_null())], Type::VOID),
    method!(c"wake", wake, [KEY], [], Type::VOID),
    method!(c"useFutures", use_futures, [], [], Type::VOID),
    method!(c"queue", queue, [CALLBACK], [], Type::VOID),
    method!(c"schedule", schedule, [(c"hrtime", Type::INT), CALLBACK], [], Type::INT),
    method!(c"unschedule", unschedule, [ID], [], Type::VOID),
    method!(c"tick", tick, [], [], Type::ARRAY),
    method!(c"reactorStream", reactor_stream, [], [], Type::MIXED),
    method!(c"setAlarm", set_alarm, [], [(c"seconds", Type::FLOAT.or_null())], Type::VOID),
    method!(c"catalog", catalog, [], [], Type::ARRAY),
];

request_local! {
    static SCHEDULED: RefCell<FxHashMap<i64, TimerKey>>;
    /// The timer behind `setAlarm`, and the fork count when it was made.
    static ALARM: RefCell<Option<(u32, Alarm)>> = None;
}

pub fn register() {
    let methods = [METHODS, opentelemetry::METHODS, revolt_driver::METHODS, signals::METHODS];
    register_class("Phaenon\\Internal\\Runtime", methods.into_iter().flatten());
}

/// Waits for `wake($key)`, or for no reason: callers check their condition in a loop. It is for
/// the given futures, or else `$key` is one.
fn park(args: &Args) -> PhpResult<Value> {
    let (current, cancellable) = (Current::anywhere(), args.any(1).is_true());
    if let Some(scope) = current.scope.as_ref().filter(|_| cancellable) {
        scope.refresh()?;
    }
    let key = args.any(0).identity();
    let futures =
        || args.optional(2).into_iter().flat_map(Value::entries).map(|(_, it)| it.identity()).chain([key]).collect();
    let parked = Condition::of(args.any(0), |it| {
        atomic::wait_for_futures(&current, &Wait { condition: Some(it), cancellable, ..Wait::default() }, futures)
    });
    after_call(parked.map(|_| Value::null()).map_err(|abort| abort.into_thrown(&current)))
}

fn wake(args: &Args) -> PhpResult<Value> {
    Condition::notify_of(args.any(0));
    Ok(Value::null())
}

/// Lets `Amp\Future` be loaded before any scope has been opened.
fn use_futures(_: &Args) -> PhpResult<Value> {
    super::note_scope_use();
    Ok(Value::null())
}

/// Runs a callback soon, on a fiber of its own.
fn queue(args: &Args) -> PhpResult<Value> {
    core::get().queue_callback(args.closure(0)?.clone());
    Ok(Value::null())
}

struct Scheduled(i64, Value);

impl Listener for Scheduled {
    fn hear(self: Rc<Self>, _: Event) {
        SCHEDULED.with_borrow_mut(|scheduled| scheduled.remove(&self.0));
        core::get().queue_callback(self.1.clone());
    }
}

/// Queues a callback once `hrtime(true)` has reached the given time.
fn schedule(args: &Args) -> PhpResult<Value> {
    let (at, callback) = (Instant(args.int(0, "int")?.max(0) as u64), args.closure(1)?.clone());
    let id = core::get().next_serial() as i64;
    let timer = core::get().add_timer(at, Rc::new(Scheduled(id, callback)));
    SCHEDULED.with_borrow_mut(|scheduled| scheduled.insert(id, timer));
    Ok(id.into())
}

fn unschedule(args: &Args) -> PhpResult<Value> {
    let id = args.int(0, "int")?;
    if let Some(timer) = SCHEDULED.with_borrow_mut(|scheduled| scheduled.remove(&id)) {
        core::get().remove_timer(timer);
    }
    Ok(Value::null())
}

/// Runs what is ready. Returns the seconds until the next tick is due (null for never), and
/// whether one is also due when `reactorStream()` is readable.
fn tick(_: &Args) -> PhpResult<Value> {
    let ticked = core::get().tick()?;
    let due_in = if ticked.has_jobs { Some(0.0) } else { ticked.next_timer.map(|at| at.remaining().as_secs_f64()) };
    Ok(Array::from_iter([due_in.into(), ticked.has_descriptors.into()]).into())
}

fn reactor_stream(_: &Args) -> PhpResult<Value> {
    core::get().descriptor().map(StreamResource::borrowing).map_err(cannot_wait)
}

struct AlarmListener;

impl Listener for AlarmListener {
    /// It would otherwise stay readable, and spin a loop that goes on after its last waiter has left.
    fn hear(self: Rc<Self>, _: Event) {
        ALARM.with_borrow(|alarm| alarm.as_ref().map(|(_, alarm)| alarm.set(None)));
    }
}

/// Makes `reactorStream()` readable after the given time (or never), for a loop that cannot wait
/// on a stream with a precise timeout.
fn set_alarm(args: &Args) -> PhpResult<Value> {
    let seconds = args.optional(0).map(|_| args.float(0, "?float")).transpose()?;
    let forks = sys::fork_count();
    let alarm = match ALARM.take() {
        Some((born, alarm)) if born == forks => alarm,
        inherited => {
            if let Some((_, alarm)) = inherited {
                core::get().closing(alarm.descriptor());
            }
            let alarm = Alarm::new().map_err(cannot_wait)?;
            core::get().watch(alarm.descriptor(), libc::EPOLLIN as u32, Rc::new(AlarmListener)).map_err(cannot_wait)?;
            alarm
        }
    };
    alarm.set(seconds.and_then(Instant::after_seconds));
    ALARM.set(Some((forks, alarm)));
    Ok(Value::null())
}

/// The native functions that have a twin in `phasync\hooked`.
fn catalog(_: &Args) -> PhpResult<Value> {
    Ok(crate::install::summary::twin_names().map(Value::from).collect::<Array>().into())
}
