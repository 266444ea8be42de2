//! Pipes, FIFOs and terminals, on which PHP calls `read` and `write` with no `poll` before.
//!
//! Their blocking flag is shared with other processes, so it is never changed: we wait until the
//! native call cannot block, and then make it.

use super::poll::{look, wait_for, wanting};
use super::shim;
use super::socket::status_flags;
use crate::engine::stream::{Plumbing, Stream};
use crate::hooks::call::{Call, Stop};
use crate::hooks::children;
use crate::scheduler;
use libc::{POLLIN, POLLOUT, c_short};
use std::os::fd::RawFd;

/// The unit in which the kernel buffers a terminal's output.
const TERMINAL_ROOM: usize = 256;

pub struct Pipes;

/// How much a writable descriptor is sure to take.
fn room(fd: RawFd) -> usize {
    // SAFETY: takes no pointer.
    if unsafe { libc::isatty(fd) } == 1 { TERMINAL_ROOM } else { libc::PIPE_BUF }
}

/// Whether the native call would wait, and not fail or return at once.
fn would_wait(fd: RawFd, direction: c_short) -> bool {
    let (flags, wrong_way) = (status_flags(fd), if direction == POLLIN { libc::O_WRONLY } else { libc::O_RDONLY });
    flags & libc::O_NONBLOCK == 0 && flags & libc::O_ACCMODE != wrong_way
}

/// Returns the events that `poll` reports. **Suspends.**
fn until_ready(call: &Call, fd: RawFd, direction: c_short) -> Result<c_short, Stop> {
    let mut descriptors = [wanting(fd, direction)];
    if look(&mut descriptors) == 0 && would_wait(fd, direction) {
        let child = children::behind(fd).inspect(|&child| _ = children::mark_awaited(child, true));
        let waited = wait_for(call, &mut descriptors, None);
        child.filter(|_| waited != Err(Stop::Fail(libc::ECANCELED))).map(|child| children::mark_awaited(child, false));
        waited?;
    }
    Ok(descriptors[0].revents)
}

/// The descriptor of a stream that may block, in a request that has tasks.
#[inline]
fn pollable(stream: Stream) -> Option<RawFd> {
    let fd = (scheduler::existing().is_some() && stream.is_unseekable()).then(|| stream.descriptor())??;
    // Whoever uses a pipe again after a cancellation has taken over its child.
    children::behind(fd).map(|child| children::mark_awaited(child, false));
    Some(fd)
}

impl Plumbing for Pipes {
    #[inline]
    fn before_read(stream: Stream) -> bool {
        pollable(stream).is_none_or(|fd| shim(false, || true, |call| until_ready(call, fd, POLLIN).map(|_| true)))
    }

    #[inline]
    fn write(stream: Stream, bytes: &[u8], native: &dyn Fn(&[u8]) -> isize) -> isize {
        let Some(fd) = pollable(stream) else {
            return native(bytes);
        };
        // PHP calls again with what is left. A pipe that has failed gets all the bytes,
        // so that PHP's notice counts as it does natively.
        shim(
            -1,
            || native(bytes),
            |call| {
                let has_room = until_ready(call, fd, POLLOUT)? == POLLOUT;
                let is_split = bytes.len() > TERMINAL_ROOM && has_room && would_wait(fd, POLLOUT);
                Ok(native(if is_split { &bytes[..bytes.len().min(room(fd))] } else { bytes }))
            },
        )
    }
}
