//! What a driver may say about the waits of its calls.

use crate::core::{Abort, Blocker, Wait, Woken};
use std::os::fd::RawFd;

/// Waits in the way that the code on the stack allows. **Suspends.**
pub type Park<'a> = &'a dyn Fn(&Wait) -> Result<Woken, Abort>;

/// How a driver's call waits, and what an interruption does to it.
pub trait DriverWait {
    /// **Suspends.**
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        park(wait)
    }

    /// Shuts `fd`, which the interrupted call is about to use, if that is how this call ends.
    fn hang_up(&self, _fd: RawFd) -> bool {
        false
    }

    /// Whether even a `poll` that does not wait must fail once the call is interrupted.
    fn fails_every_poll(&self) -> bool {
        false
    }

    /// The call has found a socket ready, or has read from, opened or closed one.
    fn note_progress(&self) {}

    /// Whether the call makes blocking system calls of its own, where others use `poll`.
    fn blocks_in_kernel(&self) -> bool {
        false
    }

    /// Whether only this call reads its socket, and we are sure to see that closed.
    fn has_own_socket(&self) -> bool {
        false
    }

    /// Whether to ignore the second descriptor that it polls right after a send: libcurl's wake-up descriptor.
    fn ignores_wake_up_descriptor(&self) -> bool {
        false
    }

    /// The socket to which it writes with `write`.
    fn socket(&self) -> Option<RawFd> {
        None
    }

    /// The address of the connection that the call is inside.
    fn connection(&self) -> Option<usize> {
        None
    }

    /// The tasks that the server may be waiting for before it can answer.
    fn suspects(&self) -> Vec<Blocker> {
        Vec::new()
    }
}
