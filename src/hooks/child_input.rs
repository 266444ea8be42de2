//! Input that a child must not get in part, since it takes the closing of its pipe for the end: a mail.
//! It is kept here, not on a task's stack, so that it can also be completed after a fatal error.

use crate::request_local;
use libc::pid_t;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, RawFd};

struct Input {
    pipe: File,
    bytes: Vec<u8>,
    sent: usize,
}

impl Input {
    /// Writes what a writable pipe is sure to take, and returns whether to go on.
    fn send_some(&mut self) -> bool {
        let Some(chunk) = self.bytes[self.sent..].chunks(libc::PIPE_BUF).next() else { return false };
        self.sent += chunk.len();
        self.pipe.write_all(chunk).is_ok() && self.sent < self.bytes.len()
    }
}

request_local! {
    static UNSENT: RefCell<FxHashMap<pid_t, Input>>;
}

pub fn begin(child: pid_t, pipe: File, bytes: Vec<u8>) {
    UNSENT.with_borrow_mut(|unsent| unsent.insert(child, Input { pipe, bytes, sent: 0 }));
}

/// Sends the rest and closes the pipe. Before each write, `wait` gets the pipe and says whether to go on.
/// If it fails, the pipe stays open.
pub fn complete<E>(child: pid_t, wait: impl Fn(RawFd) -> Result<bool, E>) -> Result<(), E> {
    while let Some(pipe) = UNSENT.with_borrow(|unsent| unsent.get(&child).map(|input| input.pipe.as_raw_fd())) {
        if !(wait(pipe)? && UNSENT.with_borrow_mut(|unsent| unsent.get_mut(&child).is_some_and(Input::send_some))) {
            UNSENT.with_borrow_mut(|unsent| unsent.remove(&child));
        }
    }
    Ok(())
}
