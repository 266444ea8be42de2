//! Hearing of Fiber switches and of errors.

use super::{Fiber, Stack};
use crate::engine::{Class, FrameId, ffi};

/// A switch that is about to happen.
#[derive(Clone, Copy)]
pub struct Switch<'a> {
    pub from: Stack<'a>,
    pub to: Stack<'a>,
}

pub enum Kind<'a> {
    /// PHP code starts a Fiber.
    Start(Fiber<'a>),
    /// PHP code resumes a Fiber, or destroys one, which unwinds it.
    Resume(Fiber<'a>),
    /// A Fiber of PHP code suspends.
    Suspend(Fiber<'a>),
    End,
    /// A fatal error leaves a Fiber.
    Fatal,
    /// The scheduler, or any code, enters or leaves a task.
    Other,
}

impl<'a> Switch<'a> {
    /// What [`Stack::and_resumers`] will give after the switch.
    pub fn destination(&self) -> impl Iterator<Item = Stack<'a>> + use<'a> {
        // SAFETY: whoever switches has set the caller of the Fiber that it enters.
        unsafe { Stack::chain(Some(self.to)) }
    }

    /// Whether it is between a Fiber of PHP code and the code that runs it.
    pub fn is_within_task(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Fatal => self.from.fiber().is_some_and(Fiber::is_plain),
            kind => !matches!(kind, Kind::Other),
        }
    }

    pub fn kind(&self) -> Kind<'a> {
        // SAFETY: plain reads of the two contexts and their Fibers, which are valid during the switch.
        unsafe {
            let plain = |context: Stack<'a>| context.fiber().filter(|fiber| fiber.is_plain());
            if (*self.from.raw()).status == ffi::ZEND_FIBER_STATUS_DEAD {
                let flags = self.from.fiber().map_or(0, |fiber| u32::from((*fiber.raw()).flags));
                let ended = plain(self.from).map_or(Kind::Other, |_| Kind::End);
                return if flags & ffi::ZEND_FIBER_FLAG_BAILOUT != 0 { Kind::Fatal } else { ended };
            }
            let is_fiber = |class: Class| class.raw() == ffi::zend_ce_fiber;
            let method = FrameId::current().frame().function().filter(|method| method.class().is_some_and(is_fiber));
            if method.is_some_and(|method| method.name() == b"suspend") {
                return plain(self.from).map_or(Kind::Other, Kind::Suspend);
            }
            match plain(self.to).filter(|fiber| method.is_some() || fiber.is_being_destroyed()) {
                Some(fiber) if (*self.to.raw()).status == ffi::ZEND_FIBER_STATUS_INIT => Kind::Start(fiber),
                Some(fiber) => Kind::Resume(fiber),
                None => Kind::Other,
            }
        }
    }
}

pub trait Observer {
    /// Must neither run PHP code nor drop a PHP value.
    fn switching(switch: Switch);
    /// The stack is about to be unmapped. Must not switch.
    fn destroying(stack: Stack);
    /// An error that may have a handler is about to go to it.
    fn raising();
}

/// For module start-up only.
pub fn register<O: Observer>() {
    unsafe extern "C" fn switching<O: Observer>(from: *mut ffi::zend_fiber_context, to: *mut ffi::zend_fiber_context) {
        // SAFETY: the engine passes valid contexts.
        O::switching(unsafe { Switch { from: Stack::from_raw(from), to: Stack::from_raw(to) } });
    }
    unsafe extern "C" fn destroying<O: Observer>(context: *mut ffi::zend_fiber_context) {
        // SAFETY: the engine passes a valid context.
        O::destroying(unsafe { Stack::from_raw(context) });
    }
    unsafe extern "C" fn raising<O: Observer>(kind: i32, _: *mut ffi::zend_string, _: u32, _: *mut ffi::zend_string) {
        if kind as u32 & (ffi::E_ERROR | ffi::E_CORE_ERROR | ffi::E_COMPILE_ERROR) == 0 {
            O::raising();
        }
    }
    // SAFETY: start-up has one thread.
    unsafe {
        ffi::zend_observer_fiber_switch_register(Some(switching::<O>));
        ffi::zend_observer_fiber_destroy_register(Some(destroying::<O>));
        ffi::zend_observer_error_register(Some(raising::<O>));
    }
}
