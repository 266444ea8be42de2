//! A descriptor that becomes readable at a set time.

use super::Instant;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::time::Duration;

pub struct Alarm(TimerFd);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        Ok(Self(TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)?))
    }

    pub fn descriptor(&self) -> RawFd {
        self.0.as_fd().as_raw_fd()
    }

    /// Replaces any earlier setting, and so also makes the descriptor unreadable again.
    pub fn set(&self, at: Option<Instant>) {
        let at = Duration::from_nanos(at.map_or(0, |at| at.0));
        _ = self.0.set(Expiration::OneShot(at.into()), TimerSetTimeFlags::TFD_TIMER_ABSTIME);
    }
}
