//! Waiting for child processes, and ending those that a cancelled call owns.

use super::child_input;
use crate::call::{Call, Stop};
use crate::core::{Abort, Wait, Woken};
use crate::request_local;
use crate::sys::descriptor::{self, wanting};
use crate::sys::family::{self, Signal};
use crate::sys::process::{self, exit_descriptor};
use crate::sys::{self, Instant, Job};
use libc::{c_int, pid_t, pollfd};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;
use std::time::Duration;

/// How long a child has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(250);
/// How often we look at a child that neither a descriptor nor a thread can watch.
const LOOK_INTERVAL: Duration = Duration::from_millis(5);

type WatchKey = (u32, pid_t, c_int);

thread_local! {
    /// The child behind each pipe of ours from `popen`.
    static PIPED: RefCell<FxHashMap<RawFd, pid_t>> = RefCell::default();
    /// Threads blocked in `waitid`. One cannot be stopped, so later waits of the same kind share it.
    static WATCHES: RefCell<FxHashMap<WatchKey, Rc<Job<()>>>> = RefCell::default();
}

request_local! {
    /// Children for which a task is waiting, or was when it was cancelled, and which nobody else
    /// can reap. Closing their pipe in passing, as PHP does when it unwinds, must not wait for them.
    static AWAITED: RefCell<FxHashSet<pid_t>>;
    /// The statuses of awaited children that a wait for any child came upon.
    static KEPT: RefCell<FxHashMap<pid_t, c_int>>;
}

pub fn adopt(pipe: RawFd, child: pid_t) {
    PIPED.with_borrow_mut(|piped| piped.insert(pipe, child));
}

pub fn disown(pipe: RawFd) -> Option<pid_t> {
    PIPED.with_borrow_mut(|piped| piped.remove(&pipe))
}

pub fn behind(pipe: RawFd) -> Option<pid_t> {
    PIPED.with_borrow(|piped| piped.get(&pipe).copied())
}

/// Returns whether `child` was marked before.
pub fn mark_awaited(child: pid_t, awaited: bool) -> bool {
    AWAITED.with_borrow_mut(|marked| if awaited { !marked.insert(child) } else { marked.remove(&child) })
}

pub fn is_awaited(child: pid_t) -> bool {
    AWAITED.with_borrow(|marked| marked.contains(&child))
}

/// Keeps the status of `child` for the task that awaits it, if one does. Natively no other code
/// runs during that task's call, so nobody else ever sees its child.
pub fn keep_for_owner(child: pid_t, status: c_int) -> bool {
    let is_awaited = is_awaited(child);
    if is_awaited && (libc::WIFEXITED(status) || libc::WIFSIGNALED(status)) {
        KEPT.with_borrow_mut(|kept| kept.insert(child, status));
    }
    is_awaited
}

pub fn take_kept(child: pid_t) -> Option<c_int> {
    KEPT.with_borrow_mut(|kept| kept.remove(&child))
}

/// After a fatal error, or at the end of the request. In a forked child they are not ours to end.
pub fn end_abandoned() {
    AWAITED.take().into_iter().for_each(|child| _ = end(None, child));
}

/// Waits until `waitpid(which, _, options)` may have something to report. **Suspends.**
pub fn wait_for_change(call: &Call, which: pid_t, options: c_int) -> Result<(), Stop> {
    let changes = options & (libc::WUNTRACED | libc::WCONTINUED);
    if let Some(exit) = (which > 0 && changes == 0).then(|| exit_descriptor(which).ok()).flatten() {
        return call
            .park(Wait { descriptors: &[wanting(exit.as_raw_fd(), libc::POLLIN)], ..Wait::default() })
            .map(drop);
    }
    // A pidfd reports neither stops nor "any child".
    let key = (sys::fork_count(), which, changes);
    let watch = match WATCHES.with_borrow(|watches| watches.get(&key).cloned()) {
        Some(watch) => watch,
        None => match Job::start(move || process::wait_without_reaping(which, changes)) {
            Ok(watch) => Rc::new(watch),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                return call.park(Wait { deadline: Instant::after(LOOK_INTERVAL), ..Wait::default() }).map(drop);
            }
            Err(error) => return Err(call.abort(Abort::Failed(error))),
        },
    };
    WATCHES.with_borrow_mut(|watches| watches.insert(key, watch.clone()));
    let woken = call.park(Wait { descriptors: &[wanting(watch.descriptor(), libc::POLLIN)], ..Wait::default() });
    WATCHES.with_borrow_mut(|watches| watches.retain(|_, watch| watch.take_result().is_none()));
    woken.map(drop)
}

/// **Suspends**, if there is a call.
fn is_ready_by(call: Option<&Call>, descriptors: &mut [pollfd], deadline: Option<Instant>) -> bool {
    let wait = Wait { descriptors, deadline, ..Wait::default() };
    while call.and_then(|call| call.park_to_clean_up(&wait)) == Some(Woken::Notified) {}
    descriptor::poll(descriptors, deadline).is_ok_and(|ready| ready > 0)
}

/// **Suspends**, if there is a call.
fn exits_by(call: Option<&Call>, process: pid_t, deadline: Option<Instant>) -> bool {
    if let Ok(exit) = exit_descriptor(process) {
        return is_ready_by(call, &mut [wanting(exit.as_raw_fd(), libc::POLLIN)], deadline);
    }
    while process::is_running(process) && deadline.is_some_and(|deadline| Instant::now() < deadline) {
        is_ready_by(call, &mut [], Instant::after(LOOK_INTERVAL));
    }
    !process::is_running(process)
}

/// Ends and reaps `child`, and returns its status. **Suspends**, if there is a call.
pub fn end(call: Option<&Call>, child: pid_t) -> Option<c_int> {
    let mut reaped = process::reap(child, false);
    if reaped == Ok(None) {
        let (mut members, deadline) = (family::signal(&[child], Signal::SIGTERM), Instant::after(GRACE));
        members.retain(|&member| !exits_by(call, member, deadline));
        family::signal(&members, Signal::SIGKILL);
    }
    child_input::abandon(child);
    // One that runs as another user ends in its own time.
    while reaped == Ok(None) {
        let has_exited = exits_by(call, child, Instant::after(GRACE));
        reaped = process::reap(child, has_exited);
    }
    mark_awaited(child, false);
    WATCHES.with_borrow_mut(|watches| watches.retain(|&(_, which, _), _| which != child));
    take_kept(child).or(reaped.ok().flatten())
}
