//! The streams that a call is inside.

use super::stream_lock::{StreamGuard, StreamLock};
use crate::engine::stream::StreamResource;
use crate::engine::swap::{self, Swapped};
use crate::sys::descriptor;
use std::cell::Cell;
use std::os::fd::RawFd;
use std::rc::Rc;

/// A stream that a call is inside. It is pinned if the call may park there.
pub struct Held {
    pub(super) guard: StreamGuard,
    pub(super) resource: StreamResource,
    /// If it is a pinned socket: its descriptor, and whether it was in blocking mode when the call began.
    pub(super) socket: Option<(RawFd, bool)>,
}

impl Held {
    pub fn is_closing(&self) -> bool {
        (!self.resource.is_open() || self.guard.is_closing()) && self.guard.with_pin(|_| ()).is_some()
    }

    pub fn is_socket(&self, fd: RawFd) -> bool {
        self.socket.is_some_and(|(own, _)| own == fd)
    }

    pub fn try_hold_whole(&self) -> bool {
        self.guard.try_hold_both()
    }

    pub fn put_back(&self, input: &[u8]) {
        if !input.is_empty() {
            self.guard.with_pin(|pin| pin.stream().unread(input));
        }
    }
}

/// A socket's flags as one call has them. A TLS call turns blocking mode off while it lasts, and any call takes
/// the timeout flag for its own.
struct SocketFlags {
    lock: Rc<StreamLock>,
    fd: RawFd,
    was_blocking: bool,
    is_blocking: Cell<bool>,
    has_timed_out: Cell<bool>,
}

impl Swapped for SocketFlags {
    fn leave(&self) {
        self.lock.with_socket(|socket| {
            self.is_blocking.set(socket.flags().blocking);
            self.has_timed_out.set(socket.flags().timed_out);
            socket.set_blocking_flag(self.was_blocking);
        });
    }

    fn enter(&self) {
        self.lock.with_socket(|socket| {
            socket.set_timed_out(self.has_timed_out.get());
            if self.was_blocking && !self.is_blocking.get() {
                socket.set_blocking_flag(false);
                descriptor::set_nonblocking(self.fd, true);
            }
        });
    }
}

/// Runs `park` with each held socket looking to other code as it does between calls, so that a reader and a
/// writer can share it.
pub fn sharing_sockets<T>(held: &[Option<Held>; 2], park: impl FnOnce() -> T) -> T {
    let flags = |held: &Held| {
        let ((fd, was_blocking), (is_blocking, has_timed_out)) = (held.socket?, Default::default());
        Some(Rc::new(SocketFlags { lock: held.guard.lock.clone(), fd, was_blocking, is_blocking, has_timed_out }) as _)
    };
    swap::keeping(held.iter().flatten().filter_map(flags), park)
}
