//! An epoll set that knows when `fork()` has made it somebody else's.

use super::clock::timespec;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr};

/// Waits shorter than this are timed to the microsecond, at the cost of one more system call.
const PRECISE_BELOW: Duration = Duration::from_millis(20);
const BATCH: usize = 1024;

static FORKS: AtomicU32 = AtomicU32::new(0);

/// A number that differs between a process and its child.
pub fn process_generation() -> u32 {
    static WATCH: Once = Once::new();
    extern "C" fn count() {
        FORKS.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler only touches an atomic, and this library is never unloaded.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count)) });
    FORKS.load(Relaxed)
}

/// Owns the descriptor that a system call returned, or gives its error.
///
/// # Safety
/// `result` must be negative or a new descriptor.
pub unsafe fn own(result: RawFd) -> io::Result<OwnedFd> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedFd::from_raw_fd(result) })
}

pub struct Epoll {
    fd: OwnedFd,
    generation: u32,
    events: Vec<libc::epoll_event>,
}

impl Epoll {
    pub fn new() -> io::Result<Self> {
        // SAFETY: returns a new descriptor or -1.
        let mut fd = unsafe { own(libc::epoll_create1(libc::EPOLL_CLOEXEC)) }?;
        if fd.as_raw_fd() <= libc::STDERR_FILENO {
            // A daemon that closed its standard streams expects to reopen them on the same numbers.
            fd = fd.try_clone()?;
        }
        Ok(Self { fd, generation: process_generation(), events: Vec::with_capacity(BATCH) })
    }

    pub fn fd(&self) -> RawFd {
        self.fd.as_raw_fd()
    }

    /// Whether this set is shared with the parent process, and so must not be changed.
    #[inline]
    pub fn is_inherited(&self) -> bool {
        self.generation != FORKS.load(Relaxed)
    }

    /// Puts an empty set behind the same descriptor number, which a host may be selecting on.
    pub fn renew(&mut self) -> io::Result<()> {
        let fresh = Self::new()?;
        // SAFETY: both descriptors are ours.
        unsafe { libc::dup3(fresh.fd(), self.fd(), libc::O_CLOEXEC) };
        self.generation = fresh.generation;
        Ok(())
    }

    /// Changes the events of interest on `fd`, where zero means that it is not in the set.
    pub fn change(&self, fd: RawFd, from: u32, to: u32) -> io::Result<()> {
        let control = |operation| {
            let mut event = libc::epoll_event { events: to, u64: fd as u64 };
            // SAFETY: the kernel reads one event.
            let result = unsafe { libc::epoll_ctl(self.fd(), operation, fd, &mut event) };
            if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        };
        let operation = match (from, to) {
            (_, 0) => libc::EPOLL_CTL_DEL,
            (0, _) => libc::EPOLL_CTL_ADD,
            _ => libc::EPOLL_CTL_MOD,
        };
        // A library may have closed the descriptor, and got its number again, without our knowing.
        control(operation).or_else(|error| match error.raw_os_error() {
            Some(libc::EEXIST) => control(libc::EPOLL_CTL_MOD),
            Some(libc::ENOENT) if to != 0 => control(libc::EPOLL_CTL_ADD),
            _ => Err(error),
        })
    }

    /// Collects events, and returns how many. Fails when a signal arrives.
    #[inline]
    pub fn wait(&mut self, timeout: Option<Duration>) -> io::Result<usize> {
        self.events.clear();
        let milliseconds = match timeout {
            None => -1,
            Some(Duration::ZERO) => 0,
            Some(short) if short < PRECISE_BELOW => {
                let mut set = libc::pollfd { fd: self.fd(), events: libc::POLLIN, revents: 0 };
                // SAFETY: one valid pollfd and timespec.
                match unsafe { libc::ppoll(&mut set, 1, &timespec(short), ptr::null()) } {
                    0 => return Ok(0),
                    ..0 => return Err(io::Error::last_os_error()),
                    _ => 0,
                }
            }
            Some(long) => i32::try_from(long.as_millis() + 1).unwrap_or(i32::MAX),
        };
        // SAFETY: the kernel initialises as many events as it reports, at most the capacity.
        unsafe {
            let count = libc::epoll_wait(self.fd(), self.events.as_mut_ptr(), BATCH as i32, milliseconds);
            self.events.set_len(count.try_into().map_err(|_| io::Error::last_os_error())?);
        }
        Ok(self.events.len())
    }

    /// The descriptor and the events of the `index`th result of the last wait.
    #[inline]
    pub fn event(&self, index: usize) -> (RawFd, u32) {
        (self.events[index].u64 as RawFd, self.events[index].events)
    }
}
