//! What all shims share.

use crate::call::{Call, DriverWait, Stop, gate};
use crate::engine::Thrown;
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn errno() -> c_int {
    nix::Error::last_raw()
}

pub fn set_errno(errno: c_int) {
    nix::Error::set_raw(errno);
}

/// Runs `act` between a system call and its caller's look at `errno`.
pub fn keeping_errno<T>(act: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = act();
    set_errno(saved);
    result
}

/// The body of a shim: `cooperate` if the gate is open, and else (or if that stops short) `native`.
pub fn shim<T>(failed: T, native: impl FnOnce() -> T, cooperate: impl FnOnce(&Call) -> Result<T, Stop>) -> T {
    shim_on(&[], failed, native, cooperate)
}

pub fn shim_on<T>(
    sockets: &[RawFd],
    failed: T,
    native: impl FnOnce() -> T,
    cooperate: impl FnOnce(&Call) -> Result<T, Stop>,
) -> T {
    gate::with_open(|call| {
        let Some(call) = call else {
            return native();
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| call.check().and_then(|()| cooperate(call))));
        match outcome.unwrap_or_else(|_| Err(call.abort(Thrown::internal_error().into()))) {
            Ok(result) => result,
            Err(Stop::Fail(libc::ECANCELED)) if hang_up(call, sockets) => native(),
            Err(Stop::Block) => native(),
            Err(Stop::Fail(errno)) => {
                set_errno(errno);
                failed
            }
        }
    })
}

/// Whether the call is a driver's, and has shut all of `sockets`.
fn hang_up(call: &Call, sockets: &[RawFd]) -> bool {
    call.driver.is_some_and(|driver| !sockets.is_empty() && sockets.iter().all(|&fd| driver.hang_up(fd)))
}

/// Lets `act` see how the running call waits, if it is a driver's.
pub fn with_driver<T>(act: impl FnOnce(&dyn DriverWait) -> T) -> Option<T> {
    gate::with_open(|call| call?.driver.map(act))
}
