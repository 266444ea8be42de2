//! Mapping the C stacks of our fibers so that there can be more than 32,000 of them.
//!
//! PHP maps each stack and then protects its lowest page, which makes two mappings of the 65,530 that
//! a process may have. A guard marker (Linux 6.13) faults just the same, and lets all stacks merge.

use super::body::set_errno;
use crate::engine::fiber::{is_allocating_stack, take_is_freeing_stack};
use libc::{c_int, c_void};
use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MADV_GUARD_INSTALL: c_int = 102;
/// Tools that trust the list of mappings, such as valgrind, crash on a marker. So the first stacks get none.
const UNMARKED_STACKS: usize = 512;

/// The stacks in use, in all threads.
static STACKS: AtomicUsize = AtomicUsize::new(0);

/// How many stacks may be mapped apart from each other. A sixteenth of the mappings is left to the
/// rest of the process: PHP cannot even make an exception without them.
static SEPARATE_STACKS: LazyLock<usize> = LazyLock::new(|| {
    let setting = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap_or_default();
    setting.trim().parse().unwrap_or(65_530) / 16 * 15 / 2
});

thread_local! {
    /// Emptied stacks (address and length) that stay mapped, because the holes would split the
    /// merged mapping into too many.
    static SPARE: RefCell<Vec<(*mut c_void, usize)>> = const { RefCell::new(Vec::new()) };
}

pub unsafe extern "C" fn mmap(
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    // SAFETY: the caller's arguments, passed on.
    let native = |more| unsafe { libc::mmap(address, length, protection, flags | more, fd, offset) };
    if flags & libc::MAP_STACK == 0 || !is_allocating_stack() {
        return native(0);
    }
    // Merged stacks that counted as committed memory would soon make `fork()` fail.
    let spare = SPARE.with_borrow_mut(|spare| spare.pop_if(|spare| spare.1 == length));
    spare.map_or_else(|| native(libc::MAP_NORESERVE), |(stack, _)| stack)
}

pub unsafe extern "C" fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::mprotect(address, length, protection) };
    if protection != libc::PROT_NONE || !is_allocating_stack() {
        return native();
    }
    // SAFETY: a guard marker denies all access, as was asked.
    let mark = || unsafe { libc::madvise(address, length, MADV_GUARD_INSTALL) };
    let result = if STACKS.load(Relaxed) >= UNMARKED_STACKS && mark() == 0 {
        0
    } else if STACKS.load(Relaxed) < *SEPARATE_STACKS {
        native()
    } else {
        set_errno(libc::ENOMEM);
        -1
    };
    STACKS.fetch_add(usize::from(result == 0), Relaxed);
    result
}

pub unsafe extern "C" fn munmap(address: *mut c_void, length: usize) -> c_int {
    // SAFETY: the caller's mapping, which it has finished with; or one that it gave up earlier.
    unsafe {
        if take_is_freeing_stack() {
            if STACKS.fetch_sub(1, Relaxed) > *SEPARATE_STACKS {
                SPARE.with_borrow_mut(|spare| spare.push((address, length)));
                return libc::madvise(address, length, libc::MADV_DONTNEED);
            }
            // In order of address, so that each hole only grows.
            let mut spare = SPARE.take();
            spare.sort_unstable();
            spare.into_iter().for_each(|(stack, length)| _ = libc::munmap(stack, length));
        }
        libc::munmap(address, length)
    }
}
