//! An epoll set that knows when `fork()` has made it somebody else's.

use super::{descriptor, fork_count};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, ppoll};
use nix::sys::epoll::{self, EpollCreateFlags, EpollEvent, EpollFlags};
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::time::Duration;

/// Waits shorter than this are timed to the microsecond, at the cost of one more system call.
const PRECISE_BELOW: Duration = Duration::from_millis(20);
const BATCH: usize = 1024;

pub struct Epoll {
    set: epoll::Epoll,
    forks: u32,
    events: Vec<EpollEvent>,
}

impl Epoll {
    pub fn new() -> io::Result<Self> {
        let mut set = epoll::Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        if set.0.as_raw_fd() <= libc::STDERR_FILENO {
            // A daemon that closed its standard streams expects to reopen them on the same numbers.
            set.0 = set.0.try_clone()?;
        }
        Ok(Self { set, forks: fork_count(), events: vec![EpollEvent::empty(); BATCH] })
    }

    pub fn fd(&self) -> RawFd {
        self.set.0.as_raw_fd()
    }

    /// Whether this set is shared with the parent process, and so must not be changed.
    pub fn is_inherited(&self) -> bool {
        self.forks != fork_count()
    }

    /// Puts an empty set behind the same descriptor number, which another event loop may be watching.
    pub fn renew(&mut self) -> io::Result<()> {
        let fresh = Self::new()?;
        nix::unistd::dup3(&fresh.set.0, &mut self.set.0, OFlag::O_CLOEXEC)?;
        self.forks = fresh.forks;
        Ok(())
    }

    /// Changes the events of interest on `fd`, where zero means that it is not in the set.
    pub fn change(&self, fd: RawFd, from: u32, to: u32) -> io::Result<()> {
        let event = EpollEvent::new(EpollFlags::from_bits_retain(to as i32), fd as u64);
        let changed = descriptor::on(fd, |fd| {
            let (add, modify) = (|| self.set.add(fd, event), || self.set.modify(fd, &mut { event }));
            // A library may have closed the descriptor, and got its number again, without our knowing.
            match (from, to) {
                (_, 0) => self.set.delete(fd),
                (0, _) => add().or_else(|error| if error == Errno::EEXIST { modify() } else { Err(error) }),
                _ => modify().or_else(|error| if error == Errno::ENOENT { add() } else { Err(error) }),
            }
        });
        Ok(changed?)
    }

    /// Collects events, and returns how many. Fails when a signal arrives.
    pub fn wait(&mut self, timeout: Option<Duration>) -> io::Result<usize> {
        let timeout = match timeout {
            None => PollTimeout::NONE,
            Some(Duration::ZERO) => PollTimeout::ZERO,
            Some(short) if short < PRECISE_BELOW => {
                match ppoll(&mut [PollFd::new(self.set.0.as_fd(), PollFlags::POLLIN)], Some(short.into()), None)? {
                    0 => return Ok(0),
                    _ => PollTimeout::ZERO,
                }
            }
            Some(long) => PollTimeout::try_from(long.as_millis() + 1).unwrap_or(PollTimeout::MAX),
        };
        Ok(self.set.wait(&mut self.events, timeout)?)
    }

    /// The descriptor and the events of the `index`th result of the last wait.
    pub fn event(&self, index: usize) -> (RawFd, u32) {
        (self.events[index].data() as RawFd, self.events[index].events().bits() as u32)
    }
}
