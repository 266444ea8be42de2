//! Mapping the C stacks of our fibers so that there can be more than 32,000 of them.
//!
//! PHP maps each stack and then protects its lowest page, which makes two mappings of the 65,530 that
//! a process may have. A guard marker (Linux 6.13) faults just the same, and lets all stacks merge.

use crate::engine::fiber::is_allocating_stack;
use libc::{c_int, c_void};

const MADV_GUARD_INSTALL: c_int = 102;

pub unsafe extern "C" fn mmap(
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    // Merged stacks that counted as committed memory would soon make `fork()` fail.
    let unreserved = if flags & libc::MAP_STACK != 0 && is_allocating_stack() { libc::MAP_NORESERVE } else { 0 };
    // SAFETY: the caller's arguments, passed on.
    unsafe { libc::mmap(address, length, protection, flags | unreserved, fd, offset) }
}

pub unsafe extern "C" fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on; a guard marker denies all access, as was asked.
    unsafe {
        let is_guard = protection == libc::PROT_NONE && is_allocating_stack();
        if is_guard && libc::madvise(address, length, MADV_GUARD_INSTALL) == 0 {
            return 0;
        }
        libc::mprotect(address, length, protection)
    }
}
