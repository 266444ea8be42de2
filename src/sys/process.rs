//! Child processes.

use libc::{c_int, pid_t};
use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::path::Path;
use std::{fs, io};

/// A descriptor that is readable once `process` has exited.
pub fn exit_descriptor(process: pid_t) -> io::Result<OwnedFd> {
    // SAFETY: the call, which nix lacks, returns a new descriptor or -1.
    unsafe { Ok(OwnedFd::from_raw_fd(Errno::result(libc::syscall(libc::SYS_pidfd_open, process, 0))? as RawFd)) }
}

/// Blocks until `waitpid(which, _, changes)` has something to report, and leaves that to be reported.
pub fn wait_without_reaping(which: pid_t, changes: c_int) {
    let id = match which {
        -1 => Id::All,
        0 => Id::PGid(nix::unistd::getpgrp()),
        ..0 => Id::PGid(Pid::from_raw(which.wrapping_neg())),
        _ => Id::Pid(Pid::from_raw(which)),
    };
    _ = waitid(id, WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT | WaitPidFlag::from_bits_truncate(changes));
}

/// A file under `/proc` that has a process's name, which need not be UTF-8. Empty if the process is gone.
pub(super) fn describe(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// The letter in the `stat` file of a process or a thread.
pub(super) fn state(folder: &Path) -> Option<char> {
    describe(&folder.join("stat")).rsplit_once(") ")?.1.chars().next()
}

/// False for one that has exited, even if it has yet to be reaped.
pub fn is_running(process: pid_t) -> bool {
    kill(Pid::from_raw(process), None) != Err(Errno::ESRCH) && state(format!("/proc/{process}").as_ref()) != Some('Z')
}

pub fn has_children() -> bool {
    waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT | WaitPidFlag::WNOHANG) != Err(Errno::ECHILD)
}

/// The status of `child`, in the kernel's own form, which nix does not give. `None` while it runs.
pub fn reap(child: pid_t, blocks: bool) -> nix::Result<Option<c_int>> {
    let mut status = 0;
    loop {
        // SAFETY: the kernel writes one int.
        match Errno::result(unsafe { libc::waitpid(child, &mut status, if blocks { 0 } else { libc::WNOHANG }) }) {
            Err(Errno::EINTR) => {}
            reaped => return reaped.map(|reaped| (reaped > 0).then_some(status)),
        }
    }
}

pub fn is_main_thread() -> bool {
    nix::unistd::gettid() == Pid::this()
}
