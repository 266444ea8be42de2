//! Calls that only exist in blocking form, run on tokio's pool of threads.

use super::fork_count;
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::signal::{SigSet, SigmaskHow};
use std::cell::{Cell, RefCell};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Once};
use tokio::runtime::{Builder, Runtime};

thread_local! {
    /// Never dropped: that would wait for stuck jobs, and in a forked child for threads that are gone.
    static RUNTIME: RefCell<Option<(u32, ManuallyDrop<Runtime>)>> = const { RefCell::new(None) };
    static IS_SPAWNING: Cell<bool> = const { Cell::new(false) };
}

/// tokio's only way to say that it has no thread is a panic, which must not be printed.
fn catching_refusal(spawn: impl FnOnce()) -> bool {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |cause| {
            if !IS_SPAWNING.get() {
                print(cause)
            }
        }));
    });
    IS_SPAWNING.set(true);
    let is_spawned = panic::catch_unwind(AssertUnwindSafe(spawn)).is_ok();
    IS_SPAWNING.set(false);
    is_spawned
}

/// Signals must reach the PHP thread, and a new thread inherits the mask.
pub(super) fn without_signals<T>(start_thread: impl FnOnce() -> T) -> io::Result<T> {
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let started = start_thread();
    mask.thread_set_mask()?;
    Ok(started)
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    RUNTIME.with_borrow_mut(|current| {
        let (_, runtime) = match current.take().filter(|(forks, _)| *forks == fork_count()) {
            Some(runtime) => current.insert(runtime),
            None => {
                let runtime = Builder::new_current_thread().thread_name("phaenon").build()?;
                current.insert((fork_count(), ManuallyDrop::new(runtime)))
            }
        };
        let is_spawned = without_signals(|| catching_refusal(|| drop(runtime.spawn_blocking(work))))?;
        // A pool that refuses has no thread, and would leave the work to the first that it gets.
        if !is_spawned && let Some((_, runtime)) = current.take() {
            ManuallyDrop::into_inner(runtime).shutdown_background();
            return Err(io::Error::from_raw_os_error(libc::EAGAIN));
        }
        Ok(())
    })
}

/// A call in progress on another thread. It owns all it uses, so dropping this does no harm.
pub struct Job<T>(Arc<(EventFd, Mutex<Option<T>>)>);

impl<T: Send + 'static> Job<T> {
    /// `work` must not touch PHP. If no thread can be started, this fails with `WouldBlock`, and `work` never runs.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        Self::start_reporting(|report| report(work()))
    }

    /// As [`Self::start`], for work that goes on after it has reported its result.
    pub fn start_reporting(work: impl FnOnce(&dyn Fn(T)) + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new((EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?, Mutex::new(None)));
        let job = Self(shared.clone());
        spawn(move || {
            work(&|result| {
                *shared.1.lock().expect("nothing panics under the lock") = Some(result);
                _ = shared.0.write(1);
            })
        })?;
        Ok(job)
    }

    /// A descriptor that is readable once the result is there.
    pub fn descriptor(&self) -> RawFd {
        self.0.0.as_raw_fd()
    }

    pub fn take_result(&self) -> Option<T> {
        self.0.1.lock().expect("nothing panics under the lock").take()
    }
}
