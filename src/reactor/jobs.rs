//! Calls that only exist in blocking form, run on tokio's pool of threads.

use super::epoll::{own, process_generation};
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::mem::{self, ManuallyDrop};
use std::os::fd::{AsRawFd, RawFd};
use std::ptr;
use std::sync::{Arc, Mutex};
use tokio::runtime::{Builder, Runtime};

thread_local! {
    /// Never dropped: that would wait for stuck jobs, and in a forked child for threads that are gone.
    static RUNTIME: RefCell<Option<(u32, ManuallyDrop<Runtime>)>> = const { RefCell::new(None) };
}

/// A call in progress on another thread. It owns all it uses, so dropping this does no harm.
pub struct Job<T>(Arc<(File, Mutex<Option<T>>)>);

impl<T: Send + 'static> Job<T> {
    /// `work` must not touch PHP.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        // SAFETY: returns a new descriptor or -1.
        let bell = unsafe { own(libc::eventfd(0, libc::EFD_CLOEXEC)) }?;
        let shared = Arc::new((File::from(bell), Mutex::new(None)));
        let job = Self(shared.clone());
        RUNTIME.with_borrow_mut(|current| {
            let generation = process_generation();
            let (_, runtime) = match current.take().filter(|(born, _)| *born == generation) {
                Some(runtime) => current.insert(runtime),
                None => {
                    let runtime = Builder::new_current_thread().thread_name("phaenon").build()?;
                    current.insert((generation, ManuallyDrop::new(runtime)))
                }
            };
            let _inherited_by_new_threads = BlockedSignals::new();
            runtime.spawn_blocking(move || {
                let result = work();
                *shared.1.lock().expect("nothing panics under the lock") = Some(result);
                _ = (&shared.0).write(&1u64.to_ne_bytes());
            });
            Ok(job)
        })
    }

    /// A descriptor that is readable once the result is there.
    pub fn bell(&self) -> RawFd {
        self.0.0.as_raw_fd()
    }

    pub fn take_result(&self) -> Option<T> {
        self.0.1.lock().expect("nothing panics under the lock").take()
    }
}

/// Signals must reach the PHP thread, whose handlers and wake-ups depend on them.
struct BlockedSignals(libc::sigset_t);

impl BlockedSignals {
    fn new() -> Self {
        // SAFETY: both sets are valid for writes.
        unsafe {
            let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            Self(before)
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: restores the set that `new` read.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}
