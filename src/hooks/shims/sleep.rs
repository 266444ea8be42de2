//! The three ways in which PHP sleeps.

use super::shim;
use crate::core::{Wait, Woken};
use crate::hooks::call::{Call, Stop};
use crate::sys::{Instant, timespec};
use libc::{c_int, c_uint};
use std::time::Duration;

/// On failure, also returns the time that was left. **Suspends.**
#[inline]
fn pause(call: &Call, duration: Duration) -> Result<(), (Stop, Duration)> {
    if duration.is_zero() {
        return call.park(Wait { yields: true, ..Wait::default() }).map(drop).map_err(|stop| (stop, duration));
    }
    let deadline = Instant::after(duration).unwrap_or(Instant::NEVER);
    loop {
        match call.park(Wait { deadline: Some(deadline), ..Wait::default() }) {
            Ok(Woken::TimedOut) => return Ok(()),
            Ok(_) => {}
            Err(stop) => return Err((stop, deadline.remaining())),
        }
    }
}

pub unsafe extern "C" fn sleep(seconds: c_uint) -> c_uint {
    // SAFETY: takes no pointer.
    shim(
        0,
        || unsafe { libc::sleep(seconds) },
        |call| match pause(call, Duration::from_secs(seconds.into())) {
            Err((Stop::Fail(libc::EINTR), left)) => Ok(left.as_secs() as c_uint),
            paused => paused.map(|()| 0).map_err(|(stop, _)| stop),
        },
    )
}

pub unsafe extern "C" fn usleep(micros: c_uint) -> c_int {
    // SAFETY: takes no pointer.
    shim(
        -1,
        || unsafe { libc::usleep(micros) },
        |call| pause(call, Duration::from_micros(micros.into())).map(|()| 0).map_err(|(stop, _)| stop),
    )
}

pub unsafe extern "C" fn nanosleep(wanted: *const libc::timespec, left: *mut libc::timespec) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    shim(
        -1,
        || unsafe { libc::nanosleep(wanted, left) },
        |call| {
            // SAFETY: the caller passes a valid time.
            let wanted = unsafe { *wanted };
            let (Ok(seconds), Ok(nanos @ 0..1_000_000_000)) = (wanted.tv_sec.try_into(), wanted.tv_nsec.try_into())
            else {
                return Err(Stop::Block);
            };
            pause(call, Duration::new(seconds, nanos)).map(|()| 0).map_err(|(stop, remaining)| {
                // SAFETY: `left` is null or valid. It may be `wanted`, which libc still needs if we block.
                if let Some(left) = unsafe { left.as_mut() }.filter(|_| stop != Stop::Block) {
                    *left = timespec(remaining);
                }
                stop
            })
        },
    )
}
