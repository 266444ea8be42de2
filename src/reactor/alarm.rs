//! A descriptor that becomes readable at a set time.

use super::{Instant, own, timespec};
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::Duration;
use std::{io, ptr};

pub fn create() -> io::Result<OwnedFd> {
    // SAFETY: returns a new descriptor or -1.
    unsafe { own(libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC)) }
}

/// Replaces any earlier setting, and so also makes the descriptor unreadable again.
pub fn set(alarm: &OwnedFd, at: Option<Instant>) {
    let it_value = timespec(Duration::from_nanos(at.map_or(0, |at| at.0)));
    let setting = libc::itimerspec { it_interval: timespec(Duration::ZERO), it_value };
    // SAFETY: the kernel reads one itimerspec.
    unsafe { libc::timerfd_settime(alarm.as_raw_fd(), libc::TFD_TIMER_ABSTIME, &setting, ptr::null_mut()) };
}
