//! Giving a task output buffers, error handlers and a region of its own, when it first changes them.

use super::buffers;
use super::buffers::same;
use super::context::{ContextParts, RequestContext, TaskGlobals, is_in_scope};
use super::serving::Request;
use crate::core::{Child, Current, Locals, Task, TaskState};
use crate::engine::request::{ErrorHandlers, Region, output};
use crate::engine::{PhpResult, Thrown};
use std::cell::RefCell;
use std::rc::Rc;

/// Call this before the error handlers change.
pub fn own_handlers() {
    let context = RequestContext::current();
    if (context.request.is_some() || context.adapter_of != 0 || is_in_scope()) && context.shares_handlers() {
        let handlers = Some(Rc::new(RefCell::new(ErrorHandlers::copy())));
        let locals = TaskGlobals { handlers, ..context.locals.clone() };
        set_locals(context, locals);
    }
}

/// Call this before the time zone or the default locale changes.
pub fn own_region() {
    let context = RequestContext::current();
    if context.locals.region.is_none() && is_in_scope() && !RequestContext::has_shut_down() {
        let locals = TaskGlobals { region: Some(Rc::new(Region::copy().into())), ..context.locals.clone() };
        set_locals(context, locals);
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
    let is_own = Request::of(&context).map_or_else(is_in_scope, |request| request.is_shared.get());
    if (is_own || context.locals.buffers.is_some()) && output::is_at_rest() {
        let buffers = buffers::for_next_buffer(&context.locals.buffers, is_own);
        if !same(&buffers, &context.locals.buffers) {
            let locals = TaskGlobals { buffers, ..context.locals.clone() };
            set_locals(context, locals);
        }
        buffers::free_discarded();
    }
}

/// Passes on the output of code that began with `start` and has now ended. **Suspends.**
pub fn flush(failure: Option<&Thrown>, start: &TaskGlobals) -> PhpResult {
    buffers::end_since(&RequestContext::current().locals.buffers, &start.buffers)?;
    // After an exit, the end of the request decides what the server still gets.
    if failure.is_some_and(Thrown::is_exit) { Ok(()) } else { super::server::catch_up() }
}

/// The context in which a task starts, on a fiber that is in the default one.
#[derive(Default)]
struct TaskContext(RequestContext);

/// A scope's body simply stays where it is.
pub fn inherit(_: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    let context = Some(RequestContext::current()).filter(|context| child == Child::Task && !context.is_default())?;
    Request::of(&context).iter().for_each(|request| request.is_shared.set(true));
    if context.inherited.is_none() && context.locals.region.is_none() {
        return Some(Rc::new(TaskContext(context)));
    }
    // A task that spawns into the scope that it was spawned in is not that scope's opener.
    let is_sibling = |_: &_| Current::find().is_some_and(|current| current.is_in_own_scope());
    let of_opener = context.inherited.as_ref().filter(is_sibling).unwrap_or(&context.locals);
    let locals = TaskGlobals { region: context.locals.copy_region(), ..of_opener.clone() };
    Some(Rc::new(TaskContext(ContextParts { locals, inherited: None, ..context.parts() }.into())))
}

/// Replaces the locals of `context`, the current one.
fn set_locals(context: RequestContext, locals: TaskGlobals) {
    // A task that is leaving the default context must go back there when it ends.
    if let Some(task) = Task::spawned() {
        task.locals.get_or_insert(TaskContext::default);
    }
    let inherited = context.inherited.clone().or_else(|| Some(context.locals.clone()));
    drop(RequestContext::from(ContextParts { locals, inherited, ..context.parts() }).enter());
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
        if let Some((request, exit)) = Request::of(&self.0).zip(failure) {
            request.note_end_of_task(exit);
        }
        drop(RequestContext::default().enter());
        buffers::free_discarded();
        flushed
    }
}
