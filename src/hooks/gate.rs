//! Deciding whether other tasks may run during a wait. They may only if all the code on the stack, C or
//! PHP, is known to bear that. Anywhere else the wait is atomic.

use super::atomic::{self, Cause, Verdicts};
use super::call::Call;
use super::catalog::{Kind, SAPI_ADAPTER};
use super::check;
use super::install::{Tag, tag_of};
use super::settings::settings;
use crate::core::{self, Abort, Current, Terms, Wait, Woken};
use crate::engine::function::Function;
use crate::engine::plumbing::OutputGuard;
use crate::engine::request::{output, session};
use crate::engine::{Frame, FrameId, late};

/// Methods that the engine calls from the middle of an opcode with no guard or global set.
#[rustfmt::skip]
const OPERATOR_METHODS: &[&str] = &[
    "count", "current", "getiterator", "key", "next", "offsetexists", "offsetget", "offsetset",
    "offsetunset", "rewind", "valid",
];

/// Lets `act` see the call directly under which a shim is running, if there is one. Safe on any thread.
#[inline(always)]
pub(super) fn with_open<T>(act: impl FnOnce(Option<&Call>) -> T) -> T {
    // With no frame, the request may be past the point where fibers exist.
    let Some(scheduler) = core::existing().filter(|_| Frame::with_current(|top| top.function().is_some())) else {
        return act(None);
    };
    scheduler.recover();
    Call::with_innermost(|call| act(call.filter(|call| call.frame == FrameId::current() && !call.is_shut.get())))
}

/// Keeps the gate shut while PHP writes its output, whose state is global.
pub struct Shut;

impl OutputGuard for Shut {
    #[inline]
    fn around<T>(send: impl FnOnce() -> T) -> T {
        shut(send)
    }
}

/// Runs native code that must block, even under a call that cooperates.
#[inline]
pub fn shut<T>(native: impl FnOnce() -> T) -> T {
    with_open(|call| {
        call.inspect(|call| call.is_shut.set(true));
        let result = native();
        call.inspect(|call| call.is_shut.set(false));
        result
    })
}

/// Whether the running call has been cancelled, and will throw once it has unwound.
pub fn call_is_aborted() -> bool {
    with_open(|call| call.is_some_and(|call| call.check().is_err()))
}

/// The address of the connection that the running call is inside.
pub fn open_connection() -> Option<usize> {
    with_open(|call| call?.driver?.connection())
}

fn is_stream_method(function: Function) -> bool {
    let name = function.name();
    let starts_with = |prefix: &[u8]| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    function.class().is_some() && (starts_with(b"stream_") || name.eq_ignore_ascii_case(b"filter"))
}

/// For a native function or a callback: whether the C code between `frame` and its caller can bear
/// other tasks running meanwhile.
#[inline]
fn is_safe(frame: Frame, function: Function) -> bool {
    if !function.is_user() {
        return match tag_of(function) {
            Some(Tag::Wrapped(hook)) => hook.row.waits && hook.row.kind != Kind::KeepsGlobals,
            Some(Tag::Transparent) => true,
            // The bottom of a Fiber has no name.
            None if matches!(function.name(), b"" | b"__invoke") => true,
            None => {
                function.class().is_some_and(|class| class.name_bytes().starts_with(b"Phaenon\\Internal\\"))
                    && !matches!(function.name(), b"tick" | b"turn")
            }
        };
    }
    // This refuses autoloaders, error, output and tick handlers, destructors and `__get` and its kin.
    match frame.caller().and_then(Frame::function) {
        Some(caller) if caller.is_user() && function.name().eq_ignore_ascii_case(b"__tostring") => {
            frame.caller().is_some_and(Frame::is_only_converting)
        }
        Some(caller) if caller.is_user() => {
            function.class().is_some()
                && OPERATOR_METHODS.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(function.name()))
        }
        Some(caller) => match tag_of(caller) {
            Some(Tag::Wrapped(hook)) if hook.row.kind == Kind::InRequest => session::is_in_save_handler(),
            Some(Tag::Wrapped(hook)) if !hook.row.bears(function) => is_stream_method(function),
            _ => is_engine_at_rest(),
        },
        None => true,
    }
}

/// False where a callback of any native function may be an autoloader or an output handler, as when `sapi()` ends.
#[inline(always)]
fn is_engine_at_rest() -> bool {
    output::is_at_rest() && !late::is_autoloading()
}

