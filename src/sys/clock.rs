//! The monotonic clock, on the same scale as PHP's `hrtime()`.

use nix::time::ClockId;
use std::time::Duration;

/// Nanoseconds since an arbitrary start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Instant(pub u64);

impl Instant {
    /// A deadline that never comes, for a wait that is meant to last and so is no deadlock.
    pub const NEVER: Self = Self(i64::MAX as u64);

    pub fn now() -> Self {
        Self::on(ClockId::CLOCK_MONOTONIC)
    }

    /// Up to a few milliseconds behind, and several times as cheap.
    pub fn roughly_now() -> Self {
        Self::on(ClockId::CLOCK_MONOTONIC_COARSE)
    }

    fn on(clock: ClockId) -> Self {
        let time = clock.now().expect("Linux has this clock");
        Self(time.tv_sec() as u64 * 1_000_000_000 + time.tv_nsec() as u64)
    }

    /// `None` if that is too far away to ever come.
    pub fn after(duration: Duration) -> Option<Self> {
        let at = Self::now().0.checked_add(duration.as_nanos().try_into().ok()?)?;
        (at <= i64::MAX as u64).then_some(Self(at))
    }

    /// As [`Self::after`], for a timeout that seldom passes. A long one is taken from the cheaper clock, which
    /// adds at most 0.1% to it. The kernel allows itself as much in `poll`.
    pub fn after_timeout(milliseconds: u32) -> Self {
        const MILLISECOND: u64 = 1_000_000;
        /// Twice the longest tick.
        const LAG: u32 = 20;
        let start = if milliseconds < 1000 * LAG {
            Self::now().0
        } else {
            Self::roughly_now().0 + u64::from(LAG) * MILLISECOND
        };
        Self(start + u64::from(milliseconds) * MILLISECOND)
    }

    /// As [`Self::after`], for a time that is not negative or NaN.
    pub fn after_seconds(seconds: f64) -> Option<Self> {
        Self::after(Duration::try_from_secs_f64(seconds).ok()?)
    }

    pub fn remaining(self) -> Duration {
        self.since(Self::now())
    }

    /// Zero if `earlier` is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

pub fn timespec(duration: Duration) -> libc::timespec {
    libc::timespec { tv_sec: duration.as_secs() as _, tv_nsec: duration.subsec_nanos().into() }
}
