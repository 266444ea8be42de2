//! Input that a child must not get in part, since it takes the closing of its pipe for the end: a mail.
//! It is kept here, not on a task's stack, so that it can also be completed after a fatal error.

use crate::request_local;
use crate::sys::descriptor::{count_ready, wanting};
use crate::sys::fork_count;
use libc::pid_t;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Command;

struct Input {
    rest: File,
    pipe: File,
    fork_count: u32,
}

impl Input {
    /// Writes what a writable pipe is sure to take, and returns whether more may follow.
    fn send_some(&mut self) -> bool {
        let mut chunk = [0; libc::PIPE_BUF];
        let count = self.rest.read(&mut chunk).unwrap_or(0);
        self.pipe.write_all(&chunk[..count]).is_ok() && count == chunk.len()
    }

    fn has_reader(&self) -> bool {
        count_ready(&mut [wanting(self.pipe.as_raw_fd(), libc::POLLERR)]) == 0
    }
}

request_local! {
    static UNSENT: RefCell<FxHashMap<pid_t, Input>>;
}

fn take(child: pid_t) -> Option<Input> {
    UNSENT.with_borrow_mut(|unsent| unsent.remove(&child))
}

pub fn begin(child: pid_t, rest: File, pipe: File) {
    UNSENT.with_borrow_mut(|unsent| unsent.insert(child, Input { rest, pipe, fork_count: fork_count() }));
}

/// Sends the rest and closes the pipe. If `wait`, which comes before each write, fails, the pipe stays open.
pub fn complete<E>(child: pid_t, wait: impl Fn(RawFd) -> Result<(), E>) -> Result<(), E> {
    while let Some(pipe) = UNSENT.with_borrow(|unsent| unsent.get(&child).map(|input| input.pipe.as_raw_fd())) {
        wait(pipe)?;
        if !UNSENT.with_borrow_mut(|unsent| unsent.get_mut(&child).is_some_and(Input::send_some)) {
            take(child);
        }
    }
    Ok(())
}

/// For when `child` has been ended. A reader may be left: one that has detached itself, or runs as another user.
/// It may never read, so a process in the background gives it the rest.
pub fn abandon(child: pid_t) {
    if let Some(input) = take(child).filter(|input| input.fork_count == fork_count() && input.has_reader()) {
        // A shell gives a background command no standard input.
        let script = "exec 3<&0 2>&-; command -p cat <&3 &";
        _ = Command::new("/bin/sh").args(["-c", script]).env_clear().stdin(input.rest).stdout(input.pipe).status();
    }
}
