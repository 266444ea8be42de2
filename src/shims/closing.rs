//! `close`, which ends the waits on a descriptor.

use super::body::{keeping_errno, with_driver};
use crate::core;
use crate::engine::request::server;
use crate::sys::signals;
use libc::c_int;
use nix::sys::signal::Signal;
use std::os::fd::RawFd;

/// Told to stop gracefully, an FPM worker closes its listener in the handler of `SIGQUIT`, which may have interrupted
/// any of our code. If the signal comes again it closes that number again, which may be a task's socket by then.
fn is_fpm_quitting(fd: RawFd) -> bool {
    // SAFETY: a scheduler exists only on PHP's thread and during a request.
    let listener = core::existing().and_then(|_| unsafe { server::fpm_listener() });
    listener == Some(fd) && signals::may_be_handling(Signal::SIGQUIT)
}

/// Tells the reactor, and all who know anything of `fd`, that it is going.
pub fn before_close(fd: RawFd) {
    let Some(scheduler) = core::existing() else { return };
    keeping_errno(|| {
        scheduler.closing(fd);
        core::tell_components(|component| component.closing(fd));
        with_driver(|driver| driver.note_progress());
    });
}

pub unsafe extern "C" fn close(fd: RawFd) -> c_int {
    // That close only serves to end an `accept`. In a request there is none, and the worker exits afterwards.
    if is_fpm_quitting(fd) {
        return 0;
    }
    before_close(fd);
    // SAFETY: the caller's argument, passed on.
    unsafe { libc::close(fd) }
}

pub unsafe extern "C" fn fclose(file: *mut libc::FILE) -> c_int {
    // SAFETY: the caller's argument, passed on.
    unsafe {
        before_close(libc::fileno(file));
        libc::fclose(file)
    }
}
