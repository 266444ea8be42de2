//! PHP's signal handlers and time limit, which normally act only between two opcodes.

use super::{PhpResult, Thrown, eg, ffi};
use crate::{request_local, sys};
use std::cell::Cell;
use std::iter::successors;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn flag(field: *mut ffi::zend_atomic_bool) -> &'static AtomicBool {
    // SAFETY: the field is one byte that the engine, too, accesses only atomically.
    unsafe { AtomicBool::from_ptr(field.cast()) }
}

/// Does what the VM does when it is interrupted. The time limit does not return.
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

    /// Setting it interrupts.
    pub fn into_flag(self) -> &'static AtomicBool {
        self.0
    }
}

/// Has `listener` called whenever the VM is interrupted. For module start-up only.
pub fn on_interrupt(listener: fn()) {
    static mut LISTENER: fn() = || {};
    static mut NEXT: Option<unsafe extern "C" fn(*mut ffi::zend_execute_data)> = None;
    unsafe extern "C" fn interrupted(frame: *mut ffi::zend_execute_data) {
        // SAFETY: both statics are only written at start-up.
        unsafe {
            // The listener may throw, and pcntl would then lose its signals.
            if let Some(next) = NEXT {
                next(frame);
            }
            _ = std::panic::catch_unwind(LISTENER);
        }
    }
    // SAFETY: start-up has one thread, and the engine has reset its pointer before.
    unsafe {
        (LISTENER, NEXT) = (listener, std::ptr::replace(&raw mut ffi::zend_interrupt_function, Some(interrupted)))
    };
}

/// The start of an entry of pcntl's queue.
#[repr(C)]
struct Queued {
    next: *const Queued,
    signal: ffi::zend_long,
}

request_local! {
    /// How many entries of pcntl's queue have been reported.
    static REPORTED: Cell<usize> = 0;
    static IS_DISPATCHING: Cell<bool> = false;
}

/// The signals whose handlers have yet to run. `None` if pcntl's globals are not as we know them.
fn queued() -> Option<Vec<i32>> {
    let Some((module, globals)) = super::extension("pcntl") else { return Some(Vec::new()) };
    // The head of the queue follows the table of handlers and some flags, of which 8.5 has more.
    let (size, head) = if cfg!(php85) { (96, 72) } else { (104, 64) };
    // SAFETY: that is where the head is. A signal that comes meanwhile only appends a whole entry.
    (module.globals_size == size).then(|| unsafe {
        let first = globals.add(head).cast::<*const Queued>().read_volatile();
        successors(first.as_ref(), |entry| (&raw const entry.next).read_volatile().as_ref())
            .map(|entry| entry.signal as i32)
            .collect()
    })
}

/// `Some` if signals that the script handles have come since the last call, with whether they all let
/// system calls restart.
pub fn take_arrivals() -> Option<bool> {
    let Some(queued) = queued() else { return Some(false) };
    let unreported = queued.get(REPORTED.replace(queued.len())..).unwrap_or(&queued);
    // Handlers that the script runs itself leave old signals in the queue, which ended no wait.
    let arrived = if IS_DISPATCHING.get() { unreported } else { &unreported[unreported.len().saturating_sub(1)..] };
    arrived.iter().filter_map(|&signal| sys::signals::restarts(signal)).reduce(|all, this| all && this)
}

/// pcntl is about to run the handlers of all that it has queued. `last_look` may take those arrivals.
pub fn before_handlers(last_look: impl FnOnce()) {
    IS_DISPATCHING.set(true);
    last_look();
    IS_DISPATCHING.set(false);
    REPORTED.set(0);
}
