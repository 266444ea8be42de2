//! What `set_error_handler()` changes.

use super::{exchange, is_executing, retain_value};
use crate::engine::{eg, ffi};

pub struct ErrorHandlers {
    current: ffi::zval,
    mask: i32,
    earlier: ffi::zend_stack,
    earlier_masks: ffi::zend_stack,
}

/// # Safety
/// `stack` must hold `T`s, and stay unchanged for `'a`.
pub(super) unsafe fn elements<'a, T>(stack: &ffi::zend_stack) -> &'a mut [T] {
    if stack.top == 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(stack.elements.cast(), stack.top as usize) }
}

/// # Safety
/// `stack` must hold `T`s.
unsafe fn duplicate<T>(stack: &ffi::zend_stack) -> ffi::zend_stack {
    // SAFETY: the engine copies each element to a stack that it has initialised.
    unsafe {
        let mut copy = std::mem::zeroed();
        ffi::zend_stack_init(&mut copy, stack.size);
        for element in elements::<T>(stack) {
            ffi::zend_stack_push(&mut copy, std::ptr::from_ref(element).cast());
        }
        copy
    }
}

impl ErrorHandlers {
    /// A copy of those in force.
    pub fn copy() -> Self {
        // SAFETY: the stacks hold zvals and ints, and the copy takes a reference to each handler.
        unsafe {
            let live = &*eg();
            retain_value(&live.user_error_handler);
            elements(&live.user_error_handlers).iter().for_each(|handler| retain_value(handler));
            Self {
                current: live.user_error_handler,
                mask: live.user_error_handler_error_reporting,
                earlier: duplicate::<ffi::zval>(&live.user_error_handlers),
                earlier_masks: duplicate::<i32>(&live.user_error_handlers_error_reporting),
            }
        }
    }

    /// Whether PHP code handles errors at the moment.
    pub fn any_in_force() -> bool {
        // SAFETY: a plain read of this thread's globals.
        unsafe { (*eg()).user_error_handler.u1.type_info != ffi::IS_UNDEF }
    }

    pub fn swap(&mut self) {
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            exchange! {
                self.current => (*eg()).user_error_handler,
                self.mask => (*eg()).user_error_handler_error_reporting,
                self.earlier => (*eg()).user_error_handlers,
                self.earlier_masks => (*eg()).user_error_handlers_error_reporting,
            }
        }
    }
}

impl Drop for ErrorHandlers {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        // SAFETY: we own the handlers and both stacks.
        unsafe {
            ffi::zval_ptr_dtor(&mut self.current);
            elements(&self.earlier).iter_mut().for_each(|handler| ffi::zval_ptr_dtor(handler));
            ffi::zend_stack_destroy(&mut self.earlier);
            ffi::zend_stack_destroy(&mut self.earlier_masks);
        }
    }
}
