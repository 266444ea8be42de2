//! Opening a FIFO, which waits for its other end.

use super::bailout_guard::BailoutGuard;
use super::body::{errno, shim};
use super::retry;
use crate::call::{Call, Stop};
use crate::core::Wait;
use crate::sys::descriptor::{self, wanting};
use libc::{O_ACCMODE, O_NONBLOCK, c_char, c_int, c_uint};
use nix::sys::stat::stat;
use std::ffi::CStr;
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd};

/// **Suspends.**
fn open_fifo(call: &Call, reads: bool, attempt: impl Fn() -> c_int) -> Result<c_int, Stop> {
    // A writer is refused until there is a reader.
    let opened =
        retry::until(call, Wait::default(), || Some(attempt()).filter(|&fd| fd >= 0 || errno() != libc::ENXIO))?;
    if opened < 0 {
        return Ok(opened);
    }
    // SAFETY: it has just been opened.
    let end = BailoutGuard::new(unsafe { OwnedFd::from_raw_fd(opened) });
    if reads {
        let wait = Wait { descriptors: &[wanting(opened, libc::POLLIN)], ..Wait::default() };
        retry::until(call, wait, || (end.with(descriptor::has_had_writer) != Ok(false)).then_some(()))?;
    }
    descriptor::set_nonblocking(opened, false);
    end.into_inner().map(OwnedFd::into_raw_fd)
}

/// Linux passes the mode of this variadic function as it would a fixed argument.
pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = |more| unsafe { libc::open(path, flags | more, mode) };
    if flags & O_NONBLOCK != 0 || flags & O_ACCMODE == libc::O_RDWR {
        return native(0);
    }
    shim(
        -1,
        || native(0),
        |call| {
            // SAFETY: the caller passes a C string.
            let is_fifo =
                stat(unsafe { CStr::from_ptr(path) }).is_ok_and(|it| it.st_mode & libc::S_IFMT == libc::S_IFIFO);
            // An anonymous pipe, reached through /proc, opens at once.
            // SAFETY: as above.
            if !is_fifo || call.driver.is_some() || descriptor::is_anonymous_pipe(unsafe { CStr::from_ptr(path) }) {
                return Err(Stop::Block);
            }
            open_fifo(call, flags & O_ACCMODE == libc::O_RDONLY, || native(O_NONBLOCK))
        },
    )
}
