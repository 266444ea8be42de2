//! `flock`. The first waiter for a file tries again: at once when this process lets go of the file or a
//! watch finds it free, else at intervals.

mod watch;

use super::body::{errno, set_errno, shim};
use crate::atomic;
use crate::call::{Call, Stop};
use crate::core::{self, Blocker, Condition, Queue, Task, Wait};
use crate::request_local;
use crate::sys::{Instant, descriptor};
use libc::c_int;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::Duration;
use watch::{FileId, Watch};

const FIRST_RETRY: Duration = Duration::from_millis(1);
const SLOWEST_RETRY: Duration = Duration::from_millis(16);

request_local! {
    static WAITERS: RefCell<FxHashMap<FileId, Queue<Rc<Task>>>>;
    /// For those who let the holders of a lock run.
    static RELEASED: RefCell<Rc<Condition>>;
    /// The locks that tasks have taken.
    static HOLDERS: RefCell<FxHashMap<RawFd, Blocker>>;
}

fn first_waiter(file: FileId) -> Option<Rc<Task>> {
    WAITERS.with_borrow_mut(|all| {
        let waiters = all.get_mut(&file)?;
        while waiters.iter().next().is_some_and(|first| first.is_gone()) {
            waiters.pop();
        }
        let first = waiters.iter().next().cloned();
        if first.is_none() {
            all.remove(&file);
        }
        first
    })
}

/// `fd` is about to give up any lock that it has.
pub(super) fn releasing(fd: RawFd) {
    let was_held = HOLDERS.with_borrow_mut(|holders| holders.remove(&fd)).is_some();
    let scheduler = core::get();
    let may_have_waiters = was_held || WAITERS.with_borrow(|all| !all.is_empty());
    if let Some(file) = (may_have_waiters && !scheduler.is_inherited()).then(|| descriptor::file_id(fd)).flatten() {
        if let Some(first) = first_waiter(file) {
            scheduler.notify(&first);
        }
        RELEASED.with_borrow(Rc::clone).notify();
    }
}

/// The other tasks that have a lock on the file.
fn holders_of(file: FileId, task: &Rc<Task>) -> Vec<Blocker> {
    let is_other = |holder: &Blocker| !holder.task.is_gone() && !Rc::ptr_eq(&holder.task, task);
    let holds = |&(&fd, holder): &(&RawFd, &Blocker)| is_other(holder) && descriptor::file_id(fd) == Some(file);
    HOLDERS.with_borrow(|holders| holders.iter().filter(holds).map(|(_, holder)| holder.clone()).collect())
}

/// `attempt` gives `None` if the file is locked. **Suspends.**
fn wait_for_lock(
    call: &Call,
    file: FileId,
    attempt: impl Fn() -> Option<c_int>,
    watch: impl Fn() -> Option<Watch>,
) -> Result<c_int, Stop> {
    let (current, mut interval) = (&call.caller.current, FIRST_RETRY);
    let terms = call.caller.terms();
    let ticket = (!terms.is_atomic)
        .then(|| WAITERS.with_borrow_mut(|all| all.entry(file).or_default().push(current.task.clone())));
    let mut _last_watch;
    let outcome = loop {
        let is_first = terms.is_atomic
            || core::get().is_excluding()
            || first_waiter(file).is_some_and(|first| Rc::ptr_eq(&first, &current.task));
        if let Some(result) = is_first.then(&attempt).flatten() {
            break Ok(result);
        }
        let watch =
            (is_first && interval > FIRST_RETRY && holders_of(file, &current.task).is_empty()).then(&watch).flatten();
        let watched = watch.as_ref().map(|watch| descriptor::wanting(watch.descriptor(), libc::POLLIN));
        let deadline = is_first.then(|| Instant::after(interval)).flatten();
        let wait = Wait { descriptors: watched.as_slice(), deadline, ..Wait::default() };
        let waited = call
            .wait_for_holders(&RELEASED.with_borrow(Rc::clone), || holders_of(file, &current.task))
            .and_then(|has_waited| if has_waited { Ok(()) } else { call.park(wait).map(drop) });
        // The watch must outlast the next attempt.
        _last_watch = watch;
        if let Err(stop) = waited {
            break Err(stop);
        }
        interval = if is_first { SLOWEST_RETRY.min(interval * 2) } else { interval };
    };
    let saved = errno();
    if let Some(ticket) = ticket {
        WAITERS.with_borrow_mut(|all| all.get_mut(&file)?.remove(ticket));
    }
    if let Some(first) = first_waiter(file) {
        core::get().notify(&first);
    }
    set_errno(saved);
    outcome
}

/// Fails only if a writer has taken the file since the upgrade began.
fn share_again(fd: RawFd) {
    // SAFETY: takes no pointer.
    watch::taking_over(fd, || (unsafe { libc::flock(fd, libc::LOCK_SH | libc::LOCK_NB) } == 0).then_some(()));
}

pub unsafe extern "C" fn flock(fd: RawFd, operation: c_int) -> c_int {
    // SAFETY: takes no pointer.
    let native = |more| unsafe { libc::flock(fd, operation | more) };
    if operation & libc::LOCK_EX == 0 && core::existing().is_some() {
        releasing(fd);
    }
    if operation & libc::LOCK_UN != 0 {
        return native(0);
    }
    let try_once = || Some(native(libc::LOCK_NB)).filter(|&result| result == 0 || errno() != libc::EWOULDBLOCK);
    let attempt = || watch::taking_over(fd, try_once);
    let cooperate = |call: &Call| {
        let current = &call.caller.current;
        let file = (operation & libc::LOCK_NB == 0).then(|| descriptor::file_id(fd)).flatten();
        let is_exclusive = operation & libc::LOCK_EX != 0;
        let held = (file.is_some() && is_exclusive).then(|| descriptor::held_lock(fd)).flatten();
        // The kernel gives up a shared lock as soon as it is asked for an exclusive one.
        let is_upgrade = held == Some(libc::LOCK_SH);
        // Waiters go first, or one who unlocks and locks again would starve them. A reader or a holder only
        // lets them try, as they may be waiting for it.
        let is_behind = file.and_then(first_waiter).is_some() && !current.is_cancelled() && atomic::may_park(current);
        let queues = is_behind && is_exclusive && held.is_none();
        if is_behind && !queues {
            call.park(Wait { yields: true, ..Wait::default() })?;
        }
        let result = match ((!queues).then(attempt).flatten(), file) {
            (None, Some(file)) => wait_for_lock(call, file, attempt, || Watch::start(fd, file, operation))
                .inspect_err(|&stop| {
                    if is_upgrade && stop == Stop::Fail(libc::ECANCELED) {
                        share_again(fd);
                    }
                })?,
            (result, _) => result.unwrap_or(-1),
        };
        if result == 0 {
            let holder = Blocker::with_tasks_since(&current.task, core::get().next_serial());
            HOLDERS.with_borrow_mut(|holders| holders.insert(fd, holder));
        }
        Ok(result)
    };
    shim(-1, || if operation & libc::LOCK_NB == 0 { native(0) } else { attempt().unwrap_or(-1) }, cooperate)
}
