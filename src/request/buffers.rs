//! Output buffers that belong to a task.
//!
//! A request, and the worker, has one stack of PHP's buffers. A task's own are on top of it while
//! that task or one that inherited them runs, and are set aside meanwhile. So levels, flushing into
//! the buffer below and the start of output all work as they do natively.

use super::context::{OutputState, RequestContext, same};
use crate::engine::PhpResult;
use crate::engine::request::output::{self, Stash};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The stretch of the stack that starts with one `ob_start()`.
pub struct Layer {
    below: Option<Rc<Layer>>,
    /// Greater than that of the layers below.
    serial: u64,
    /// Where it starts, while it is on the stack.
    floor: Cell<usize>,
    stash: RefCell<Stash>,
}

/// The top layer that is on a stack.
pub type Shown = RefCell<Option<Rc<Layer>>>;

request_local! {
    static WORKER: Shown = None;
    static SERIAL: Cell<u64> = 0;
    /// What could not be dropped in the middle of a switch, where no destructor may run.
    static DISCARDED: RefCell<Vec<RequestContext>> = Vec::new();
}

fn serial(layer: Option<&Rc<Layer>>) -> u64 {
    layer.map_or(0, |layer| layer.serial)
}

fn downwards(top: Option<&Rc<Layer>>) -> impl Iterator<Item = &Rc<Layer>> {
    std::iter::successors(top, |layer| layer.below.as_ref())
}

/// Puts the layers of `context`, whose request is in force, on the stack in place of any others.
#[inline]
pub fn show(context: &RequestContext) {
    match &context.request {
        Some(request) => restack(&request.shown, &context.locals.buffers),
        None => WORKER.with(|shown| restack(shown, &context.locals.buffers)),
    }
}

#[inline(always)]
fn restack(shown: &Shown, wanted: &Option<Rc<Layer>>) {
    if !same(&shown.borrow(), wanted) && output::is_at_rest() {
        replace_layers(shown, wanted);
    }
}

#[inline(never)]
fn replace_layers(shown: &Shown, wanted: &Option<Rc<Layer>>) {
    let old = shown.replace(wanted.clone());
    let (mut leaving, mut coming, mut missing) = (old.as_ref(), wanted.as_ref(), Vec::new());
    while serial(leaving) != serial(coming) {
        if let Some(layer) = leaving.filter(|layer| layer.serial > serial(coming)) {
            layer.stash.borrow_mut().take_above(layer.floor.get());
            leaving = layer.below.as_ref();
        } else if let Some(layer) = coming {
            missing.push(layer);
            coming = layer.below.as_ref();
        }
    }
    for layer in missing.into_iter().rev() {
        layer.floor.set(output::depth());
        layer.stash.borrow_mut().put_back();
    }
    if old.as_ref().is_some_and(|top| Rc::strong_count(top) == 1) {
        let locals = OutputState { buffers: old, handlers: None };
        discard_later(super::context::ContextParts { locals, ..Default::default() }.into());
    }
}

pub fn discard_later(context: RequestContext) {
    if context.is_last() {
        DISCARDED.with_borrow_mut(|discarded| discarded.push(context));
    }
}

/// Call this where destructors may run.
pub fn free_discarded() {
    drop(DISCARDED.take());
}

/// Prepares for an `ob_start()`, whose buffer is to be the caller's own if `is_own`.
pub fn prepare(context: RequestContext, is_own: bool) {
    if !output::is_at_rest() {
        return;
    }
    let depth = output::depth();
    let mut buffers = downwards(context.locals.buffers.as_ref()).find(|layer| layer.floor.get() < depth).cloned();
    if is_own {
        SERIAL.set(SERIAL.get() + 1);
        let (below, floor) = (buffers, depth.into());
        buffers = Some(Rc::new(Layer { below, serial: SERIAL.get(), floor, stash: RefCell::default() }));
    }
    if !same(&buffers, &context.locals.buffers) {
        let handlers = context.locals.handlers.clone();
        context.set_locals(OutputState { buffers, handlers });
    }
}

/// Flushes and closes the buffers that the running code has opened since it had `start`.
pub fn end_since(start: &OutputState) -> PhpResult {
    let context = RequestContext::current();
    let own =
        downwards(context.locals.buffers.as_ref()).take_while(|layer| layer.serial > serial(start.buffers.as_ref()));
    own.last().map_or(Ok(()), |lowest| output::end_above(lowest.floor.get()))
}

pub fn shut_down() {
    drop(WORKER.take());
    free_discarded();
}
