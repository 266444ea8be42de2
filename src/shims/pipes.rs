//! Pipes, FIFOs and terminals, on which PHP calls `read` and `write` with no `poll` before.
//!
//! Their blocking flag is shared with other processes, so it is never changed: we wait until the
//! native call cannot block, and then make it.

use super::body::shim;
use super::children;
use super::poll::wait_for;
use crate::call::{Call, Stop};
use crate::core;
use crate::engine::plumbing::Plumbing;
use crate::engine::stream::Stream;
use crate::sys::descriptor::{count_ready, is_terminal, wanting, would_wait};
use libc::{POLLIN, POLLOUT, c_short};
use std::os::fd::RawFd;

/// The unit in which the kernel buffers a terminal's output.
const TERMINAL_ROOM: usize = 256;

pub struct Pipes;

/// How much a writable descriptor is sure to take.
fn room(fd: RawFd) -> usize {
    if is_terminal(fd) { TERMINAL_ROOM } else { libc::PIPE_BUF }
}

/// Returns the events that `poll` reports. **Suspends.**
pub(super) fn until_ready(call: &Call, fd: RawFd, direction: c_short) -> Result<c_short, Stop> {
    let mut descriptors = [wanting(fd, direction)];
    if count_ready(&mut descriptors) == 0 && would_wait(fd, direction) {
        let child = children::behind(fd).inspect(|&child| _ = children::mark_awaited(child, true));
        let waited = wait_for(call, &mut descriptors, None);
        if let Some(child) = child.filter(|_| waited != Err(Stop::Fail(libc::ECANCELED))) {
            children::mark_awaited(child, false);
        }
        waited?;
    }
    Ok(descriptors[0].revents)
}

/// The descriptor of a stream that may block, in a request that has tasks.
fn pollable(stream: Stream) -> Option<RawFd> {
    core::existing()?;
    if !stream.is_unseekable() {
        super::files::expect(stream);
        return None;
    }
    let fd = stream.descriptor()?;
    // Whoever uses a pipe again after a cancellation has taken over its child.
    if let Some(child) = children::behind(fd) {
        children::mark_awaited(child, false);
    }
    Some(fd)
}

impl Plumbing for Pipes {
    fn before_read(stream: Stream) -> bool {
        pollable(stream).is_none_or(|fd| shim(false, || true, |call| until_ready(call, fd, POLLIN).map(|_| true)))
    }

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
