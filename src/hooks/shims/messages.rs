//! Which sends may be batched: a driver's questions, and the end of a gathered response.

use crate::core;
use crate::engine::fiber::StackId;
use crate::hooks::call::Call;
use crate::request_local;
use std::cell::Cell;
use std::os::fd::RawFd;

request_local! {
    /// The stack that last entered [`ending_response`], unless one has left it since.
    static RESPONDER: Cell<Option<StackId>> = None;
}

/// Runs code that sends the last of a response. **Suspends.**
pub fn ending_response<T>(send: impl FnOnce() -> T) -> T {
    RESPONDER.set(Some(StackId::current()));
    let result = send();
    RESPONDER.set(None);
    result
}

#[inline]
pub(super) fn before_send(call: &Call, fd: RawFd) {
    let is_question = call.driver.is_some_and(|driver| driver.has_own_socket() || driver.only_awaits_answer());
    call.owes_wait.set(is_question);
    if is_question {
        core::get().offer_question(fd);
    } else if call.driver.is_none() && RESPONDER.get() == Some(StackId::current()) {
        core::get().offer_response(fd);
    } else {
        core::get().release_messages();
    }
}
