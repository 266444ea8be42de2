//! Standing in the kernel's queue for a System V semaphore, on another thread.

use super::{Job, fork_count, timespec};
use libc::{c_int, sembuf};
use nix::errno::Errno;
use std::io;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

/// How long the thread sleeps before it looks whether it is still wanted.
const SLICE: Duration = Duration::from_millis(250);

/// Dropping it before its outcome is taken gives back what the thread has got, or will get.
pub struct Application {
    job: Job<nix::Result<()>>,
    /// Set by the first of the two to finish. The second gives the semaphore back.
    is_over: Arc<AtomicBool>,
    has_acquired: Arc<AtomicBool>,
    set: c_int,
    step: sembuf,
    forks: u32,
}

fn apply(set: c_int, mut step: sembuf) -> nix::Result<()> {
    let limit = timespec(SLICE);
    // SAFETY: the kernel reads one step and the limit.
    Errno::result(unsafe { libc::syscall(libc::SYS_semtimedop, set, &raw mut step, 1usize, &raw const limit) })
        .map(drop)
}

fn undo(set: c_int, step: sembuf) {
    _ = apply(set, sembuf { sem_op: -step.sem_op, ..step });
}

impl Application {
    pub fn start(set: c_int, step: sembuf) -> io::Result<Self> {
        let (is_over, has_acquired) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
        let shared = (is_over.clone(), has_acquired.clone());
        let job = Job::start(move || {
            let (is_over, has_acquired) = shared;
            let mut outcome = Err(Errno::EAGAIN);
            while matches!(outcome, Err(Errno::EAGAIN | Errno::EINTR)) && !is_over.load(SeqCst) {
                outcome = apply(set, step);
            }
            has_acquired.store(outcome.is_ok(), SeqCst);
            if is_over.swap(true, SeqCst) && outcome.is_ok() {
                undo(set, step);
            }
            outcome
        })?;
        Ok(Self { job, is_over, has_acquired, set, step, forks: fork_count() })
    }

    /// It is readable once the outcome is there.
    pub fn descriptor(&self) -> RawFd {
        self.job.descriptor()
    }

    pub fn take_outcome(&self) -> Option<nix::Result<()>> {
        self.job.take_result().inspect(|_| self.has_acquired.store(false, SeqCst))
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        if self.is_over.swap(true, SeqCst) && self.has_acquired.load(SeqCst) && self.forks == fork_count() {
            undo(self.set, self.step);
        }
    }
}
