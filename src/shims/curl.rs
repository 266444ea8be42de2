//! The system calls that libcurl makes around each transfer, and that need not reach the kernel.

use super::poll;
use crate::call::gate;
use crate::engine::swap::{self, Swapped};
use crate::request_local;
use crate::sys::signals::{self, Action};
use libc::{POLLIN, POLLOUT, POLLRDNORM, c_int, nfds_t, pollfd};
use std::cell::Cell;
use std::rc::Rc;

/// libcurl looks at its socket right after each send and each wait, when the answer is known.
pub unsafe extern "C" fn poll(first: *mut pollfd, count: nfds_t, milliseconds: c_int) -> c_int {
    let known = gate::with_open(|call| call.filter(|call| call.check().is_ok())?.known_readiness.take());
    // SAFETY: the caller passes `count` entries.
    let only = (count == 1 && milliseconds == 0).then(|| unsafe { &mut *first });
    match only.zip(known) {
        Some((only, (fd, is_readable))) if only.fd == fd && only.events & (POLLIN | POLLOUT) == POLLIN => {
            only.revents = if is_readable { only.events & (POLLIN | POLLRDNORM) } else { 0 };
            is_readable.into()
        }
        // SAFETY: the caller's arguments, passed on.
        _ => unsafe { poll::poll(first, count, milliseconds) },
    }
}

/// What the running transfer has done about `SIGPIPE`.
#[derive(Clone, Copy)]
enum Sigpipe {
    Untouched,
    /// With the action to go back to, if that is another.
    Ignored(Option<Action>),
}

request_local! {
    /// `None` outside a transfer.
    static SIGPIPE: Cell<Option<Sigpipe>> = None;
}

/// Holds a transfer's [`Sigpipe`] while other code runs.
#[derive(Default)]
struct Transfer(Cell<Option<Sigpipe>>);

impl Swapped for Transfer {
    fn leave(&self) {
        self.0.set(SIGPIPE.take());
        if let Some(Sigpipe::Ignored(Some(earlier))) = self.0.get() {
            signals::restore(libc::SIGPIPE, &earlier);
        }
    }

    fn enter(&self) {
        SIGPIPE.set(self.0.get().map(|was| if matches!(was, Sigpipe::Untouched) { was } else { ignore() }));
    }
}

fn ignore() -> Sigpipe {
    Sigpipe::Ignored(signals::ignore(libc::SIGPIPE))
}

/// Runs a transfer. libcurl ignores `SIGPIPE` meanwhile, and restores it in stack order, which would lose the
/// application's handler when transfers overlap. So this does that for it, around each wait. **Suspends.**
pub fn transferring<T>(transfer: impl FnOnce() -> T) -> T {
    if SIGPIPE.get().is_some() {
        return transfer();
    }
    let own = Rc::new(Transfer::default());
    SIGPIPE.set(Some(Sigpipe::Untouched));
    let result = swap::keeping([own.clone() as _], transfer);
    own.leave();
    result
}

pub unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    let Some(state) = SIGPIPE.get().filter(|_| signal == libc::SIGPIPE) else {
        // SAFETY: the caller's arguments, passed on.
        return unsafe { libc::sigaction(signal, new, old) };
    };
    if matches!(state, Sigpipe::Untouched) {
        SIGPIPE.set(Some(ignore()));
    }
    if !old.is_null() {
        // SAFETY: `old` is null or has room for an action.
        unsafe { old.write(signals::IGNORING) };
    }
    0
}
