//! Stand-ins for libc's blocking functions. Under an open gate each parks, and then returns what the
//! system call would have. Anywhere else, on any thread, it is the libc function.
//!
//! Each is `unsafe` as its namesake is, and asks the same of its arguments.

mod curl;
mod datagrams;
mod fifos;
mod files;
mod liveness_checks;
mod lock;
mod mail;
mod messages;
mod names;
mod pipes;
mod poll;
mod process;
mod retry;
mod signals;
mod sleep;
mod socket;
mod stacks;
mod system_v;
mod tls;
mod waitid;

pub use curl::transferring;
pub use messages::ending_response;
pub use pipes::Pipes;
pub use system_v::note_removal;

use super::call::{Call, DriverWait, Stop};
use super::gate;
use super::imports::Shims;
use crate::engine::Thrown;
use crate::{core, shims};
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const WAITS: &Shims = shims![
    poll = poll::poll,
    __poll_chk = poll::poll,
    select = poll::select,
    close = poll::close,
    recv = socket::recv,
    send = socket::send,
    recvfrom = datagrams::recvfrom,
    recvmsg = datagrams::recvmsg,
    sendto = datagrams::sendto,
    sendmsg = datagrams::sendmsg,
    accept = socket::accept,
    accept4 = socket::accept4,
    connect = socket::connect,
    sleep = sleep::sleep,
    usleep = sleep::usleep,
    nanosleep = sleep::nanosleep,
    flock = lock::flock,
    sigprocmask = process::sigprocmask,
    wait = process::wait,
    wait3 = process::wait3,
    wait4 = process::wait4,
    waitpid = process::waitpid,
    getaddrinfo = names::getaddrinfo,
];

pub const PCNTL: &Shims = shims![
    sigtimedwait = signals::sigtimedwait,
    sigwaitinfo = signals::sigwaitinfo,
    syscall = waitid::syscall,
    waitid = waitid::waitid,
];

pub const SYSTEM_V: &Shims = shims![msgrcv = system_v::msgrcv, msgsnd = system_v::msgsnd, semop = system_v::semop];

/// A client library is also reached by calls that take no lock on its connection, such as those of a large
/// object's stream or of a session handler. It waits only under its driver.
pub const CLIENT: &Shims = shims![
    poll = poll::poll_for_driver,
    __poll_chk = poll::poll_for_driver,
    send = socket::send,
    close = poll::close,
    connect = socket::connect,
];

pub const CURL: &Shims = shims![poll = curl::poll, __poll_chk = curl::poll, sigaction = curl::sigaction];

pub const SQLITE: &Shims = shims![nanosleep = sleep::nanosleep_for_driver, usleep = sleep::usleep_for_driver];

pub const NAMES: &Shims = shims![getaddrinfo = names::getaddrinfo];

/// For one that reads and writes blocking sockets as files.
pub const BLOCKING_CLIENT: &Shims = shims![read = socket::read_for_driver, write = socket::write_for_driver];

/// libmongoc looks for a server until its own timeout, whatever fails, and must not spin meanwhile.
pub const MONGODB: &Shims = shims![usleep = sleep::usleep_to_the_end];

pub const EXT_SOCKETS: &Shims = shims![write = socket::write];

pub const TLS: &Shims = shims![
    SSL_read = tls::read,
    SSL_write = tls::write,
    SSL_get_error = tls::get_error,
    SSL_pending = tls::pending,
    SSL_free = tls::free,
];

pub const PHP_ONLY: &Shims = shims![
    gethostbyname_r = names::gethostbyname_r,
    getnameinfo = names::getnameinfo,
    res_nsearch = names::res_nsearch,
    __res_nsearch = names::res_nsearch,
    popen = process::popen,
    pclose = process::pclose,
    fclose = poll::fclose,
    open = fifos::open,
    open64 = fifos::open,
    read = files::read,
    write = files::write,
    fsync = files::fsync,
    fdatasync = files::fdatasync,
    mmap = stacks::mmap,
    mmap64 = stacks::mmap,
    mprotect = stacks::mprotect,
    munmap = stacks::munmap,
];

pub fn errno() -> c_int {
    nix::Error::last_raw()
}

pub fn set_errno(errno: c_int) {
    nix::Error::set_raw(errno);
}

/// The body of a shim: `cooperate` if the gate is open, and else (or if that stops short) `native`.
#[inline]
pub fn shim<T>(failed: T, native: impl FnOnce() -> T, cooperate: impl FnOnce(&Call) -> Result<T, Stop>) -> T {
    core::release_messages();
    shim_on(&[], failed, native, cooperate)
}

/// As [`shim`], for a call on sockets. An interrupted driver finds those shut. Held messages stay held while it
/// cooperates.
#[inline]
fn shim_on<T>(
    sockets: &[RawFd],
    failed: T,
    native: impl FnOnce() -> T,
    cooperate: impl FnOnce(&Call) -> Result<T, Stop>,
) -> T {
    let native = || {
        core::release_messages();
        native()
    };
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
#[cold]
fn hang_up(call: &Call, sockets: &[RawFd]) -> bool {
    call.driver.is_some_and(|driver| !sockets.is_empty() && sockets.iter().all(|&fd| driver.hang_up(fd)))
}

/// Lets `act` see how the running call waits, if it is a driver's.
#[inline]
fn with_driver<T>(act: impl FnOnce(&dyn DriverWait) -> T) -> Option<T> {
    gate::with_open(|call| call?.driver.map(act))
}
