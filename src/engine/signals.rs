//! PHP's signal handlers and time limit, which normally act only between two opcodes.

use super::function::Function;
use super::{PhpResult, Thrown, eg, ffi};
use crate::sys;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn flag(field: *mut ffi::zend_atomic_bool) -> &'static AtomicBool {
    // SAFETY: the field is one byte that the engine, too, accesses only atomically.
    unsafe { AtomicBool::from_ptr(field.cast()) }
}

/// Does what the VM does when it is interrupted. The time limit does not return.
#[inline]
pub fn dispatch() -> PhpResult {
    // SAFETY: the fields are this thread's, and the callback expects the current frame.
    unsafe {
        let interrupted = flag(&raw mut (*eg()).vm_interrupt);
        if !interrupted.load(SeqCst) {
            return Ok(());
        }
        interrupted.store(false, SeqCst);
        if flag(&raw mut (*eg()).timed_out).load(SeqCst) {
            ffi::zend_timeout();
        }
        if let Some(interrupt) = ffi::zend_interrupt_function {
            interrupt((*eg()).current_execute_data);
        }
    }
    Thrown::check()
}

/// Makes the VM stop between two instructions, from any thread, and call what [`on_interrupt`] was given.
pub struct Interrupter(&'static AtomicBool);

impl Interrupter {
    /// # Safety
    /// It must not be used once this request is over.
    pub unsafe fn new() -> Self {
        // SAFETY: a field of this thread's globals.
        Self(flag(unsafe { &raw mut (*eg()).vm_interrupt }))
    }

    pub fn interrupt(&self) {
        self.0.store(true, SeqCst);
    }
}

/// Has `listener` called whenever the VM is interrupted. For module start-up only.
pub fn on_interrupt(listener: fn()) {
    static mut LISTENER: fn() = || {};
    static mut NEXT: Option<unsafe extern "C" fn(*mut ffi::zend_execute_data)> = None;
    unsafe extern "C" fn interrupted(frame: *mut ffi::zend_execute_data) {
        // SAFETY: both statics are only written at start-up.
        unsafe {
            _ = std::panic::catch_unwind(LISTENER);
            NEXT.inspect(|next| next(frame));
        }
    }
    // SAFETY: start-up has one thread, and the engine has reset its pointer before.
    unsafe {
        (LISTENER, NEXT) = (listener, std::ptr::replace(&raw mut ffi::zend_interrupt_function, Some(interrupted)))
    };
}

/// For each signal that the script handles: whether it lets system calls restart. Asking PHP runs the
/// handlers that are due, which may throw.
pub fn handlers_restart() -> PhpResult<Vec<bool>> {
    let Some(get_handler) = Function::find("pcntl_signal_get_handler") else {
        return Ok(Vec::new());
    };
    let restarts = |signal: i32| -> PhpResult<Option<bool>> {
        // PHP catches some signals itself, so the kernel's table alone does not tell; none is real-time.
        let Some(restarts) = sys::signals::restarts(signal) else { return Ok(None) };
        let is_handled =
            signal >= libc::SIGRTMIN() || get_handler.call(&[i64::from(signal).into()])?.as_int().is_none();
        Ok(is_handled.then_some(restarts))
    };
    (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).map(restarts).filter_map(Result::transpose).collect()
}
