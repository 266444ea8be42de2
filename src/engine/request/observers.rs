//! Hearing of Fiber switches and of errors.

use crate::engine::fiber::{Context, Fiber};
use crate::engine::{Frame, sys};

/// A switch that is about to happen.
pub struct Switch {
    pub from: Context,
    pub to: Context,
}

impl Switch {
    /// Whether the code that is left or entered is a plain Fiber, which another starts, resumes or
    /// gets back from as if by a call. If so, returns it.
    pub fn callee(&self) -> Option<Fiber> {
        let function = Frame::current().function();
        // SAFETY: PHP registers the class at start-up.
        let method =
            function.filter(|method| method.class().is_some_and(|class| class.raw() == unsafe { sys::zend_ce_fiber }));
        let is_returning = self.has_ended() || method?.name() == b"suspend";
        // SAFETY: a plain read of a valid Fiber. Those that run tasks were given no callable.
        if is_returning { self.from } else { self.to }.fiber().filter(|fiber| unsafe { (*fiber.raw()).fci.size } != 0)
    }

    fn status(context: Context) -> sys::zend_fiber_status {
        // SAFETY: both contexts are valid during the switch.
        unsafe { (*context.raw()).status }
    }

    pub fn is_start(&self) -> bool {
        Self::status(self.to) == sys::ZEND_FIBER_STATUS_INIT
    }

    pub fn has_ended(&self) -> bool {
        Self::status(self.from) == sys::ZEND_FIBER_STATUS_DEAD
    }

    /// Whether a fatal error is leaving the Fiber.
    pub fn is_fatal(&self) -> bool {
        // SAFETY: a plain read of a valid Fiber.
        self.from
            .fiber()
            .is_some_and(|fiber| u32::from(unsafe { (*fiber.raw()).flags }) & sys::ZEND_FIBER_FLAG_BAILOUT != 0)
    }
}

pub trait Observer {
    /// Must neither run PHP code nor drop a PHP value.
    fn switching(switch: Switch);
    /// The context's stack is about to be unmapped. Must not switch.
    fn destroying(context: Context);
    /// An error is about to go to its handler.
    fn raising(is_fatal: bool);
}

/// For module start-up only.
pub fn register<O: Observer>() {
    unsafe extern "C" fn switching<O: Observer>(from: *mut sys::zend_fiber_context, to: *mut sys::zend_fiber_context) {
        // SAFETY: the engine passes valid contexts.
        O::switching(unsafe { Switch { from: Context::from_raw(from), to: Context::from_raw(to) } });
    }
    unsafe extern "C" fn destroying<O: Observer>(context: *mut sys::zend_fiber_context) {
        // SAFETY: the engine passes a valid context.
        O::destroying(unsafe { Context::from_raw(context) });
    }
    unsafe extern "C" fn raising<O: Observer>(kind: i32, _: *mut sys::zend_string, _: u32, _: *mut sys::zend_string) {
        O::raising(kind as u32 & (sys::E_ERROR | sys::E_CORE_ERROR | sys::E_COMPILE_ERROR) != 0);
    }
    // SAFETY: start-up has one thread.
    unsafe {
        sys::zend_observer_fiber_switch_register(Some(switching::<O>));
        sys::zend_observer_fiber_destroy_register(Some(destroying::<O>));
        sys::zend_observer_error_register(Some(raising::<O>));
    }
}
