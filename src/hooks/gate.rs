//! Deciding whether a shim may park. Whatever is not known to be safe blocks, as it does natively.

use super::call::Call;
use super::catalog::Trait;
use super::{Tag, tag_of};
use crate::engine::function::Function;
use crate::engine::request::{output, session};
use crate::engine::stream::OutputGuard;
use crate::engine::{Frame, late};
use crate::scheduler::{self, Here};

/// Methods that the engine calls from the middle of an opcode with no guard or global set.
#[rustfmt::skip]
const OPERATOR_METHODS: &[&str] = &[
    "count", "current", "getiterator", "key", "next", "offsetexists", "offsetget", "offsetset",
    "offsetunset", "rewind", "valid",
];

/// The call directly under which a shim is running, if there is one. Safe on any thread.
#[inline]
pub fn open<'a>() -> Option<&'a Call<'a>> {
    scheduler::existing()?;
    let frame = Frame::current();
    // With no frame, the request may be past the point where fibers exist.
    frame.function()?;
    scheduler::get().recover();
    Call::innermost().filter(|call| call.frame == frame && !call.is_shut.get())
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
    let Some(call) = open() else {
        return native();
    };
    call.is_shut.set(true);
    let result = native();
    call.is_shut.set(false);
    result
}

fn is_stream_method(function: Function) -> bool {
    let name = function.name();
    let starts_with = |prefix: &[u8]| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    function.class().is_some() && (starts_with(b"stream_") || name.eq_ignore_ascii_case(b"filter"))
}

#[inline]
fn is_of_request_host(method: Function) -> bool {
    method.is_user() && method.class().is_some_and(|class| class.is_named("Phaenon\\Internal\\Host"))
}

/// For a native function or a callback: whether the C code between `frame` and its caller can bear
/// other tasks running meanwhile.
#[inline]
fn is_safe(frame: Frame, function: Function) -> bool {
    if !function.is_user() {
        return match tag_of(function) {
            Some(Tag::Wrapped(hook)) => hook.row.waits,
            Some(Tag::Transparent) => true,
            // The bottom of a Fiber has no name.
            None => matches!(function.name(), b"" | b"__invoke"),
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
            Some(Tag::Wrapped(hook)) if hook.row.special == Trait::InRequest => session::is_in_save_handler(),
            Some(Tag::Wrapped(hook)) if !matches!(hook.row.special, Trait::Driver(role) if role.bears_callbacks()) => {
                is_stream_method(function)
            }
            // `sapi()` runs output handlers when it ends.
            _ => output::is_at_rest() && !late::is_autoloading(),
        },
        None => true,
    }
}

/// Whether the running call has been cancelled, and will throw once it has unwound.
pub fn call_is_aborted() -> bool {
    open().is_some_and(|call| call.check().is_err())
}

/// Whether the running code, and all that led to it, can bear other tasks running. A native function
/// that is running is trusted to know.
#[inline]
pub fn may_park(here: &Here) -> bool {
    if !here.can_switch() {
        return false;
    }
    let top = Frame::current();
    let mut next = if top.function().is_some_and(Function::is_user) { Some(top) } else { top.caller() };
    let (bottom, mut scope) = (here.bottom(), here.scope.as_ref());
    while let Some(frame) = next.filter(|&frame| frame != bottom) {
        next = frame.caller();
        if let Some(opened) = scope.filter(|scope| scope.frame == frame) {
            // What lies below the outermost scope has no other task to fear. And below a scope with
            // tasks, others will run whatever we do, when it joins them.
            if opened.parent().is_none() || opened.live_tasks() > 0 {
                break;
            }
            scope = opened.parent();
        }
        match frame.function() {
            Some(function) if function.is_user() && !frame.is_callback() => {}
            Some(method) if is_of_request_host(method) && method.name() == b"read" => {}
            // A request's output is only handed to its host where waiting is safe.
            Some(method) if is_of_request_host(method) => break,
            Some(function) if !is_safe(frame, function) => return false,
            _ => {}
        }
    }
    true
}
