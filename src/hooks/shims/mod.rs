//! Stand-ins for libc's blocking functions. Under an open gate each parks, and then returns what the
//! system call would have. Anywhere else, on any thread, it is the libc function.
//!
//! Each is `unsafe` as its namesake is, and asks the same of its arguments.

mod lock;
mod names;
mod pipes;
mod poll;
mod process;
mod sleep;
mod socket;
mod stacks;
mod tls;

pub use lock::{forget_abandoned_lock_waiters, notify_waiters as notify_lock_waiters};
pub use pipes::Pipes;
pub use poll::{poll_natively, wanting};
pub use socket::set_nonblocking;

use super::call::{Call, Stop};
use super::gate;
use super::imports::Shims;
use crate::engine::Thrown;
use crate::shims;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const WAITS: &Shims = shims![
    poll = poll::poll,
    __poll_chk = poll::poll,
    select = poll::select,
    close = poll::close,
    recv = socket::recv,
    send = socket::send,
    accept = socket::accept,
    accept4 = socket::accept4,
    connect = socket::connect,
    sleep = sleep::sleep,
    usleep = sleep::usleep,
    nanosleep = sleep::nanosleep,
    flock = lock::flock,
    wait = process::wait,
    wait3 = process::wait3,
    wait4 = process::wait4,
    waitpid = process::waitpid,
    getaddrinfo = names::getaddrinfo,
];

pub const TLS: &Shims =
    shims![SSL_read = tls::read, SSL_write = tls::write, SSL_get_error = tls::get_error, SSL_free = tls::free,];

pub const PHP_ONLY: &Shims = shims![
    popen = process::popen,
    pclose = process::pclose,
    fclose = poll::fclose,
    mmap = stacks::mmap,
    mmap64 = stacks::mmap,
    mprotect = stacks::mprotect,
    munmap = stacks::munmap,
];

pub fn errno() -> c_int {
    // SAFETY: libc gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() }
}

pub fn set_errno(errno: c_int) {
    // SAFETY: libc gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() = errno };
}

/// The body of a shim: `cooperate` if the gate is open, and else (or if that stops short) `native`.
#[inline]
pub fn shim<T>(failed: T, native: impl FnOnce() -> T, cooperate: impl FnOnce(&Call) -> Result<T, Stop>) -> T {
    let Some(call) = gate::open() else {
        return native();
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| call.check().and_then(|()| cooperate(call))));
    match outcome.unwrap_or_else(|_| Err(call.abort(Thrown::internal_error().into()))) {
        Ok(result) => result,
        Err(Stop::Block) => native(),
        Err(Stop::Fail(errno)) => {
            set_errno(errno);
            failed
        }
    }
}
