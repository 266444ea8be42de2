//! Output buffers that belong to a task.
//!
//! A request, and the worker, has one stack of PHP's buffers. A task's own are on top of it while
//! that task or one that inherited them runs, and are set aside meanwhile. So levels, flushing into
//! the buffer below and the start of output all work as they do natively.

use crate::engine::PhpResult;
use crate::engine::request::output::{self, Stash};
use crate::request_local;
use std::any::Any;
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
    static DISCARDED: RefCell<Vec<Rc<dyn Any>>> = Vec::new();
}

pub fn same<T: ?Sized, U: ?Sized>(one: &Option<Rc<T>>, other: &Option<Rc<U>>) -> bool {
    one.as_ref().map(|it| Rc::as_ptr(it).addr()) == other.as_ref().map(|it| Rc::as_ptr(it).addr())
}

fn serial(layer: Option<&Rc<Layer>>) -> u64 {
    layer.map_or(0, |layer| layer.serial)
}

fn downwards(top: Option<&Rc<Layer>>) -> impl Iterator<Item = &Rc<Layer>> {
    std::iter::successors(top, |layer| layer.below.as_ref())
}

/// Puts `wanted` on the stack of the request that is in force, or else of the worker, in place of any other layers.
pub fn show(of_request: Option<&Shown>, wanted: &Option<Rc<Layer>>) {
    match of_request {
        Some(shown) => restack(shown, wanted),
        None => WORKER.with(|shown| restack(shown, wanted)),
    }
}

fn restack(shown: &Shown, wanted: &Option<Rc<Layer>>) {
    if !same(&shown.borrow(), wanted) && output::is_at_rest() {
        replace_layers(shown, wanted);
    }
}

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
    discard_later(old);
}

pub fn discard_later(value: Option<Rc<impl Any>>) {
    if let Some(last) = value.filter(|value| Rc::strong_count(value) == 1) {
        DISCARDED.with_borrow_mut(|discarded| discarded.push(last));
    }
}

/// Call this where destructors may run.
pub fn free_discarded() {
    drop(DISCARDED.take());
}

/// The layers to have, in place of `top`, for an `ob_start()` whose buffer is to be the caller's own if `is_own`.
pub fn for_next_buffer(top: &Option<Rc<Layer>>, is_own: bool) -> Option<Rc<Layer>> {
    let depth = output::depth();
    let below = downwards(top.as_ref()).find(|layer| layer.floor.get() < depth).cloned();
    if !is_own {
        return below;
    }
    SERIAL.set(SERIAL.get() + 1);
    Some(Rc::new(Layer { below, serial: SERIAL.get(), floor: depth.into(), stash: RefCell::default() }))
}

/// Flushes and closes the buffers up to `top` that the running code has opened since it had `start`.
pub fn end_since(top: &Option<Rc<Layer>>, start: &Option<Rc<Layer>>) -> PhpResult {
    let own = downwards(top.as_ref()).take_while(|layer| layer.serial > serial(start.as_ref()));
    own.last().map_or(Ok(()), |lowest| output::end_above(lowest.floor.get()))
}

pub fn shut_down() {
    drop(WORKER.take());
    free_discarded();
}
