//! Standing in the kernel's queue for a file lock. Processes that block there pass the lock from one to
//! the next, and one that only tries now and then would hardly ever find it free.
//!
//! A thread that blocks cannot be called off, so it locks a descriptor of its own, and keeps that lock
//! just long enough for the waiting task to take over.

use crate::shims::body::{errno, set_errno};
use crate::sys::{self, Job};
use libc::c_int;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// The task may be kept from running by code that needs the lock itself.
const LONGEST_HOLD: Duration = Duration::from_millis(20);

/// The device and the inode.
pub type FileId = (u64, u64);

struct Locker {
    file: Arc<File>,
    waiters: Arc<AtomicUsize>,
    job: Job<()>,
    /// Dropping it ends the hold.
    _hold: mpsc::Sender<()>,
}

thread_local! {
    /// By fork count, file and operation. One that nobody waits for any more serves the next who does.
    static LOCKERS: RefCell<FxHashMap<(u32, FileId, c_int), Rc<Locker>>> = RefCell::default();
}

fn lock(file: &File, operation: c_int) -> bool {
    // SAFETY: takes no pointer.
    unsafe { libc::flock(file.as_raw_fd(), operation) == 0 }
}

impl Locker {
    fn start(fd: RawFd, operation: c_int) -> Option<Self> {
        let path = format!("/proc/self/fd/{fd}");
        // Opening anything else may have effects of its own.
        std::fs::metadata(&path).ok().filter(|kind| kind.is_file() || kind.is_dir())?;
        let (file, waiters) = (Arc::new(File::open(path).ok()?), Arc::new(AtomicUsize::new(1)));
        let ((_hold, released), (own_file, own_waiters)) = (mpsc::channel(), (file.clone(), waiters.clone()));
        let job = Job::start_reporting(move |report| {
            // NFS refuses this descriptor. With no report, the task goes on trying at intervals.
            if lock(&own_file, operation) {
                report(());
                if own_waiters.load(SeqCst) > 0 {
                    _ = released.recv_timeout(LONGEST_HOLD);
                }
                lock(&own_file, libc::LOCK_UN);
            }
        });
        Some(Self { file, waiters, job: job.ok()?, _hold })
    }
}

/// A task's interest in a lock.
pub struct Watch(Rc<Locker>);

impl Watch {
    pub fn start(fd: RawFd, file: FileId, operation: c_int) -> Option<Self> {
        let key = (sys::fork_count(), file, operation);
        LOCKERS.with_borrow_mut(|all| {
            all.retain(|&(forks, ..), locker| forks == key.0 && locker.job.take_result().is_none());
            let running = all.get(&key).cloned().inspect(|locker| _ = locker.waiters.fetch_add(1, SeqCst));
            let locker = running.or_else(|| Locker::start(fd, operation).map(Rc::new))?;
            all.insert(key, locker.clone());
            Some(Self(locker))
        })
    }

    /// It is readable once the lock can be had.
    pub fn descriptor(&self) -> RawFd {
        self.0.job.descriptor()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.waiters.fetch_sub(1, SeqCst);
    }
}

/// Runs `attempt`, with any lock out of the way that a thread of ours holds on the file of `fd`.
pub fn taking_over<T>(fd: RawFd, attempt: impl Fn() -> Option<T>) -> Option<T> {
    let file = LOCKERS.try_with(|all| !all.borrow().is_empty()).unwrap_or(false).then(|| sys::descriptor::file_id(fd));
    let Some(file) = file.flatten() else { return attempt() };
    let forks = sys::fork_count();
    LOCKERS.with_borrow_mut(|all| {
        // A shared lock is taken first, which leaves no gap.
        let result = attempt().or_else(|| {
            let own = all.iter().filter(|&(key, _)| (key.0, key.1) == (forks, file));
            own.for_each(|(_, locker)| _ = lock(&locker.file, libc::LOCK_UN));
            attempt()
        });
        let saved = errno();
        all.retain(|key, locker| key.0 == forks && (key.1 != file || locker.job.take_result().is_none()));
        set_errno(saved);
        result
    })
}
