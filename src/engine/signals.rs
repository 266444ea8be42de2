//! PHP's signal handlers and time limit, which normally act only between two opcodes.

use super::function::Function;
use super::{PhpResult, Thrown, eg, sys};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn flag(field: *mut sys::zend_atomic_bool) -> &'static AtomicBool {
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
            sys::zend_timeout();
        }
        if let Some(interrupt) = sys::zend_interrupt_function {
            interrupt((*eg()).current_execute_data);
        }
    }
    Thrown::check()
}

/// For each signal that the script handles: whether it lets system calls restart. Asking PHP runs the
/// handlers that are due, which may throw.
pub fn handlers_restart() -> PhpResult<Vec<bool>> {
    let Some(get_handler) = Function::find("pcntl_signal_get_handler") else {
        return Ok(Vec::new());
    };
    let restarts = |signal: i32| -> PhpResult<Option<bool>> {
        // SAFETY: all zeros is a valid `sigaction`, and a null new action only queries.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action
        };
        // PHP catches some signals itself, so the kernel's table alone does not tell; none is real-time.
        let is_handled = action.sa_sigaction > libc::SIG_IGN
            && (signal >= libc::SIGRTMIN() || get_handler.call(&[i64::from(signal).into()])?.as_int().is_none());
        Ok(is_handled.then_some(action.sa_flags & libc::SA_RESTART != 0))
    };
    (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).map(restarts).filter_map(Result::transpose).collect()
}
