//! Sending and receiving with an address or with ancillary data.

use super::body::shim;
use super::socket::{receive, transmit};
use libc::{c_int, c_void, iovec, msghdr, sockaddr, socklen_t};
use std::os::fd::RawFd;
use std::{ptr, slice};

pub unsafe extern "C" fn recvfrom(
    fd: RawFd,
    buffer: *mut c_void,
    length: usize,
    flags: c_int,
    address: *mut sockaddr,
    size: *mut socklen_t,
) -> isize {
    // SAFETY: the rest of the caller's buffer, passed on.
    let native = |done: usize, more| unsafe {
        libc::recvfrom(fd, buffer.byte_add(done), length - done, flags | more, address, size)
    };
    shim(-1, || native(0, 0), |call| receive(call, fd, length, flags, native))
}

pub unsafe extern "C" fn sendto(
    fd: RawFd,
    bytes: *const c_void,
    length: usize,
    flags: c_int,
    address: *const sockaddr,
    size: socklen_t,
) -> isize {
    // SAFETY: the rest of the caller's bytes, passed on.
    let native = |done: usize, more| unsafe {
        libc::sendto(fd, bytes.byte_add(done), length - done, flags | more, address, size)
    };
    shim(-1, || native(0, 0), |call| transmit(call, fd, length, flags, native))
}

/// # Safety
/// `message` must be valid for `'a`.
unsafe fn parts<'a>(message: *const msghdr) -> &'a [iovec] {
    // SAFETY: the caller's promise.
    unsafe {
        if (*message).msg_iovlen == 0 { &[] } else { slice::from_raw_parts((*message).msg_iov, (*message).msg_iovlen) }
    }
}

fn total(parts: &[iovec]) -> usize {
    parts.iter().map(|part| part.iov_len).sum()
}

/// Calls `attempt` with a message of what comes after the first `done` bytes. Ancillary data has
/// gone with those.
fn with_rest(parts: &[iovec], mut done: usize, attempt: impl FnOnce(*mut msghdr) -> isize) -> isize {
    let skip = |part: &iovec| {
        let skipped = done.min(part.iov_len);
        done -= skipped;
        iovec { iov_base: part.iov_base.wrapping_byte_add(skipped), iov_len: part.iov_len - skipped }
    };
    let mut rest: Vec<_> = parts.iter().map(skip).collect();
    // SAFETY: all zeros is an empty message.
    let mut message: msghdr = unsafe { std::mem::zeroed() };
    (message.msg_iov, message.msg_iovlen) = (rest.as_mut_ptr(), rest.len());
    attempt(ptr::from_mut(&mut message))
}

pub unsafe extern "C" fn recvmsg(fd: RawFd, message: *mut msghdr, flags: c_int) -> isize {
    // SAFETY: the caller's message, or the rest of its buffers.
    let (parts, call) =
        (unsafe { parts(message) }, |message, more| unsafe { libc::recvmsg(fd, message, flags | more) });
    let native =
        |done, more| if done == 0 { call(message, more) } else { with_rest(parts, done, |rest| call(rest, more)) };
    shim(-1, || native(0, 0), |call| receive(call, fd, total(parts), flags, native))
}

pub unsafe extern "C" fn sendmsg(fd: RawFd, message: *const msghdr, flags: c_int) -> isize {
    // SAFETY: the caller's message, or the rest of its bytes.
    let (parts, call) =
        (unsafe { parts(message) }, |message, more| unsafe { libc::sendmsg(fd, message, flags | more) });
    let native =
        |done, more| if done == 0 { call(message, more) } else { with_rest(parts, done, |rest| call(rest, more)) };
    shim(-1, || native(0, 0), |call| transmit(call, fd, total(parts), flags, native))
}
