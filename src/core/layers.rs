//! What each layer does when the module, a request or a task's process begins or ends, and how the
//! core reaches the layers above it. `lib.rs` fills both in.

use super::locals::Slots;
use super::{CancelScope, Limits, Reason, Timeout};
use crate::engine::fiber::{Fiber, StackId};
use crate::engine::{PhpResult, Thrown, Value};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::sync::OnceLock;

pub struct PhpClass {
    pub name: &'static str,
    pub file: &'static str,
    pub source: &'static str,
    /// Whether to supply it now that it has been asked for.
    pub is_due: fn() -> bool,
}

/// Each event goes to all components, from the highest layer down. State that only has to be forgotten
/// needs none of them: declare it with `request_local!`, or as a `ModuleLocal`.
pub trait Component: Sync {
    /// The module starts, perhaps not for the first time in this process. Classes are registered here.
    fn start_module(&self) {}
    /// All extensions have started, and nothing has been compiled. Functions are wrapped here.
    fn install(&self) {}
    /// A request starts. Every request pays for this, whether or not it uses tasks.
    fn start_request(&self) {}
    /// A request needs the scheduler for the first time.
    fn engage(&self) {}
    /// All tasks have been given up on, after a fatal error or at the end of the request.
    fn abandon(&self) {}
    /// This is a forked child, and the tasks that stay with the parent have been given up on.
    fn fork(&self) {}
    /// The request is ending. PHP code can still run, and open scopes.
    fn end_request(&self) {}
    /// The request's code and objects are gone.
    fn after_request(&self) {}

    /// Our ini settings may have changed.
    fn change_settings(&self) {}

    /// A descriptor is about to be closed, in a request that has a scheduler.
    fn closing(&self, _fd: RawFd) {}

    /// The error handler is about to be put out of force for a while, which other tasks must not notice.
    fn suspending_error_handler(&self) {}

    /// The classes that it has written in PHP.
    fn classes(&self) -> &'static [PhpClass] {
        &[]
    }

    /// One of the application's autoloaders has loaded the class with this lower-case name.
    fn class_loaded(&self, _name: &[u8]) -> PhpResult {
        Ok(())
    }
}

/// Makes the PHP objects that stand for a cancellation.
pub trait Cancellations: Sync {
    /// A new one each time where it can be: PHP writes to an exception that is thrown in a `finally` block.
    fn exception(&self, reason: &Reason) -> Thrown;
    /// An object with a `cancel($exception)` method, which also cancels itself at the deadline.
    fn token(&self, timeout: Option<&Timeout>) -> PhpResult<Value>;
    /// The exception with which such an object has been cancelled, or null.
    fn exception_of(&self, token: &Value) -> Value;
}

pub trait EventLoop: Sync {
    /// Whether it runs all tasks, and not only those of its own coroutines. This is asked again
    /// whenever a class has been loaded.
    fn is_in_charge(&self) -> bool {
        false
    }

    /// Whether `fiber` is one that it reuses for all callbacks.
    fn runs_callbacks_in(&self, _fiber: Fiber) -> bool {
        false
    }

    /// Whether a suspension threw this because the loop had nothing left to wait for.
    fn has_run_dry(&self, _thrown: &Thrown) -> bool {
        false
    }

    /// Whether a suspension threw this because one of the loop's callbacks did.
    fn is_from_callback(&self, _thrown: &Thrown) -> bool {
        false
    }

    /// The innermost of its coroutines that is running.
    fn coroutine(&self) -> Option<StackId>;
    /// An object with the methods `suspend()` and `resume()`.
    fn suspension(&self) -> PhpResult<Value>;
    /// Asks for a tick.
    fn alert(&self) -> PhpResult;
}

pub struct Layers {
    pub components: &'static [&'static dyn Component],
    pub slots: Slots,
    /// Whether the running code is in a method that a hard deadline should let finish.
    pub in_uninterruptible_method: fn() -> bool,
    /// Whether the engine has called PHP code in the middle of an instruction or a native function.
    pub is_inside_engine: fn() -> bool,
    /// Whether the running code builds something that is for all tasks.
    pub is_setting_up: fn() -> bool,
    /// The running task is about to use a property of this object, with this value and text. **Suspends.**
    pub using_property: fn(&Value, &Value, &str) -> PhpResult,
    pub event_loops: &'static [&'static dyn EventLoop],
    pub cancellations: &'static dyn Cancellations,
    pub open_scope: fn(Limits, ScopeBody) -> PhpResult<Value>,
}

pub type ScopeBody<'a> = &'a mut dyn FnMut(&Rc<CancelScope>) -> PhpResult<Value>;

/// As `Scope::run()` or `Scope::shield()`, for the layers below that class. **Suspends.**
pub fn open_scope(limits: Limits, body: ScopeBody) -> PhpResult<Value> {
    (layers().open_scope)(limits, body)
}

static LAYERS: OnceLock<&Layers> = OnceLock::new();

pub fn connect(layers: &'static Layers) {
    _ = LAYERS.set(layers);
}

pub(in crate::core) fn layers() -> &'static Layers {
    LAYERS.get().expect("they are connected as the module starts")
}

pub fn tell_components(event: impl Fn(&'static dyn Component)) {
    layers().components.iter().for_each(|&component| event(component));
}
