//! Calls on descriptors that PHP or a library owns.

use super::Instant;
use libc::{c_int, c_short, pollfd};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, SpliceFFlags, fcntl};
use nix::sys::socket::{self, MsgFlags, Shutdown, SockType, getsockopt, sockopt};
use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::time::Duration;

/// Runs a system call on `fd`. One on a descriptor that is not open only fails.
pub(super) fn on<T>(fd: RawFd, call: impl FnOnce(BorrowedFd) -> nix::Result<T>) -> nix::Result<T> {
    if fd < 0 {
        return Err(Errno::EBADF);
    }
    // SAFETY: the borrow lasts for one system call, on the thread that owns the descriptor.
    call(unsafe { BorrowedFd::borrow_raw(fd) })
}

pub fn wanting(fd: RawFd, events: c_short) -> pollfd {
    pollfd { fd, events, revents: 0 }
}

/// Blocks the process, and returns what `poll` does.
pub fn poll(descriptors: &mut [pollfd], deadline: Option<Instant>) -> nix::Result<c_int> {
    nix::poll::ppoll(as_nix(descriptors), deadline.map(|deadline| deadline.remaining().into()), None)
}

/// As `poll` with no timeout: how many are ready now, or -1.
pub fn count_ready(descriptors: &mut [pollfd]) -> c_int {
    loop {
        match nix::poll::poll(as_nix(descriptors), 0u8) {
            Err(Errno::EINTR) => {}
            ready => return ready.unwrap_or(-1),
        }
    }
}

fn as_nix(descriptors: &mut [pollfd]) -> &mut [nix::poll::PollFd<'_>] {
    // SAFETY: `PollFd` is a transparent `pollfd`, which nix only hands to the kernel.
    unsafe { std::slice::from_raw_parts_mut(descriptors.as_mut_ptr().cast(), descriptors.len()) }
}

/// Whether reading (`POLLIN`) or writing would wait, and not fail or return at once.
pub fn would_wait(fd: RawFd, direction: c_short) -> bool {
    let wrong_way = if direction == libc::POLLIN { OFlag::O_WRONLY } else { OFlag::O_RDONLY };
    flags(fd).is_ok_and(|flags| !flags.contains(OFlag::O_NONBLOCK) && flags & OFlag::O_ACCMODE != wrong_way)
}

fn flags(fd: RawFd) -> nix::Result<OFlag> {
    on(fd, |fd| fcntl(fd, FcntlArg::F_GETFL)).map(OFlag::from_bits_retain)
}

pub fn is_blocking(fd: RawFd) -> bool {
    flags(fd).is_ok_and(|flags| !flags.contains(OFlag::O_NONBLOCK))
}

pub fn set_nonblocking(fd: RawFd, nonblocking: bool) {
    nix::ioctl_write_ptr_bad!(set, libc::FIONBIO, c_int);
    // SAFETY: the kernel reads one int.
    _ = unsafe { set(fd, &c_int::from(nonblocking)) };
}

/// Whether the other end of a socket has stopped sending.
pub fn has_hung_up(fd: RawFd) -> bool {
    count_ready(&mut [wanting(fd, libc::POLLRDHUP)]) > 0
}

/// Runs `act`, which must not block, while no other process that shares `fd` runs one.
pub fn alone_among_processes<T>(fd: RawFd, act: impl FnOnce() -> T) -> T {
    let set = |kind: c_int| {
        let whole = libc::flock { l_type: kind as c_short, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
        while on(fd, |fd| fcntl(fd, FcntlArg::F_SETLKW(&whole))) == Err(Errno::EINTR) {}
    };
    set(libc::F_WRLCK);
    let result = act();
    set(libc::F_UNLCK);
    result
}

pub fn duplicate(fd: RawFd) -> std::io::Result<File> {
    on(fd, |fd| Ok(fd.try_clone_to_owned()))?.map(File::from)
}

/// Whether a FIFO that was opened without waiting has a writer, or has had one since.
pub fn has_had_writer(fifo: &OwnedFd) -> bool {
    // Copying from an empty FIFO would block if it has a writer, and gives nothing if it has none.
    let copy = |(_reader, scratch)| nix::fcntl::tee(fifo, scratch, 1, SpliceFFlags::SPLICE_F_NONBLOCK);
    count_ready(&mut [wanting(fifo.as_raw_fd(), libc::POLLIN)]) != 0
        || std::io::pipe().map(copy).is_ok_and(|it| it != Ok(0))
}

pub fn is_anonymous_pipe(path: &CStr) -> bool {
    const PIPEFS_MAGIC: u32 = 0x5049_5045;
    nix::sys::statfs::statfs(path).is_ok_and(|mount| mount.filesystem_type().0 as u32 == PIPEFS_MAGIC)
}

pub fn is_terminal(fd: RawFd) -> bool {
    on(fd, |fd| nix::unistd::isatty(fd)) == Ok(true)
}

pub fn is_stream_socket(fd: RawFd) -> bool {
    on(fd, |fd| getsockopt(&fd, sockopt::SockType)) == Ok(SockType::Stream)
}

/// Whether this is a Unix socket whose other end no other process can have.
pub fn leads_to_own_process(fd: RawFd) -> bool {
    let peer = on(fd, |fd| getsockopt(&fd, sockopt::PeerCredentials));
    peer.is_ok_and(|peer| peer.pid() == nix::unistd::getpid().as_raw()) && !super::process::has_children()
}

/// The device and inode: the same for all descriptors of one file.
pub fn file_id(fd: RawFd) -> Option<(u64, u64)> {
    on(fd, |fd| nix::sys::stat::fstat(fd)).ok().map(|status| (status.st_dev, status.st_ino))
}

/// `LOCK_SH` or `LOCK_EX`, if `fd` has a `flock`, however it came by it.
pub fn held_lock(fd: RawFd) -> Option<c_int> {
    let mut text = [0; 512];
    let length = File::open(format!("/proc/self/fdinfo/{fd}")).and_then(|mut file| file.read(&mut text)).ok()?;
    let text = String::from_utf8_lossy(&text[..length]);
    let entry = text.lines().find(|line| line.contains("FLOCK"))?;
    Some(if entry.contains("READ") { libc::LOCK_SH } else { libc::LOCK_EX })
}

/// When a blocking call in this direction gives up, by the socket's own option.
pub fn socket_deadline(fd: RawFd, direction: c_short) -> Option<Instant> {
    let timeout = on(fd, |fd| match direction {
        libc::POLLIN => getsockopt(&fd, sockopt::ReceiveTimeout),
        _ => getsockopt(&fd, sockopt::SendTimeout),
    });
    let timeout = timeout.ok()?;
    let timeout = Duration::from_secs(timeout.tv_sec() as u64) + Duration::from_micros(timeout.tv_usec() as u64);
    Some(timeout).filter(|timeout| !timeout.is_zero()).and_then(Instant::after)
}

/// Makes a socket look closed by its peer: nothing more is sent, and nothing more is read.
#[inline(never)] // Its buffer must not become part of every parked task's stack.
pub fn disconnect(fd: RawFd) {
    _ = socket::shutdown(fd, Shutdown::Both);
    // The kernel still delivers what had arrived before.
    while let Ok(1..) = socket::recv(fd, &mut [0; 4096], MsgFlags::MSG_DONTWAIT) {}
}
