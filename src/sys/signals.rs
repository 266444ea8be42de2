//! What the kernel does with signals.

use libc::c_int;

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
