//! Waits for which the kernel offers no descriptor: trying again, at growing intervals.

use super::{errno, set_errno};
use crate::core::Wait;
use crate::hooks::call::{Call, Stop};
use crate::sys::Instant;
use std::time::Duration;

const FIRST: Duration = Duration::from_micros(500);
const SLOWEST: Duration = Duration::from_millis(8);

/// Repeats `attempt` until it gives a result, and sooner if something in `wait` happens. **Suspends.**
pub fn until<T>(call: &Call, wait: Wait, mut attempt: impl FnMut() -> Option<T>) -> Result<T, Stop> {
    let mut interval = FIRST;
    loop {
        if let Some(result) = attempt() {
            return Ok(result);
        }
        call.park(Wait { deadline: Instant::after(interval), ..wait })?;
        interval = SLOWEST.min(interval * 2);
    }
}

/// Runs `act` between a system call and its caller's look at `errno`.
pub fn keeping_errno<T>(act: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = act();
    set_errno(saved);
    result
}
