//! Sending, receiving, accepting and connecting.

use super::body::{errno, set_errno, shim, shim_on, with_driver};
use super::liveness_checks;
use super::poll::wait_for;
use crate::call::liveness;
use crate::call::{Call, Stop};
use crate::core;
use crate::request_local;
use crate::sys::descriptor::{
    alone_among_processes, is_blocking, is_stream_socket, set_nonblocking, socket_deadline, wanting,
};
use libc::{MSG_DONTWAIT, POLLIN, POLLOUT, c_int, c_short, c_void, sockaddr, socklen_t};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::os::fd::RawFd;

request_local! {
    static ACCEPTED: RefCell<FxHashSet<RawFd>>;
}

/// Whether this request has accepted the socket, since it first needed a scheduler.
pub fn is_accepted(fd: RawFd) -> bool {
    ACCEPTED.with_borrow(|all| all.contains(&fd))
}

pub fn closing(fd: RawFd) {
    ACCEPTED.with_borrow_mut(|all| all.remove(&fd));
}

/// Repeats `attempt`, which never blocks, until it does not fail with `EAGAIN`; provided that the
/// caller wanted to block, or had been told by `poll` that it would not have to. **Suspends.**
pub fn retrying(
    call: &Call,
    fd: RawFd,
    direction: c_short,
    may_block: bool,
    mut attempt: impl FnMut() -> isize,
) -> Result<isize, Stop> {
    let promised = call.polled.take().filter(|&(polled, _)| polled == fd && direction == POLLIN);
    let mut deadline = promised.map(|(_, deadline)| deadline);
    loop {
        let result = attempt();
        if result >= 0 || errno() != libc::EAGAIN {
            return Ok(result);
        }
        if deadline.is_none() && !(may_block && is_blocking(fd)) {
            return Err(Stop::Fail(libc::EAGAIN));
        }
        let deadline = *deadline.get_or_insert_with(|| socket_deadline(fd, direction));
        if wait_for(call, &mut [wanting(fd, direction)], deadline)? == 0 {
            return Err(Stop::Fail(libc::EAGAIN));
        }
    }
}

/// As [`retrying`], until `length` bytes have moved. `attempt` is given how many have. **Suspends.**
pub fn completing(
    call: &Call,
    fd: RawFd,
    direction: c_short,
    length: usize,
    attempt: impl Fn(usize, c_int) -> isize,
) -> Result<isize, Stop> {
    let mut moved = 0;
    loop {
        let step = match retrying(call, fd, direction, true, || attempt(moved, MSG_DONTWAIT)) {
            Err(Stop::Block) => Ok(attempt(moved, 0)),
            step => step,
        };
        match step {
            Ok(count @ 1..) if moved + (count as usize) < length => moved += count as usize,
            Ok(count @ 1..) => return Ok(moved as isize + count),
            _ if moved > 0 => return Ok(moved as isize),
            step => return step,
        }
    }
}

pub unsafe extern "C" fn recv(fd: RawFd, buffer: *mut c_void, length: usize, flags: c_int) -> isize {
    // SAFETY: the rest of the caller's buffer, passed on.
    let native = |done: usize, more| unsafe { libc::recv(fd, buffer.byte_add(done), length - done, flags | more) };
    let received = shim_on(&[fd], -1, || native(0, 0), |call| receive(call, fd, length, flags, native));
    // PHP takes any other error for the end of a stream, and a cancelled one must stay usable.
    if received < 0 && errno() == libc::ECANCELED && with_driver(|_| ()).is_none() {
        set_errno(libc::EAGAIN);
    }
    received
}

/// `attempt` is given how many bytes have come, and flags to add. **Suspends.**
pub fn receive(
    call: &Call,
    fd: RawFd,
    length: usize,
    flags: c_int,
    attempt: impl Fn(usize, c_int) -> isize,
) -> Result<isize, Stop> {
    if flags & (libc::MSG_WAITALL | libc::MSG_PEEK | MSG_DONTWAIT) == libc::MSG_WAITALL && is_stream_socket(fd) {
        return completing(call, fd, POLLIN, length, attempt);
    }
    if flags & (libc::MSG_PEEK | MSG_DONTWAIT) == libc::MSG_PEEK | MSG_DONTWAIT {
        // PHP is asking whether the peer is still there, which no earlier `poll` has promised an answer to.
        call.polled.take();
        if length == 1 && liveness_checks::is_known_alive(call, fd) {
            return Err(Stop::Fail(libc::EAGAIN));
        }
    }
    call.asked_on.take();
    call.known_readiness.take();
    let may_block = flags & (MSG_DONTWAIT | libc::MSG_OOB | libc::MSG_ERRQUEUE) == 0;
    let received = retrying(call, fd, POLLIN, may_block, || attempt(0, MSG_DONTWAIT))?;
    if let Some(driver) = call.driver {
        driver.note_progress();
    }
    Ok(received)
}

