//! Catching signals without PHP's help. The handler only counts, and rings a descriptor.

use super::fork_count;
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::SeqCst};

/// By signal. The first is the sum.
static COUNTS: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
/// An eventfd that is never closed, since a handler on another thread may be about to write to it.
static BELL: AtomicI32 = AtomicI32::new(-1);
static BELL_FORKS: AtomicU32 = AtomicU32::new(u32::MAX);
/// How many catch each signal, and what was done with it before.
static CATCHERS: Mutex<BTreeMap<Signal, (usize, SigAction)>> = Mutex::new(BTreeMap::new());

fn bell() -> BorrowedFd<'static> {
    // SAFETY: it is opened before any handler is set, and never closed.
    unsafe { BorrowedFd::borrow_raw(BELL.load(SeqCst)) }
}

extern "C" fn count(signal: libc::c_int) {
    let errno = nix::errno::Errno::last_raw();
    [0, signal as usize].iter().filter_map(|&index| COUNTS.get(index)).for_each(|it| _ = it.fetch_add(1, SeqCst));
    _ = nix::unistd::write(bell(), &1u64.to_ne_bytes());
    nix::errno::Errno::set_raw(errno);
}

/// A descriptor that is readable from a caught signal until [`silence`]. A forked child gets its own.
pub fn descriptor() -> io::Result<RawFd> {
    if BELL_FORKS.load(SeqCst) != fork_count() {
        let bell = Box::leak(Box::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?));
        BELL.store(bell.as_raw_fd(), SeqCst);
        BELL_FORKS.store(fork_count(), SeqCst);
    }
    Ok(BELL.load(SeqCst))
}

pub fn silence() {
    _ = descriptor().map(|_| nix::unistd::read(bell(), &mut [0; 8]));
}

/// A number that changes whenever a signal is caught here.
#[inline]
pub fn total() -> u32 {
    COUNTS[0].load(SeqCst)
}

/// `SIGUSR1`, `USR1` or `10`. Those that report a fault, or cannot be caught, are refused.
pub fn parse(name: &str) -> Option<Signal> {
    use Signal::*;
    let name = name.trim().to_ascii_uppercase();
    let by_number = name.parse::<i32>().ok().and_then(|number| Signal::try_from(number).ok());
    let signal = by_number.or_else(|| format!("SIG{}", name.trim_start_matches("SIG")).parse().ok())?;
    (![SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL].contains(&signal)).then_some(signal)
}

/// Keeps a signal from doing what it did before, until this is dropped.
pub struct Catcher {
    signal: Signal,
    seen: u32,
}

impl Catcher {
    pub fn counting(signal: Signal) -> io::Result<Self> {
        descriptor()?;
        let (mut catchers, seen) = (CATCHERS.lock().expect("nothing panics under it"), Self::count(signal));
        // SAFETY: the handler only touches atomics and writes, and this library is never unloaded.
        let before = unsafe { sigaction(signal, &Self::action(SigHandler::Handler(count))) }?;
        catchers.entry(signal).or_insert((0, before)).0 += 1;
        Ok(Self { signal, seen })
    }

    /// Has the signal ignored whenever nobody is counting it.
    pub fn ignoring(signal: Signal) -> io::Result<()> {
        let mut catchers = CATCHERS.lock().expect("nothing panics under it");
        match catchers.get_mut(&signal) {
            Some((_, before)) => *before = Self::action(SigHandler::SigIgn),
            // SAFETY: no handler is involved.
            None => _ = unsafe { sigaction(signal, &Self::action(SigHandler::SigIgn)) }?,
        }
        Ok(())
    }

    fn action(handler: SigHandler) -> SigAction {
        SigAction::new(handler, SaFlags::SA_RESTART | SaFlags::SA_ONSTACK, SigSet::empty())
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
        let mut catchers = CATCHERS.lock().expect("nothing panics under it");
        let Some((users, before)) = catchers.get_mut(&self.signal) else { return };
        *users -= 1;
        if *users == 0 {
            // SAFETY: each is an action that the kernel has given us.
            unsafe {
                // A handler that the script has set meanwhile stays.
                let is_ours = |it: &SigAction| matches!(it.handler(), SigHandler::Handler(set) if std::ptr::fn_addr_eq(set, count as extern "C" fn(_)));
                _ = sigaction(self.signal, before).ok().filter(|it| !is_ours(it)).map(|it| sigaction(self.signal, &it));
            }
            catchers.remove(&self.signal);
        }
    }
}
