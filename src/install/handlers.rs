//! Putting our handlers in front of native functions.

use super::wrapper;
use crate::engine::function::{Function, Tagged};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Args, ffi};
use crate::spec::{Hook, HookSpec, Kind, Tag};
use crate::{core, shims};
use std::sync::Mutex;

/// # Safety
/// Only the engine may call this, as a function's handler.
unsafe extern "C" fn handler<const IS_TWIN: bool>(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: the caller's promise.
    let mut args = unsafe { Args::new(call, result) };
    let hook = args.frame().function().and_then(Hook::of).expect("a function gets its tag before this handler");
    if IS_TWIN || core::any_exists() || hook.spec.kind == Kind::OpensPipe {
        run_wrapped::<IS_TWIN>(hook, args);
    } else {
        hook.native.run(&mut args);
    }
}

#[inline(never)] // Scripts that open no scope would pay for its frame.
fn run_wrapped<const IS_TWIN: bool>(hook: &'static Hook, mut args: Args) {
    if hook.spec.kind == Kind::OpensPipe {
        // `pclose()` in a task needs the child's id, which only our own `popen` knows.
        _ = shims::patch();
        hook.native.run(&mut args);
    } else if IS_TWIN {
        wrapper::run_twin(hook, &mut args);
    } else {
        wrapper::run_plain(hook, &mut args);
    }
}

/// A later spec of a function takes the place of an earlier one, but keeps what that puts `around` it.
fn new_tag(function: Function, spec: HookSpec) -> &'static Tagged<Tag> {
    let native = Hook::of(function).map_or_else(|| function.handler(), |earlier| earlier.native).under(spec.around);
    Tagged::leak(Tag::Wrapped(Hook { spec, native, takes_references: function.takes_references() }))
}

/// For start-up only.
pub fn wrap(function: Function, spec: HookSpec) {
    function.set_tag(new_tag(function, spec));
    if spec.has_twin
        && let Some(twin) = function.add_twin(&format!("phasync\\hooked\\{}", spec.name))
    {
        twin.set_handler(handler::<true>);
    }
    function.set_handler(handler::<false>);
}

/// Wraps a method that was made for one object. All its copies share one tag.
pub fn wrap_late(method: Function, spec: impl FnOnce() -> HookSpec) {
    type ByHandler = Vec<(usize, &'static Tagged<Tag>)>;
    static TAGS: ModuleLocal<Mutex<ByHandler>> = ModuleLocal::new();
    if let (None, Ok(mut tags)) = (Hook::of(method), TAGS.get_or_init(Mutex::default).lock()) {
        let native = method.handler().address();
        let index = tags.iter().position(|&(known, _)| known == native).unwrap_or_else(|| {
            tags.push((native, new_tag(method, spec())));
            tags.len() - 1
        });
        method.set_tag(tags[index].1);
        method.set_handler(handler::<false>);
    }
}
