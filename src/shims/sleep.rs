//! The three ways in which PHP sleeps.

use super::body::{shim, with_driver};
use crate::call::gate;
use crate::call::{Call, Stop};
use crate::core::{Wait, Woken};
use crate::sys::{Instant, timespec};
use libc::{c_int, c_uint};
use std::time::Duration;

/// On failure, also returns the time that was left. **Suspends.**
fn pause(call: &Call, duration: Duration) -> Result<(), (Stop, Duration)> {
    if duration.is_zero() {
        return call.park(Wait { yields: true, ..Wait::default() }).map(drop).map_err(|stop| (stop, duration));
    }
    let deadline = Instant::after(duration).unwrap_or(Instant::NEVER);
    loop {
        match call.park_past(Wait { deadline: Some(deadline), ..Wait::default() }, || call.lock_suspects()) {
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

pub unsafe extern "C" fn usleep_for_driver(micros: c_uint) -> c_int {
    // SAFETY: takes no pointer.
    unsafe { if with_driver(|_| ()).is_some() { usleep(micros) } else { libc::usleep(micros) } }
}

pub unsafe extern "C" fn nanosleep_for_driver(wanted: *const libc::timespec, left: *mut libc::timespec) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    unsafe { if with_driver(|_| ()).is_some() { nanosleep(wanted, left) } else { libc::nanosleep(wanted, left) } }
}

/// As [`usleep_for_driver`], except that an interrupted call still lets the time pass.
pub unsafe extern "C" fn usleep_to_the_end(micros: c_uint) -> c_int {
    let wait = Wait { deadline: Instant::after(Duration::from_micros(micros.into())), ..Wait::default() };
    let rest = |call: &Call| call.check().err().and_then(|_| call.park_to_clean_up(&wait));
    // SAFETY: takes no pointer.
    gate::with_open(|call| call.and_then(rest)).map_or_else(|| unsafe { usleep_for_driver(micros) }, |_| 0)
}
