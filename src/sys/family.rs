//! Signalling a process and all its descendants. A shell does not pass a signal on to the command that it runs.

use super::Instant;
use super::process::{describe, state};
pub use nix::sys::signal::Signal;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

/// How long we block for a family to stop. Each member needs only its next turn on a CPU.
const STOP_LIMIT: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_micros(20);
/// How often a member is let run on, each time for twice as long, to unblock the signal. Some programs never do.
const UNBLOCK_TRIES: u32 = 10;

fn threads(process: Pid) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten().map(|thread| thread.path())
}

fn is_blocked(process: Pid, signal: Signal) -> bool {
    let status = describe(format!("/proc/{process}/status").as_ref());
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigBlk:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal as i32 - 1)) != 0)
}

/// Returns whether it stopped. A fork that has begun is finished first.
fn stop(process: Pid, limit: Instant) -> bool {
    if kill(process, Signal::SIGSTOP).is_err() {
        return false;
    }
    while threads(process).any(|thread| matches!(state(&thread), Some('R' | 'S' | 'D'))) {
        if Instant::now() > limit {
            return false;
        }
        sleep(PAUSE);
    }
    true
}

/// Shells and `posix_spawn` block all signals while they fork. One stopped there would fork before it saw ours.
fn stop_for(signal: Signal, process: Pid, limit: Instant) {
    for tries in 0..=UNBLOCK_TRIES {
        if !stop(process, limit) || tries == UNBLOCK_TRIES || !is_blocked(process, signal) {
            return;
        }
        _ = kill(process, Signal::SIGCONT);
        sleep(PAUSE * 2u32.pow(tries));
    }
}

/// Returns the members. They are stopped meanwhile, so that none starts a child after we have read its list.
pub fn signal(roots: &[libc::pid_t], signal: Signal) -> Vec<libc::pid_t> {
    let mut family: Vec<_> = roots.iter().copied().map(Pid::from_raw).collect();
    let (mut visited, limit) = (0, Instant::after(STOP_LIMIT).unwrap_or(Instant::NEVER));
    while let Some(&parent) = family.get(visited) {
        stop_for(signal, parent, limit);
        for children in threads(parent).filter_map(|thread| fs::read_to_string(thread.join("children")).ok()) {
            family.extend(children.split_whitespace().filter_map(|child| child.parse().ok()).map(Pid::from_raw));
        }
        visited += 1;
    }
    // Children first: a stopped process group gets SIGHUP if its parent ends.
    for signal in [signal, Signal::SIGCONT] {
        family.iter().rev().for_each(|&member| _ = kill(member, signal));
    }
    family.into_iter().map(Pid::as_raw).collect()
}