/// As [`receive`]. **Suspends.**
pub fn transmit(
    call: &Call,
    fd: RawFd,
    length: usize,
    flags: c_int,
    attempt: impl Fn(usize, c_int) -> isize,
) -> Result<isize, Stop> {
    let sent = if flags & MSG_DONTWAIT != 0 { attempt(0, 0) } else { completing(call, fd, POLLOUT, length, attempt)? };
    call.asked_on.set((sent > 0).then_some(fd));
    // The answer might as well be still on its way.
    call.known_readiness.set((sent > 0).then_some((fd, false)));
    Ok(sent)
}

pub unsafe extern "C" fn send(fd: RawFd, bytes: *const c_void, length: usize, flags: c_int) -> isize {
    // SAFETY: the rest of the caller's bytes, passed on.
    let native = |done: usize, more| unsafe { libc::send(fd, bytes.byte_add(done), length - done, flags | more) };
    shim_on(&[fd], -1, || native(0, 0), |call| transmit(call, fd, length, flags, native))
}

/// `socket_write()`.
pub unsafe extern "C" fn write(fd: RawFd, bytes: *const c_void, length: usize) -> isize {
    let is_of_socket = with_driver(|driver| driver.socket()) == Some(Some(fd));
    // SAFETY: the caller's arguments, passed on.
    unsafe { if is_of_socket { send(fd, bytes, length, 0) } else { libc::write(fd, bytes, length) } }
}

fn is_drivers_socket(fd: RawFd) -> bool {
    with_driver(|_| is_stream_socket(fd)) == Some(true)
}

pub unsafe extern "C" fn read_for_driver(fd: RawFd, buffer: *mut c_void, length: usize) -> isize {
    // SAFETY: the caller's arguments, passed on.
    unsafe { if is_drivers_socket(fd) { recv(fd, buffer, length, 0) } else { libc::read(fd, buffer, length) } }
}

pub unsafe extern "C" fn write_for_driver(fd: RawFd, bytes: *const c_void, length: usize) -> isize {
    // SAFETY: the caller's arguments, passed on.
    unsafe {
        if is_drivers_socket(fd) { send(fd, bytes, length, libc::MSG_NOSIGNAL) } else { libc::write(fd, bytes, length) }
    }
}

pub unsafe extern "C" fn accept4(fd: RawFd, address: *mut sockaddr, size: *mut socklen_t, flags: c_int) -> c_int {
    if !address.is_null() {
        // PHP reads the name of a Unix peer that has none, and would find what is on a task's stack.
        // SAFETY: the caller's buffer has `size` bytes.
        unsafe { address.cast::<u8>().write_bytes(0, *size as usize) };
    }
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::accept4(fd, address, size, flags) };
    let accepted = shim(-1, native, |call| {
        let promised = call.polled.take().filter(|&(polled, _)| polled == fd);
        // Another process may take the connection that `poll` saw, and `accept` has no flag not to block.
        // The socket's own flag is shared with that process.
        let attempt = || {
            let (accepted, error, blocks) = alone_among_processes(fd, || {
                let blocks = is_blocking(fd);
                if blocks {
                    set_nonblocking(fd, true);
                }
                let (accepted, error) = (native(), errno());
                if blocks {
                    set_nonblocking(fd, false);
                }
                (accepted, error, blocks)
            });
            set_errno(error);
            (accepted, blocks && accepted < 0 && error == libc::EAGAIN)
        };
        let mut deadline = promised.map(|(_, deadline)| deadline);
        loop {
            if let (accepted, false) = attempt() {
                return Ok(accepted);
            }
            if wait_for(call, &mut [wanting(fd, POLLIN)], *deadline.get_or_insert_with(|| socket_deadline(fd, POLLIN)))?
                == 0
            {
                return Err(Stop::Fail(libc::EAGAIN));
            }
        }
    });
    if accepted >= 0 && core::existing().is_some() {
        ACCEPTED.with_borrow_mut(|all| all.insert(accepted));
    }
    accepted
}

pub unsafe extern "C" fn accept(fd: RawFd, address: *mut sockaddr, size: *mut socklen_t) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    unsafe { accept4(fd, address, size, 0) }
}

/// Only ext-sockets and libldap block in this. For the others it stops an aborted call from trying again.
pub unsafe extern "C" fn connect(fd: RawFd, address: *const sockaddr, size: socklen_t) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::connect(fd, address, size) };
    if core::existing().is_some() {
        liveness::note(fd, true);
    }
    shim(-1, native, |call| {
        if let Some(driver) = call.driver {
            driver.note_progress();
        }
        if !call.driver.is_some_and(|driver| driver.blocks_in_kernel()) || !is_blocking(fd) {
            return Err(Stop::Block);
        }
        set_nonblocking(fd, true);
        let (connected, error) = (native(), errno());
        set_nonblocking(fd, false);
        match error {
            _ if connected == 0 => Ok(0),
            // A Unix socket's backlog is full, and nothing reports when it no longer is.
            libc::EAGAIN => Err(Stop::Block),
            libc::EINPROGRESS | libc::EALREADY => {
                match wait_for(call, &mut [wanting(fd, POLLOUT)], socket_deadline(fd, POLLOUT))? {
                    0 => Err(Stop::Fail(error)),
                    // Connecting again collects the outcome.
                    _ => Ok(native()),
                }
            }
            _ => Err(Stop::Fail(error)),
        }
    })
}
