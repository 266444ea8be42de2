//! Letting the messages of several TCP sockets leave together.
//!
//! A send runs so much of the kernel that it pushes the program out of the processor's caches. Where many tasks
//! each do a little work and send, all the work and then all the sending is much the faster order.
//!
//! The kernel does the holding, by `TCP_CORK`. So a send still reports its own errors, nothing is lost if the process
//! ends, and a message that nobody releases leaves after 200 ms. `MSG_MORE` would save a system call, but leaves out
//! the push flag, without which Windows may keep a message from its reader.

#[cfg(test)]
#[path = "batch_tests.rs"]
mod tests;

use super::Instant;
use super::descriptor::on;
use nix::sys::socket::{setsockopt, sockopt};
use std::os::fd::RawFd;
use std::time::Duration;

/// A batch takes no more messages once it is this old.
const LIMIT: Duration = Duration::from_micros(500);
/// Messages are held only after this many in a row could have been, without waiting for slow code.
const WARM_UP: u32 = 32;

#[derive(Default)]
pub struct Batch {
    corked: Vec<RawFd>,
    /// When its first and its last message came, held or not.
    times: Option<(Instant, Instant)>,
    streak: u32,
}

fn cork(fd: RawFd, is_corked: bool) -> bool {
    on(fd, |fd| setsockopt(&fd, sockopt::TcpCork, &is_corked)).is_ok()
}

impl Batch {
    /// For a message that is about to be sent on `fd`. It leaves at [`Self::release`] or sooner, which must be
    /// called before `fd` is closed.
    pub fn add(&mut self, fd: RawFd, now: Instant) {
        if self.times.is_some_and(|(first, _)| now.since(first) > LIMIT) {
            self.release(now);
        }
        self.times = Some((self.times.map_or(now, |(first, _)| first), now));
        if self.streak < WARM_UP {
            self.streak += 1;
        } else if cork(fd, true) {
            self.corked.push(fd);
        } else {
            // It is not TCP, and must not overtake those that are.
            self.release(now);
            self.streak = 0;
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.times.is_none()
    }

    /// Lets the messages go, in the order in which they came.
    pub fn release(&mut self, now: Instant) {
        if self.times.take().is_some_and(|(_, last)| now.since(last) > LIMIT) {
            self.streak = 0;
        }
        self.corked.drain(..).for_each(|fd| _ = cork(fd, false));
    }
}

/// A persistent connection must not stay corked.
impl Drop for Batch {
    fn drop(&mut self) {
        self.release(Instant::default());
    }
}
