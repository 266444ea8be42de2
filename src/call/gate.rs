//! The gate, which lets a shim wait. It is open only directly under a wrapped call's own frame.

use super::wrapped::Call;
use crate::core;
use crate::engine::plumbing::OutputGuard;
use crate::engine::{Frame, FrameId};

/// Lets `act` see the call directly under which a shim is running, if there is one. Safe on any thread.
pub fn with_open<T>(act: impl FnOnce(Option<&Call>) -> T) -> T {
    // With no frame, the request may be past the point where fibers exist.
    let Some(scheduler) = core::existing().filter(|_| Frame::with_current(|top| top.function().is_some())) else {
        return act(None);
    };
    scheduler.recover();
    Call::with_innermost(|call| act(call.filter(|call| call.frame == FrameId::current() && !call.is_shut.get())))
}

/// Keeps the gate shut while PHP writes its output, whose state is global.
pub struct Shut;

impl OutputGuard for Shut {
    fn around<T>(send: impl FnOnce() -> T) -> T {
        shut(send)
    }
}

/// Runs native code that must block, even under a call that cooperates.
pub fn shut<T>(native: impl FnOnce() -> T) -> T {
    with_open(|call| {
        if let Some(call) = call {
            call.is_shut.set(true);
        }
        let result = native();
        if let Some(call) = call {
            call.is_shut.set(false);
        }
        result
    })
}

/// Whether the running call has been cancelled, and will throw once it has unwound.
pub fn call_is_aborted() -> bool {
    with_open(|call| call.is_some_and(|call| call.check().is_err()))
}

/// The address of the connection that the running call is inside.
pub fn open_connection() -> Option<usize> {
    with_open(|call| call?.driver?.connection())
}
