//! Giving a task output buffers and error handlers of its own, when it first changes them.

use super::buffers;
use super::context::{ContextParts, OutputState, RequestContext, same};
use crate::core::{self, Child, Current, Locals, Task, TaskState};
use crate::engine::fiber::Stack;
use crate::engine::request::ErrorHandlers;
use crate::engine::{PhpResult, Thrown};
use std::cell::RefCell;
use std::rc::Rc;

fn is_in_scope() -> bool {
    core::existing().is_some() && Stack::with_current(|top| top.and_resumers().any(Stack::is_in_scope))
}

/// Call this before the error handlers change.
pub fn own_handlers() {
    let context = RequestContext::current();
    if (context.request.is_some() || context.adapter_of != 0 || is_in_scope()) && context.shares_handlers() {
        let handlers = Some(Rc::new(RefCell::new(ErrorHandlers::copy())));
        let buffers = context.locals.buffers.clone();
        context.set_locals(OutputState { buffers, handlers });
    }
}

/// Call this before the error handler is put out of force for a while, as PHP does to run it.
/// Other tasks must not notice that.
pub fn before_handler_is_held() {
    if ErrorHandlers::any_in_force() {
        own_handlers();
    }
}

/// Call this before an output buffer is started.
pub fn own_next_buffer() {
    let context = RequestContext::current();
    let is_own = context.request.as_ref().map_or_else(is_in_scope, |request| request.is_shared.get());
    if is_own || context.locals.buffers.is_some() {
        buffers::prepare(context, is_own);
        buffers::free_discarded();
    }
}

/// Passes on the output of code that began with `start` and has now ended. **Suspends.**
pub fn flush(failure: Option<&Thrown>, start: &OutputState) -> PhpResult {
    buffers::end_since(start)?;
    // After an exit, the end of the request decides what the server still gets.
    if failure.is_some_and(Thrown::is_exit) { Ok(()) } else { super::delivery::catch_up() }
}

/// The context in which a task starts, on a fiber that is in the default one.
#[derive(Default)]
struct TaskContext(RequestContext);

/// A scope's body simply stays where it is.
pub fn inherit(_: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    let context = Some(RequestContext::current()).filter(|context| child == Child::Task && !context.is_default())?;
    context.request.iter().for_each(|request| request.is_shared.set(true));
    let Some(inherited) = &context.inherited else {
        return Some(Rc::new(TaskContext(context)));
    };
    // A task that spawns into the scope that it was spawned in is not that scope's opener.
    let is_sibling = Current::find().is_some_and(|current| current.is_in_own_scope());
    let locals = if is_sibling { inherited } else { &context.locals }.clone();
    Some(Rc::new(TaskContext(ContextParts { locals, inherited: None, ..context.parts() }.into())))
}

/// Sees to it that the running task, which is leaving the default context, goes back there when it ends.
pub fn end_with_task() {
    Task::spawned().map(|task| task.locals.get_or_insert(TaskContext::default));
}

impl TaskState for TaskContext {
    fn start(&self) {
        drop(self.0.clone().enter());
    }

    fn end(&self, failure: Option<&Thrown>) -> PhpResult {
        // What ends here may be the page of an isolated request, which is no task of its own to us.
        if !same(&self.0.request, &RequestContext::current().request) {
            return Ok(());
        }
        let flushed = flush(failure, &self.0.locals);
        if let Some((request, exit)) = self.0.request.as_ref().zip(failure) {
            request.note_end_of_task(exit);
        }
        drop(RequestContext::default().enter());
        buffers::free_discarded();
        flushed
    }
}
