//! The stack of output buffers that is in force.

use super::error_handlers::elements;
use super::{is_executing, og};
use crate::engine::{PhpResult, Thrown, cg, eg, ffi};
use std::ptr;

fn stack<'a>() -> &'a mut [*mut ffi::php_output_handler] {
    // SAFETY: the stack holds handlers, and callers let go of it before it changes.
    unsafe { elements(&(*og()).handlers) }
}

fn top() -> *mut ffi::php_output_handler {
    stack().last().copied().unwrap_or(ptr::null_mut())
}

pub fn depth() -> usize {
    stack().len()
}

/// False while a handler runs, and while `ob_flush()` has the top buffer off the stack. The stack
/// must then be left exactly as it is.
pub fn is_at_rest() -> bool {
    // SAFETY: plain reads of this thread's globals.
    unsafe { (*og()).running.is_null() && (*og()).active == top() }
}

/// Whether the output at hand comes from `echo`, `print` or inline HTML.
pub fn is_from_echo() -> bool {
    // SAFETY: the running frame is valid, and `echo` saves its instruction pointer.
    unsafe {
        (*eg()).current_execute_data.as_ref().is_some_and(|frame| {
            frame.func.as_ref().is_some_and(|function| u32::from(function.type_) != ffi::ZEND_INTERNAL_FUNCTION)
                && u32::from((*frame.opline).opcode) == ffi::ZEND_ECHO
                && !(*cg()).in_compilation
        })
    }
}

/// Flushes and closes the buffers above `floor`, removable or not. Goes on past a handler that
/// throws, and returns the first such exception.
pub fn end_above(floor: usize) -> PhpResult {
    let mut outcome = Ok(());
    while depth() > floor && is_at_rest() {
        // SAFETY: there is a top buffer, which the engine then removes.
        unsafe {
            (*top()).flags |= ffi::PHP_OUTPUT_HANDLER_REMOVABLE as i32;
            ffi::php_output_end();
        }
        outcome = outcome.and(Thrown::check());
    }
    outcome
}

/// Buffers that are off the stack for a while. Dropping them discards what they hold.
#[derive(Default)]
pub struct Stash(Vec<*mut ffi::php_output_handler>);

impl Stash {
    /// Takes the buffers above `floor`. The stack must be at rest.
    pub fn take_above(&mut self, floor: usize) {
        if let Some(buffers) = stack().get(floor..) {
            self.0.extend_from_slice(buffers);
            // SAFETY: the stack only shrinks, and the buffers are ours now.
            unsafe {
                (*og()).handlers.top = floor as i32;
                (*og()).active = top();
            }
        }
    }

    /// Puts the buffers on top of the stack, which must be at rest.
    pub fn put_back(&mut self) {
        for buffer in self.0.drain(..) {
            // SAFETY: what starting a buffer does; the stack owns it again.
            unsafe {
                (*buffer).level = depth() as i32;
                ffi::zend_stack_push(&raw mut (*og()).handlers, (&raw const buffer).cast());
                (*og()).active = buffer;
            }
        }
    }
}

impl Drop for Stash {
    fn drop(&mut self) {
        for buffer in self.0.iter_mut().filter(|_| is_executing()) {
            // SAFETY: we own the buffer.
            unsafe { ffi::php_output_handler_free(buffer) };
        }
    }
}

/// A whole output layer: its buffers, its flags and where its output started.
pub(super) struct OutputGlobals(ffi::zend_output_globals);

impl OutputGlobals {
    pub fn new() -> Self {
        // SAFETY: what `php_output_activate` does to the globals.
        unsafe {
            let mut globals: ffi::zend_output_globals = std::mem::zeroed();
            ffi::zend_stack_init(&mut globals.handlers, size_of::<*mut ffi::php_output_handler>() as i32);
            globals.flags = ffi::PHP_OUTPUT_ACTIVATED as i32;
            Self(globals)
        }
    }

    pub fn swap(&mut self) {
        // SAFETY: a plain swap of this thread's globals.
        unsafe { super::exchange!(self.0 => *og()) };
    }
}

impl Drop for OutputGlobals {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        // SAFETY: we own the stack, its buffers and the file name.
        unsafe {
            drop(Stash(elements(&self.0.handlers).to_vec()));
            ffi::zend_stack_destroy(&mut self.0.handlers);
            super::release(self.0.output_start_filename);
        }
    }
}
