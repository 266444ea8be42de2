//! What the kernel does with signals.

use libc::c_int;
use nix::sys::signal::{SigSet, Signal};

pub type Action = libc::sigaction;

// SAFETY: all zeros is a valid `sigaction`.
pub const IGNORING: Action = Action { sa_sigaction: libc::SIG_IGN, ..unsafe { std::mem::zeroed() } };

/// Has `signal` ignored, and returns the action that it had, if that was another.
pub fn ignore(signal: c_int) -> Option<Action> {
    let mut earlier = IGNORING;
    // SAFETY: both actions are valid.
    unsafe { libc::sigaction(signal, &IGNORING, &mut earlier) };
    Some(earlier).filter(|earlier| earlier.sa_sigaction != libc::SIG_IGN)
}

/// Undoes [`ignore`].
pub fn restore(signal: c_int, earlier: &Action) {
    // SAFETY: the kernel gave this action.
    unsafe { libc::sigaction(signal, earlier, std::ptr::null_mut()) };
}

/// Whether system calls restart after the handler of `signal`. `None` if it has no handler.
pub fn restarts(signal: c_int) -> Option<bool> {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action, which nix cannot pass, only queries.
    let action = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    };
    (action.sa_sigaction > libc::SIG_IGN).then_some(action.sa_flags & libc::SA_RESTART != 0)
}

/// Whether the mask is that of a C handler of `signal`, which blocks it but no fault. pcntl blocks faults too while it
/// runs a script's handlers. A script that sets such a mask itself looks the same.
pub fn may_be_handling(signal: Signal) -> bool {
    SigSet::thread_get_mask().is_ok_and(|mask| mask.contains(signal) && !mask.contains(Signal::SIGSEGV))
}
