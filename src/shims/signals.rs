//! Waiting for a signal that the script has blocked.

use super::body::{errno, shim};
use super::poll::wait_for;
use crate::call::Stop;
use crate::core::Abort;
use crate::sys::Instant;
use crate::sys::descriptor::wanting;
use libc::{c_int, siginfo_t, sigset_t, timespec};
use nix::sys::signal::SigSet;
use nix::sys::signalfd::{SfdFlags, SignalFd};
use std::os::fd::AsRawFd;
use std::time::Duration;

pub unsafe extern "C" fn sigtimedwait(set: *const sigset_t, info: *mut siginfo_t, limit: *const timespec) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = |limit| unsafe { libc::sigtimedwait(set, info, limit) };
    shim(
        -1,
        || native(limit),
        |call| {
            // SAFETY: the caller passes an initialised set, and a limit that is null or valid.
            let (wanted, limit) = unsafe { (SigSet::from_sigset_t_unchecked(*set), limit.as_ref()) };
            let deadline = match limit.map(|limit| (limit.tv_sec.try_into(), limit.tv_nsec.try_into())) {
                None => None,
                Some((Ok(seconds), Ok(nanos @ 0..1_000_000_000))) => Instant::after(Duration::new(seconds, nanos)),
                Some(_) => return Err(Stop::Block),
            };
            // One that is not blocked would go to its handler, or end the process, while the task is parked.
            let blocked = SigSet::thread_get_mask().map_err(|_| Stop::Block)?;
            // SAFETY: both sets are initialised.
            let has = |set: &SigSet, signal| unsafe { libc::sigismember(set.as_ref(), signal) } == 1;
            if (1..=libc::SIGRTMAX()).any(|signal| has(&wanted, signal) && !has(&blocked, signal)) {
                return Err(Stop::Block);
            }
            let pending = SignalFd::with_flags(&wanted, SfdFlags::SFD_CLOEXEC);
            let pending = pending.map_err(|error| call.abort(Abort::Failed(error.into())))?;
            loop {
                let is_due = wait_for(call, &mut [wanting(pending.as_raw_fd(), libc::POLLIN)], deadline)? == 0;
                match native(&timespec { tv_sec: 0, tv_nsec: 0 }) {
                    -1 if errno() == libc::EAGAIN && !is_due => {}
                    -1 => return Err(Stop::Fail(errno())),
                    signal => return Ok(signal),
                }
            }
        },
    )
}

pub unsafe extern "C" fn sigwaitinfo(set: *const sigset_t, info: *mut siginfo_t) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    unsafe { sigtimedwait(set, info, std::ptr::null()) }
}
