//! The frames of a task, and which of them stand for C code that keeps global state.

use crate::core::Current;
use crate::engine::function::Function;
use crate::engine::request::{output, session};
use crate::engine::{Frame, FrameId, embedded_php};
use crate::spec::{Hook, Kind, Tag};

/// Methods that the engine calls from the middle of an opcode with no guard or global set.
#[rustfmt::skip]
const OPERATOR_METHODS: &[&str] = &[
    "count", "current", "getiterator", "key", "next", "offsetexists", "offsetget", "offsetset",
    "offsetunset", "rewind", "valid",
];

fn is_stream_method(function: Function) -> bool {
    let name = function.name();
    let starts_with = |prefix: &[u8]| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    function.class().is_some() && (starts_with(b"stream_") || name.eq_ignore_ascii_case(b"filter"))
}

/// For a native function or a callback: whether the C code between `frame` and its caller can bear
/// other tasks running meanwhile.
pub fn is_safe(frame: Frame, function: Function) -> bool {
    if !function.is_user() {
        return match function.tag() {
            Some(Tag::Wrapped(hook)) => hook.spec.waits && hook.spec.kind != Kind::KeepsGlobals,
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
        Some(caller) => match Hook::of(caller) {
            Some(hook) if hook.spec.kind == Kind::InRequest => session::is_in_save_handler(),
            Some(hook) if !hook.spec.bears(function) => is_stream_method(function),
            _ => is_engine_at_rest(),
        },
        None => true,
    }
}

/// False where a callback of any native function may be an autoloader or an output handler, as when `sapi()` ends.
fn is_engine_at_rest() -> bool {
    output::is_at_rest() && !embedded_php::is_autoloading()
}

/// The frames of the task since it entered its innermost scope. What lies below was judged when that
/// was opened. A native function that is running is trusted to know, and left out.
pub fn frames_in_scope<'a>(current: &Current, top: Frame<'a>) -> impl Iterator<Item = Frame<'a>> + use<'a> {
    let ends = [current.bottom(), current.scope.as_ref().map_or(FrameId::default(), |scope| scope.frame)];
    let is_trusted = !top.function().is_some_and(Function::is_user);
    top.stack().take_while(move |frame| !ends.contains(&frame.id())).skip(is_trusted.into())
}

/// Whether the engine has called the running code in the middle of something, and may hold pointers meanwhile.
pub fn is_inside_engine() -> bool {
    Frame::with_current(|top| {
        let is_bottom = |frame: &Frame| frame.function().is_some_and(|it| !it.is_user() && it.name().is_empty());
        let mut frames = top
            .stack()
            .take_while(|frame| !is_bottom(frame))
            .skip(usize::from(!top.function().is_some_and(Function::is_user)));
        frames.any(|frame| {
            frame.function().is_some_and(|it| (!it.is_user() || frame.is_callback()) && !is_safe(frame, it))
        })
    })
}
