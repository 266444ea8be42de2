//! Hearing of Fiber switches and of errors.

use crate::engine::fiber::{Context, Fiber};
use crate::engine::{Class, Frame, sys};

/// A switch that is about to happen.
pub struct Switch {
    pub from: Context,
    pub to: Context,
}

pub enum Kind {
    /// PHP code starts a Fiber.
    Start(Fiber),
    /// PHP code resumes a Fiber, or destroys one, which unwinds it.
    Resume(Fiber),
    /// A Fiber of PHP code suspends.
    Suspend(Fiber),
    End,
    /// A fatal error leaves a Fiber.
    Fatal,
    /// The scheduler, or any code, enters or leaves a task.
    Other,
}

impl Switch {
    pub fn kind(&self) -> Kind {
        // SAFETY: plain reads of the two contexts and their Fibers, which are valid during the switch.
        unsafe {
            // The Fibers that run tasks were given no callable.
            let plain = |context: Context| context.fiber().filter(|fiber| (*fiber.raw()).fci.size != 0);
            if (*self.from.raw()).status == sys::ZEND_FIBER_STATUS_DEAD {
                let flags = self.from.fiber().map_or(0, |fiber| u32::from((*fiber.raw()).flags));
                let ended = plain(self.from).map_or(Kind::Other, |_| Kind::End);
                return if flags & sys::ZEND_FIBER_FLAG_BAILOUT != 0 { Kind::Fatal } else { ended };
            }
            let is_fiber = |class: Class| class.raw() == sys::zend_ce_fiber;
            let method = Frame::current().function().filter(|method| method.class().is_some_and(is_fiber));
            if method.is_some_and(|method| method.name() == b"suspend") {
                return plain(self.from).map_or(Kind::Other, Kind::Suspend);
            }
            match plain(self.to).filter(|fiber| method.is_some() || fiber.is_being_destroyed()) {
                Some(fiber) if (*self.to.raw()).status == sys::ZEND_FIBER_STATUS_INIT => Kind::Start(fiber),
                Some(fiber) => Kind::Resume(fiber),
                None => Kind::Other,
            }
        }
    }
}

pub trait Observer {
    /// Must neither run PHP code nor drop a PHP value.
    fn switching(switch: Switch);
    /// The context's stack is about to be unmapped. Must not switch.
    fn destroying(context: Context);
    /// An error that may have a handler is about to go to it.
    fn raising();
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
        if kind as u32 & (sys::E_ERROR | sys::E_CORE_ERROR | sys::E_COMPILE_ERROR) == 0 {
            O::raising();
        }
    }
    // SAFETY: start-up has one thread.
    unsafe {
        sys::zend_observer_fiber_switch_register(Some(switching::<O>));
        sys::zend_observer_fiber_destroy_register(Some(destroying::<O>));
        sys::zend_observer_error_register(Some(raising::<O>));
    }
}
