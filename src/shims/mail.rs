//! The pipe to sendmail. `mail()` prints to it through libc, which would block once it is full. So the
//! message is collected in memory, and sent as the pipe is closed.

use super::body::shim;
use super::child_input;
use super::pipes::until_ready;
use crate::request_local;
use libc::{POLLOUT, pid_t};
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

request_local! {
    /// The descriptor that PHP prints to, a second one of that file, and the pipe. No task waits in between.
    static COLLECTING: RefCell<Option<(RawFd, File, File)>> = None;
}

/// Returns what to print to in place of `pipe`.
pub fn collect(pipe: OwnedFd) -> io::Result<OwnedFd> {
    let message = File::from(memfd_create(c"mail", MFdFlags::MFD_CLOEXEC)?);
    COLLECTING.set(Some((message.as_raw_fd(), message.try_clone()?, pipe.into())));
    Ok(message.into())
}

/// For when `fd` has been flushed and closed. False if it was interrupted: `sendmail` must then be ended. **Suspends.**
pub fn send(fd: RawFd, sendmail: pid_t) -> bool {
    let collected = COLLECTING.with_borrow_mut(|it| it.take_if(|it| it.0 == fd));
    let Some((_, mut message, pipe)) = collected else { return true };
    _ = message.rewind();
    child_input::begin(sendmail, message, pipe);
    shim(
        false,
        || child_input::complete::<()>(sendmail, |_| Ok(())).is_ok(),
        |call| child_input::complete(sendmail, |pipe| until_ready(call, pipe, POLLOUT).map(drop)).map(|()| true),
    )
}
