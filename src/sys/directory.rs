//! The process's working directory, as something to come back to.

#![allow(dead_code)]

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use std::io;
use std::os::fd::OwnedFd;

/// It stays the same directory when that is renamed or removed.
pub struct Directory(OwnedFd);

impl Directory {
    pub fn current() -> io::Result<Self> {
        Ok(Self(open(".", OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty())?))
    }

    pub fn enter(&self) -> io::Result<()> {
        Ok(nix::unistd::fchdir(&self.0)?)
    }
}
