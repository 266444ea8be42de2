//! The ways in which a script ends badly, for a request that ends so while the process goes on.

use crate::engine::{HeldWarnings, Thrown, Value, eg, ffi, pg};
use std::{mem, ptr};

/// Runs C code whose warnings are to reach nobody. No PHP code runs for them.
pub(super) fn quietly<T>(code: impl FnOnce() -> T) -> T {
    let _held = HeldWarnings::new();
    // SAFETY: the handler is put back as it was.
    unsafe {
        let handler = ptr::replace(&raw mut (*eg()).user_error_handler.u1.type_info, ffi::IS_UNDEF);
        let result = code();
        (*eg()).user_error_handler.u1.type_info = handler;
        result
    }
}

/// What the process would exit with.
#[derive(Clone, Copy)]
pub struct ExitStatus(i32);

impl ExitStatus {
    pub const FATAL: Self = Self(255);

    pub fn current() -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self(unsafe { (*eg()).exit_status })
    }

    pub fn apply(self) {
        // SAFETY: a plain write of this thread's globals.
        unsafe { (*eg()).exit_status = self.0 };
    }
}

/// Does what PHP does with an exception that nothing caught, but for showing and logging it: the status
/// becomes 500, and `error_get_last()` has it. Calls its `__toString()`.
pub fn note_uncaught(thrown: &Thrown) {
    let (status, copy) = (ExitStatus::current(), mem::ManuallyDrop::new(thrown.value().clone()));
    // SAFETY: the engine takes over the copy, and the two settings get their values back.
    unsafe {
        let displays = ptr::replace(&raw mut (*pg()).display_errors, 0);
        let reporting = ptr::replace(&raw mut (*eg()).error_reporting, 0);
        let object = copy.object().expect("only objects are thrown");
        crate::engine::fiber::without_switching(|| ffi::zend_exception_error(object, ffi::E_ERROR as i32));
        ((*pg()).display_errors, (*eg()).error_reporting) = (displays, reporting);
    }
    status.apply();
}

/// Where PHP code is.
#[derive(Clone)]
pub struct Place(Value, u32);

impl Place {
    pub fn current() -> Self {
        // SAFETY: the engine returns a C string, and reads only the running frames.
        unsafe {
            let file = std::ffi::CStr::from_ptr(ffi::zend_get_executed_filename());
            Self(file.to_bytes().into(), ffi::zend_get_executed_lineno())
        }
    }
}

/// Reports a passed time limit as PHP does, but returns.
pub fn report_timeout(seconds: i64, Place(file, line): &Place) {
    let plural = if seconds == 1 { "" } else { "s" };
    let message = Value::from(format!("Maximum execution time of {seconds} second{plural} exceeded").as_str());
    let (status, kind) = (ExitStatus::current(), (ffi::E_ERROR | ffi::E_DONT_BAIL) as i32);
    // SAFETY: both values are strings, and outlive the call.
    unsafe {
        (*pg()).connection_status |= ffi::PHP_CONNECTION_TIMEOUT as i16;
        if let Some(report) = ffi::zend_error_cb {
            report(kind, (*file.raw()).value.str_, *line, (*message.raw()).value.str_);
        }
    }
    status.apply();
}

/// Raises the memory limit, if need be, so that a request can be completed after running into it.
pub fn make_room() {
    const ROOM: usize = 32 << 20;
    // SAFETY: only sets a number.
    unsafe { ffi::zend_set_memory_limit(((*pg()).memory_limit as usize).max(ffi::zend_memory_usage(true) + ROOM)) };
    // Newer patch releases call no code after they have reported the limit, until this is reset.
    #[cfg(php_delayed_oom)]
    // SAFETY: a PHP with that function has the field, and resets it in the same way as it shuts down.
    unsafe {
        let is_known = crate::engine::symbol::<*const ()>(c"zend_handle_delayed_oom").is_some();
        if is_known && (*eg()).delayed_oom.state == ffi::ZEND_OOM_STATE_HANDLED {
            (*eg()).delayed_oom.state = ffi::ZEND_OOM_STATE_NONE;
        }
    }
}

/// Marks each exit that a signal handler starts between two instructions. For start-up only,
/// after all extensions.
pub fn watch_for_exits_by_signal() {
    static mut NEXT: Option<unsafe extern "C" fn(*mut ffi::zend_execute_data)> = None;
    unsafe extern "C" fn interrupted(frame: *mut ffi::zend_execute_data) {
        let was_throwing = Thrown::is_pending();
        // SAFETY: the static is only written at start-up.
        if let Some(next) = unsafe { NEXT } {
            // SAFETY: the engine's argument, passed on.
            unsafe { next(frame) };
        }
        if !was_throwing {
            Thrown::note_exit_by_signal();
        }
    }
    // SAFETY: start-up has one thread.
    unsafe { NEXT = ptr::replace(&raw mut ffi::zend_interrupt_function, Some(interrupted)) };
}