/// The frames of the task since it entered its innermost scope. What lies below was judged when that
/// was opened. A native function that is running is trusted to know, and left out.
#[inline]
pub(super) fn frames_in_scope<'a>(current: &Current, top: Frame<'a>) -> impl Iterator<Item = Frame<'a>> + use<'a> {
    let ends = ends_of_scope(current);
    first_in_scope(top, ends).into_iter().flat_map(Frame::stack).take_while(move |frame| !ends.contains(&frame.id()))
}

/// The task's bottom, which is a native frame, and the call that opened its innermost scope.
#[inline(always)]
fn ends_of_scope(current: &Current) -> [FrameId; 2] {
    [current.bottom(), current.scope.as_ref().map_or(FrameId::default(), |scope| scope.frame)]
}

#[inline(always)]
fn first_in_scope(top: Frame, ends: [FrameId; 2]) -> Option<Frame> {
    let is_trusted = !ends.contains(&top.id()) && !top.function().is_some_and(Function::is_user);
    if is_trusted { top.caller() } else { top.stack().next() }
}

/// Why the running code is atomic, if it is.
#[inline(always)]
pub(super) fn find_cause<'a>(current: &Current, top: Frame<'a>) -> Option<Cause<'a>> {
    top.prefetch_stack(&current.task.trail);
    let ends @ [bottom, scope] = ends_of_scope(current);
    let Some(first) = first_in_scope(top, ends) else { return judge_frames(current, top, None) };
    let next = atomic::harmless::skip(first, scope);
    let is_done = if ends.contains(&next.id()) { next.id() != top.id() } else { is_harmless_start(next, bottom) };
    if is_done && atomic::standing_cause(current, top).is_none() {
        return None;
    }
    judge_frames(current, top, Some(next))
}

/// Whether `frame` is the one that its task began with, and is sure to pass [`judge_frames`].
#[inline(always)]
fn is_harmless_start(frame: Frame, bottom: FrameId) -> bool {
    frame.caller().is_some_and(|caller| caller.id() == bottom)
        && atomic::harmless::is_known(frame)
        && is_engine_at_rest()
}

/// As [`find_cause`], for when the frames above `next` are harmless.
#[inline(never)]
fn judge_frames<'a>(current: &Current, top: Frame<'a>, mut next: Option<Frame<'a>>) -> Option<Cause<'a>> {
    let (mut verdicts, mut lowest, ends @ [_, scope]) = (Verdicts::default(), top, ends_of_scope(current));
    while let Some(first) = next.filter(|frame| !ends.contains(&frame.id())) {
        let frame = atomic::harmless::skip(first, scope);
        if ends.contains(&frame.id()) {
            lowest = first;
            break;
        }
        (lowest, next) = (frame, frame.caller());
        let Some(function) = frame.function() else { continue };
        if !function.is_user() || frame.is_callback() {
            if function.class().is_some_and(|class| function.is_user() && class.is_named(SAPI_ADAPTER)) {
                if function.name() == b"read" { continue } else { return None }
            }
            if !is_safe(frame, function) && !atomic::magic::is_allowed(frame, function) {
                return Some(Cause::Engine(frame));
            }
        }
        if function.is_user() && verdicts.is_atomic_at(current, top, frame, function) {
            return verdicts.conclude(current, top);
        }
    }
    // Another extension's coroutine has a stack of its own, which ends nowhere.
    if current.scope.is_some() && lowest.caller().is_none() {
        return Some(Cause::Engine(lowest));
    }
    verdicts.conclude(current, top).or_else(|| atomic::standing_cause(current, top))
}

/// Whether the running code, and all that led to it, can bear other tasks running.
#[inline(never)] // Its locals would stay on the stack of a parked task.
pub fn may_park(current: &Current) -> bool {
    if settings().check {
        return may_park_checking(current);
    }
    current.can_switch() && Frame::with_current(|top| find_cause(current, top).is_none())
}

/// Tells the checker why not.
#[cold]
fn may_park_checking(current: &Current) -> bool {
    Frame::with_current(|top| find_cause(current, top).inspect(check::note_cause).is_none()) && current.can_switch()
}

/// For a wait for other tasks.
pub fn terms(current: &Current, cancellable: bool) -> Terms {
    Terms { cancellable, is_atomic: !may_park(current) }
}

/// As [`Current::park`], for a wait that [`may_park`] has allowed. **Suspends.**
#[inline(always)]
pub fn park(current: &Current, wait: &Wait) -> Result<Woken, Abort> {
    checked(current, || current.park(wait))
}

/// Lets the checker, if it is on, see what other tasks change during `wait`. **Suspends.**
#[inline(always)]
pub fn checked<T>(current: &Current, wait: impl FnOnce() -> T) -> T {
    if settings().check { check::watching(current, wait) } else { wait() }
}
