//! What a script leaves to be called at its end: shutdown functions and the exception handler.

use super::error_handlers::elements;
use super::{exchange, is_executing};
use crate::engine::{PhpResult, Thrown, Value, bg, eg, ffi};
use std::mem;

pub struct LastCalls {
    shutdown_functions: *mut ffi::HashTable,
    handler: ffi::zval,
    earlier_handlers: ffi::zend_stack,
}

impl LastCalls {
    pub(super) fn none() -> Self {
        // SAFETY: zero is no table, an undefined handler, and an empty stack but for the size of its elements.
        let mut calls: Self = unsafe { mem::zeroed() };
        calls.earlier_handlers.size = size_of::<ffi::zval>() as i32;
        calls
    }

    pub(super) fn swap(&mut self) {
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            exchange! {
                self.shutdown_functions => (*bg()).user_shutdown_function_names,
                self.handler => (*eg()).user_exception_handler,
                self.earlier_handlers => (*eg()).user_exception_handlers,
            }
        }
    }
}

/// These act on those in force.
impl LastCalls {
    pub fn has_shutdown_functions() -> bool {
        // SAFETY: a plain read of this thread's globals.
        unsafe { !(*bg()).user_shutdown_function_names.is_null() }
    }

    pub fn has_handler() -> bool {
        // SAFETY: a plain read of this thread's globals.
        unsafe { (*eg()).user_exception_handler.u1.type_info != ffi::IS_UNDEF }
    }

    pub fn are_any() -> bool {
        // SAFETY: a plain read of this thread's globals.
        Self::has_shutdown_functions() || Self::has_handler() || unsafe { (*eg()).user_exception_handlers.top } > 0
    }

    /// Calls them until one throws or exits. **Suspends.**
    pub fn call_shutdown_functions() -> PhpResult {
        // SAFETY: called with no exception pending, and the table lasts until the request ends.
        super::passing_bailouts_on(|| unsafe { ffi::php_call_shutdown_functions() });
        Thrown::check()
    }

    /// Calls the exception handler, which is out of force from then on. **Suspends.**
    pub fn handle(thrown: &Thrown) -> PhpResult {
        let (mut argument, mut result) = (thrown.value().clone(), Value::null());
        // SAFETY: the handler passes to us. The engine copies the argument, and writes one owned value to `result`.
        unsafe {
            let handler = (&raw const (*eg()).user_exception_handler).cast::<Value>().read();
            (*eg()).user_exception_handler.u1.type_info = ffi::IS_UNDEF;
            let mut call: ffi::zend_fcall_info = mem::zeroed();
            (call.size, call.function_name, call.retval) = (size_of_val(&call), *handler.raw(), result.raw_mut());
            (call.param_count, call.params) = (1, argument.raw_mut());
            ffi::zend_call_function(&mut call, std::ptr::null_mut());
        }
        drop(result);
        Thrown::check()
    }

    /// Lets go of all, which may run destructors.
    pub fn clear() -> PhpResult {
        Self::none().swap();
        Thrown::check()
    }
}

impl Drop for LastCalls {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        // SAFETY: we own the table, the handlers and the stack.
        unsafe {
            if !self.shutdown_functions.is_null() {
                ffi::zend_hash_destroy(self.shutdown_functions);
                ffi::_efree(self.shutdown_functions.cast());
            }
            ffi::zval_ptr_dtor(&mut self.handler);
            elements(&self.earlier_handlers).iter_mut().for_each(|handler| ffi::zval_ptr_dtor(handler));
            ffi::zend_stack_destroy(&mut self.earlier_handlers);
        }
    }
}
