//! Waits for which the kernel offers no descriptor: trying again, at growing intervals.

use crate::call::{Call, Stop};
use crate::core::Wait;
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
