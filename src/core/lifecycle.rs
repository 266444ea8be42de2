//! What each layer does when the module, a request or a task's process begins or ends, and how the
//! core reaches the layers above it. `lib.rs` fills both in.

use super::classes::PhpClass;
use super::locals::Slots;
use super::{CancelScope, Cancellations, Current, EventLoop, Limits};
use crate::engine::{PhpResult, Value};
use std::rc::Rc;
use std::sync::OnceLock;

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

    /// The classes that it has written in PHP.
    fn classes(&self) -> &'static [PhpClass] {
        &[]
    }

    /// One of the application's autoloaders has loaded the class with this lower-case name.
    fn class_loaded(&self, _name: &[u8]) -> PhpResult {
        Ok(())
    }
}

pub struct Layers {
    pub components: &'static [&'static dyn Component],
    pub slots: Slots,
    /// Runs as each task starts, whether or not it has inherited anything.
    pub begin_task: fn(),
    /// Whether the running code is a library's book-keeping, which a hard deadline should let finish.
    pub is_keeping_books: fn(&super::Current) -> bool,
    pub event_loops: &'static [&'static dyn EventLoop],
    pub cancellations: &'static dyn Cancellations,
    pub open_scope: fn(Limits, ScopeBody) -> PhpResult<Value>,
}

pub type ScopeBody<'a> = &'a mut dyn FnMut(&Rc<CancelScope>, &Current) -> PhpResult<Value>;

/// As `Scope::run()` or `Scope::shield()`, for the layers below that class. **Suspends.**
pub fn open_scope(limits: Limits, body: ScopeBody) -> PhpResult<Value> {
    (layers().open_scope)(limits, body)
}

static LAYERS: OnceLock<&Layers> = OnceLock::new();

pub fn connect(layers: &'static Layers) {
    _ = LAYERS.set(layers);
}

#[inline]
pub(super) fn layers() -> &'static Layers {
    LAYERS.get().expect("they are connected as the module starts")
}
