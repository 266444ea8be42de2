//! Stand-ins for libc's blocking functions. Under an open gate each parks, and then returns what the
//! system call would have. Anywhere else, on any thread, it is the libc function.
//!
//! Each is `unsafe` as its namesake is, and asks the same of its arguments.

mod bailout_guard;
mod body;
mod child_input;
mod children;
mod closing;
mod curl;
mod datagrams;
mod fifos;
mod files;
mod imports;
mod liveness_checks;
mod lock;
mod mail;
mod names;
mod pipes;
mod poll;
mod process;
mod retry;
mod signals;
mod sleep;
mod socket;
mod stacks;
mod system_v;
mod tls;
mod waitid;

pub use curl::transferring;
pub use imports::{patch, require_shims};
pub use poll::wait_for_any;
pub use socket::is_accepted;
pub use system_v::remove_semaphore;

pub struct Shims;

impl crate::core::Component for Shims {
    fn engage(&self) {
        _ = patch();
    }

    fn abandon(&self) {
        children::end_abandoned();
        bailout_guard::drop_all();
    }

    fn fork(&self) {
        self.abandon();
    }

    fn closing(&self, fd: std::os::fd::RawFd) {
        liveness_checks::note_wait(None);
        lock::releasing(fd);
        files::closing(fd);
        socket::closing(fd);
    }
}
