//! Catching signals without PHP's help. The handler only counts, and rings a descriptor.

use nix::sys::eventfd::{EfdFlags, EventFd};
pub use nix::sys::signal::Signal;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, sigaction};
use std::collections::BTreeMap;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::{io, ptr};

/// By signal. The first is the sum.
static COUNTS: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
/// Forked children share it, and only wake each other for nothing.
static BELL: OnceLock<EventFd> = OnceLock::new();
/// See [`Catcher::raising`].
static FLAG: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());
/// How many catch each signal, and what was done with it before.
static CATCHERS: Mutex<BTreeMap<Signal, (usize, SigAction)>> = Mutex::new(BTreeMap::new());

#[inline(never)] // So that it has one address.
extern "C" fn count(signal: libc::c_int) {
    let errno = nix::errno::Errno::last_raw();
    [0, signal as usize].iter().filter_map(|&index| COUNTS.get(index)).for_each(|it| _ = it.fetch_add(1, SeqCst));
    // SAFETY: it is null or comes from a static reference.
    if let Some(flag) = unsafe { FLAG.load(SeqCst).as_ref() } {
        flag.store(true, SeqCst);
    }
    if let Some(bell) = BELL.get() {
        _ = bell.write(1);
    }
    nix::errno::Errno::set_raw(errno);
}

/// A descriptor that is written to at each caught signal, and never read or closed.
pub fn descriptor() -> io::Result<RawFd> {
    if let Some(bell) = BELL.get() {
        return Ok(bell.as_raw_fd());
    }
    let bell = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
    Ok(BELL.get_or_init(|| bell).as_raw_fd())
}

/// A number that changes whenever a signal is caught here.
pub fn total() -> u32 {
    COUNTS[0].load(SeqCst)
}

/// Those that report a fault, or cannot be caught, are refused.
pub fn by_number(number: i64) -> Option<Signal> {
    use Signal::*;
    let signal = Signal::try_from(i32::try_from(number).ok()?).ok()?;
    (![SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL].contains(&signal)).then_some(signal)
}

/// `SIGUSR1`, `USR1` or `10`.
pub fn by_name(name: &str) -> Option<Signal> {
    let name = name.trim().to_ascii_uppercase();
    let named = || format!("SIG{}", name.trim_start_matches("SIG")).parse().ok().map(|signal: Signal| signal as i64);
    by_number(name.parse().ok().or_else(named)?)
}

fn action(handler: SigHandler) -> SigAction {
    SigAction::new(handler, SaFlags::SA_RESTART | SaFlags::SA_ONSTACK, SigSet::empty())
}

fn is_ours(action: &SigAction) -> bool {
    libc::sigaction::from(*action).sa_sigaction == (count as *const ()).addr()
}

/// Has the signal ignored whenever nobody is catching it.
pub fn ignore(signal: Signal) -> io::Result<()> {
    match CATCHERS.lock().expect("nothing panics under it").get_mut(&signal) {
        Some((_, before)) => *before = action(SigHandler::SigIgn),
        // SAFETY: no handler is involved.
        None => _ = unsafe { sigaction(signal, &action(SigHandler::SigIgn)) }?,
    }
    Ok(())
}

/// Keeps a signal from doing what it did before, until this is dropped.
pub struct Catcher {
    signal: Signal,
    seen: u32,
    flag: *mut AtomicBool,
}

impl Catcher {
    pub fn new(signal: Signal) -> io::Result<Self> {
        descriptor()?;
        let (mut catchers, seen) = (CATCHERS.lock().expect("nothing panics under it"), Self::count(signal));
        // SAFETY: the handler only touches atomics and writes, and this library is never unloaded.
        let before = unsafe { sigaction(signal, &action(SigHandler::Handler(count))) }?;
        let entry = catchers.entry(signal).or_insert((0, before));
        // The script may have set a handler since the last catcher was made.
        *entry = (entry.0 + 1, if is_ours(&before) { entry.1 } else { before });
        Ok(Self { signal, seen, flag: ptr::null_mut() })
    }

    /// Has the handler set `flag` too, until this is dropped or another catcher asks for the same.
    pub fn raising(mut self, flag: &'static AtomicBool) -> Self {
        self.flag = ptr::from_ref(flag).cast_mut();
        FLAG.store(self.flag, SeqCst);
        self
    }

    fn count(signal: Signal) -> u32 {
        COUNTS[signal as usize].load(SeqCst)
    }

    /// Whether the signal has come since this was last asked.
    pub fn take(&mut self) -> bool {
        std::mem::replace(&mut self.seen, Self::count(self.signal)) != self.seen
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        _ = FLAG.compare_exchange(self.flag, ptr::null_mut(), SeqCst, SeqCst);
        let mut catchers = CATCHERS.lock().expect("nothing panics under it");
        let Some((users, before)) = catchers.get_mut(&self.signal) else { return };
        *users -= 1;
        if *users == 0 {
            // SAFETY: each is an action that the kernel has given us.
            unsafe {
                // A handler that the script has set meanwhile stays.
                let replaced = sigaction(self.signal, before).ok().filter(|action| !is_ours(action));
                if let Some(action) = replaced {
                    _ = sigaction(self.signal, &action);
                }
            }
            catchers.remove(&self.signal);
        }
    }
}
