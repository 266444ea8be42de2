//! Waiting for child processes, and ending those that a cancelled call owns.

use super::call::{Call, Stop};
use super::shims::{poll_natively, wanting};
use crate::reactor::{self, Instant, Job};
use crate::scheduler::{Abort, Wait, Woken};
use libc::{c_int, pid_t};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, io, ptr};

/// How long a child has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(250);

type WatchKey = (u32, pid_t, c_int);

thread_local! {
    /// The child behind each pipe of ours from `popen`.
    static PIPED: RefCell<FxHashMap<RawFd, pid_t>> = RefCell::default();
    /// Children for which a task is waiting, or was when it was cancelled, and which nobody else
    /// can reap. Closing their pipe in passing, as PHP does when it unwinds, must not wait for them.
    static AWAITED: RefCell<Vec<pid_t>> = const { RefCell::new(Vec::new()) };
    /// The statuses of awaited children that a wait for any child came upon.
    static KEPT: RefCell<FxHashMap<pid_t, c_int>> = RefCell::default();
    /// Threads blocked in `waitid`. One cannot be stopped, so later waits of the same kind share it.
    static WATCHES: RefCell<FxHashMap<WatchKey, Rc<Job<()>>>> = RefCell::default();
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
    AWAITED.with_borrow_mut(|marked| {
        let was_marked =
            marked.iter().position(|&other| other == child).map(|index| marked.swap_remove(index)).is_some();
        marked.extend(awaited.then_some(child));
        was_marked
    })
}

/// Keeps the status of `child` for the task that awaits it, if one does. Natively no other code
/// runs during that task's call, so nobody else ever sees its child.
pub fn keep_for_owner(child: pid_t, status: c_int) -> bool {
    let is_awaited = AWAITED.with_borrow(|marked| marked.contains(&child));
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

fn pidfd(process: pid_t) -> io::Result<OwnedFd> {
    // SAFETY: returns a new descriptor or -1.
    unsafe { reactor::own(libc::syscall(libc::SYS_pidfd_open, process, 0) as RawFd) }
}

/// Waits until `waitpid(which, _, options)` may have something to report. **Suspends.**
pub fn wait_for_change(call: &Call, which: pid_t, options: c_int) -> Result<(), Stop> {
    let changes = options & (libc::WUNTRACED | libc::WCONTINUED);
    if let Some(exit) = (which > 0 && changes == 0).then(|| pidfd(which).ok()).flatten() {
        return call
            .park(Wait { descriptors: &[wanting(exit.as_raw_fd(), libc::POLLIN)], ..Wait::default() })
            .map(drop);
    }
    // A pidfd reports neither stops nor "any child".
    let key = (reactor::process_generation(), which, changes);
    let watch = match WATCHES.with_borrow(|watches| watches.get(&key).cloned()) {
        Some(watch) => watch,
        None => Rc::new(
            Job::start(move || peek_blocking(which, changes)).map_err(|error| call.abort(Abort::Failed(error)))?,
        ),
    };
    WATCHES.with_borrow_mut(|watches| watches.insert(key, watch.clone()));
    let woken = call.park(Wait { descriptors: &[wanting(watch.bell(), libc::POLLIN)], ..Wait::default() });
    WATCHES.with_borrow_mut(|watches| watches.retain(|_, watch| watch.take_result().is_none()));
    woken.map(drop)
}

fn peek_blocking(which: pid_t, changes: c_int) {
    // SAFETY: the kernel writes one siginfo, and WNOWAIT leaves the child as it is.
    unsafe {
        let (kind, id) = match which {
            -1 => (libc::P_ALL, 0),
            0 => (libc::P_PGID, libc::getpgrp()),
            ..0 => (libc::P_PGID, which.wrapping_neg()),
            _ => (libc::P_PID, which),
        };
        libc::waitid(kind, id as libc::id_t, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT | changes);
    }
}

/// `root` and its descendants. A shell does not pass a signal on to the command that it runs.
fn family(root: pid_t) -> Vec<pid_t> {
    let (mut family, mut visited) = (vec![root], 0);
    while let Some(parent) = family.get(visited) {
        let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
        for children in threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()) {
            family.extend(children.split_whitespace().filter_map(|child| child.parse::<pid_t>().ok()));
        }
        visited += 1;
    }
    family
}

fn signal(processes: &[pid_t], signal: c_int) {
    // SAFETY: `kill` takes no pointers.
    processes.iter().for_each(|&process| _ = unsafe { libc::kill(process, signal) });
}

fn exits_by(call: Option<&Call>, process: pid_t, deadline: Option<Instant>) -> bool {
    let exit = match pidfd(process) {
        Ok(exit) => exit,
        Err(error) => return error.raw_os_error() == Some(libc::ESRCH),
    };
    let mut descriptors = [wanting(exit.as_raw_fd(), libc::POLLIN)];
    while call.and_then(|call| call.park_to_clean_up(&Wait { descriptors: &descriptors, deadline, ..Wait::default() }))
        == Some(Woken::Notified)
    {}
    poll_natively(&mut descriptors, deadline) > 0
}

/// Ends and reaps `child`, and returns its status. **Suspends**, for a moment, if there is a call.
pub fn end(call: Option<&Call>, child: pid_t) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: the kernel writes one int.
    let mut reap = |options| unsafe { libc::waitpid(child, ptr::from_mut(&mut status), options) };
    let mut reaped = reap(libc::WNOHANG);
    if reaped == 0 {
        let (members, deadline) = (family(child), Instant::after(GRACE));
        signal(&members, libc::SIGTERM);
        for member in members.into_iter().filter(|&member| !exits_by(call, member, deadline)) {
            signal(&family(member), libc::SIGKILL);
        }
        reaped = reap(0);
        while reaped < 0 && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted {
            reaped = reap(0);
        }
    }
    mark_awaited(child, false);
    WATCHES.with_borrow_mut(|watches| watches.retain(|&(_, which, _), _| which != child));
    take_kept(child).or((reaped > 0).then_some(status))
}
