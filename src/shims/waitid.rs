//! `waitid`, which PHP also calls by its number, to get the child's use of resources.

use super::body::shim;
use super::children;
use super::retry;
use crate::call::{Call, Stop};
use crate::core::Wait;
use crate::sys::process;
use libc::{P_ALL, P_PGID, P_PID, WNOHANG, WNOWAIT, c_int, c_long, id_t, idtype_t, pid_t, siginfo_t};

/// Returns once `waitid` would not block. **Suspends.**
fn until_reportable(call: &Call, kind: idtype_t, id: id_t, options: c_int) -> Result<(), Stop> {
    let is_reportable = || loop {
        // SAFETY: all zeros is a valid result, and stands for "no child" once the call has succeeded.
        let child = unsafe {
            let mut info: siginfo_t = std::mem::zeroed();
            if libc::waitid(kind, id, &mut info, options | WNOHANG | WNOWAIT) == 0 { info.si_pid() } else { -1 }
        };
        // A child that another task awaits goes to that task alone.
        match (child > 0 && kind != P_PID && children::is_awaited(child)).then(|| process::reap(child, false)) {
            Some(Ok(Some(status))) => _ = children::keep_for_owner(child, status),
            _ => break child != 0,
        }
    };
    let which = match kind {
        _ if options & libc::WEXITED == 0 => None,
        P_PID => Some(id as pid_t),
        P_PGID => Some(-(id as pid_t)),
        _ => (kind == P_ALL).then_some(-1),
    };
    let Some(which) = which else { return retry::until(call, Wait::default(), || is_reportable().then_some(())) };
    while !is_reportable() {
        children::wait_for_change(call, which, options)?;
    }
    Ok(())
}

fn waiting<T: From<i8>>(kind: idtype_t, id: id_t, options: c_int, native: impl Fn() -> T) -> T {
    if options & WNOHANG != 0 {
        return native();
    }
    shim((-1).into(), &native, |call| until_reportable(call, kind, id, options).map(|()| native()))
}

pub unsafe extern "C" fn waitid(kind: idtype_t, id: id_t, info: *mut siginfo_t, options: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    waiting(kind, id, options, || unsafe { libc::waitid(kind, id, info, options) })
}

/// Linux passes the integers of a variadic call as it does fixed ones.
pub unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::syscall(number, a, b, c, d, e, f) };
    if number == libc::SYS_waitid { waiting(a as idtype_t, b as id_t, d as c_int, native) } else { native() }
}
