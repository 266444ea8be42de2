//! Calls that only exist in blocking form, run on tokio's pool of threads.

use super::fork_count;
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::signal::{SigSet, SigmaskHow};
use std::cell::RefCell;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::{Arc, Mutex};
use tokio::runtime::{Builder, Runtime};

thread_local! {
    /// Never dropped: that would wait for stuck jobs, and in a forked child for threads that are gone.
    static RUNTIME: RefCell<Option<(u32, ManuallyDrop<Runtime>)>> = const { RefCell::new(None) };
}

/// A call in progress on another thread. It owns all it uses, so dropping this does no harm.
pub struct Job<T>(Arc<(EventFd, Mutex<Option<T>>)>);

impl<T: Send + 'static> Job<T> {
    /// `work` must not touch PHP.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new((EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?, Mutex::new(None)));
        let job = Self(shared.clone());
        RUNTIME.with_borrow_mut(|current| {
            let (_, runtime) = match current.take().filter(|(forks, _)| *forks == fork_count()) {
                Some(runtime) => current.insert(runtime),
                None => {
                    let runtime = Builder::new_current_thread().thread_name("phaenon").build()?;
                    current.insert((fork_count(), ManuallyDrop::new(runtime)))
                }
            };
            // Signals must reach the PHP thread, and a new thread inherits the mask.
            let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
            runtime.spawn_blocking(move || {
                let result = work();
                *shared.1.lock().expect("nothing panics under the lock") = Some(result);
                _ = shared.0.write(1);
            });
            mask.thread_set_mask()?;
            Ok(job)
        })
    }

    /// A descriptor that is readable once the result is there.
    pub fn descriptor(&self) -> RawFd {
        self.0.0.as_raw_fd()
    }

    pub fn take_result(&self) -> Option<T> {
        self.0.1.lock().expect("nothing panics under the lock").take()
    }
}
