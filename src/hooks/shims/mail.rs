//! The pipe to sendmail. `mail()` prints to it through libc, which would block once it is full. So the
//! message is collected in memory, and sent as the pipe is closed.

use super::pipes::write_all;
use super::shim;
use crate::request_local;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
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

/// For when `fd` has been flushed and closed. If an interruption cuts the message short, sendmail must be
/// ended before it finds the pipe closed. **Suspends.**
pub fn send(fd: RawFd, end_sendmail: impl FnOnce()) {
    let Some((_, mut message, pipe)) = COLLECTING.with_borrow_mut(|it| it.take_if(|it| it.0 == fd)) else { return };
    let mut bytes = Vec::new();
    _ = message.rewind().and_then(|()| message.read_to_end(&mut bytes));
    let rest = std::cell::Cell::new(&bytes[..]);
    let block = || {
        _ = (&pipe).write_all(rest.get());
        true
    };
    if !shim(false, block, |call| write_all(call, &pipe, &rest).map(|()| true)) {
        end_sendmail();
    }
}
