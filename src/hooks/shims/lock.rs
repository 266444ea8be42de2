//! `flock`. The kernel has no event for a lock coming free, and a thread blocked on one could not be
//! called off. So a waiter tries again: at once when this process lets a lock go, else at intervals.

use super::{errno, shim};
use crate::reactor::{Instant, process_generation};
use crate::scheduler::{self, Strand, Wait};
use libc::c_int;
use std::cell::RefCell;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::Duration;

const FIRST_RETRY: Duration = Duration::from_millis(1);
const SLOWEST_RETRY: Duration = Duration::from_millis(16);

thread_local! {
    /// In the order in which they came, each with its process.
    static WAITERS: RefCell<Vec<(u32, Rc<Strand>)>> = const { RefCell::new(Vec::new()) };
}

pub fn notify_waiters() {
    for (process, waiter) in WAITERS.with_borrow(Vec::clone) {
        if process == process_generation() {
            scheduler::get().notify(&waiter);
        }
    }
}

pub fn forget_abandoned_lock_waiters() {
    WAITERS.with_borrow_mut(|waiters| waiters.retain(|(_, waiter)| !waiter.is_abandoned()));
}

pub unsafe extern "C" fn flock(fd: RawFd, operation: c_int) -> c_int {
    // SAFETY: takes no pointer.
    let native = |more| unsafe { libc::flock(fd, operation | more) };
    if operation & libc::LOCK_EX == 0 && scheduler::existing().is_some() {
        notify_waiters();
    }
    if operation & (libc::LOCK_NB | libc::LOCK_UN) != 0 {
        return native(0);
    }
    shim(
        -1,
        || native(0),
        |call| {
            let strand = &call.caller.here.strand;
            WAITERS.with_borrow_mut(|waiters| waiters.push((process_generation(), strand.clone())));
            let mut interval = FIRST_RETRY;
            let outcome = loop {
                let result = native(libc::LOCK_NB);
                if result == 0 || errno() != libc::EWOULDBLOCK {
                    break Ok(result);
                }
                if let Err(stop) = call.park(Wait { deadline: Instant::after(interval), ..Wait::default() }) {
                    break Err(stop);
                }
                interval = SLOWEST_RETRY.min(interval * 2);
            };
            WAITERS.with_borrow_mut(|waiters| waiters.retain(|(_, waiter)| !Rc::ptr_eq(waiter, strand)));
            outcome
        },
    )
}
