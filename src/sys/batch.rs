//! Letting the messages of several TCP sockets leave together.
//!
//! A send runs so much of the kernel that it pushes the program out of the processor's caches. Where many tasks
//! each do a little work and send, all the work and then all the sending is much the faster order.
//!
//! The kernel does the holding, by `TCP_CORK`, so a send still reports its own errors and how much it took.
//! `MSG_MORE` would save a system call, but leaves out the push flag, without which Windows may keep a message from
//! its reader.

#[cfg(test)]
#[path = "batch_tests.rs"]
mod tests;

use super::descriptor::on;
use super::jobs::without_signals;
use super::{Instant, fork_count};
use nix::sys::socket::{setsockopt, sockopt};
use std::os::fd::RawFd;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// A batch takes no more messages once it is this old.
const LIMIT: Duration = Duration::from_micros(500);
/// Messages are held only after this many in a row could have been, without waiting for slow code.
const WARM_UP: u32 = 32;

/// Shared with the thread that watches over them.
#[derive(Default)]
struct Corked {
    sockets: Vec<RawFd>,
    is_watched: bool,
    /// Since the watcher's last look.
    has_grown: bool,
}

fn cork(fd: RawFd, is_corked: bool) -> bool {
    on(fd, |fd| setsockopt(&fd, sockopt::TcpCork, &is_corked)).is_ok()
}

impl Corked {
    fn release(&mut self) {
        self.sockets.drain(..).for_each(|fd| _ = cork(fd, false));
    }
}

fn lock(corked: &Mutex<Corked>) -> MutexGuard<'_, Corked> {
    corked.lock().expect("nothing panics under the lock")
}

/// The next task may compute or block for any length of time, and must not hold the others' messages up.
fn watch(corked: &Mutex<Corked>, interval: Duration) {
    loop {
        thread::sleep(interval);
        let mut corked = lock(corked);
        corked.release();
        corked.is_watched = std::mem::take(&mut corked.has_grown);
        if !corked.is_watched {
            return;
        }
    }
}

/// Its thread is not of the pool, where it could wait behind a job, or keep one waiting.
#[cold]
fn start_watcher(corked: Arc<Mutex<Corked>>, interval: Duration) -> bool {
    let start = || thread::Builder::new().name("phaenon".into()).spawn(move || watch(&corked, interval));
    without_signals(start).flatten().is_ok()
}

/// Whatever its owner does, it holds no message for much longer than `MILLISECONDS`.
#[derive(Default)]
pub struct Batch<const MILLISECONDS: u64 = 5> {
    corked: Arc<Mutex<Corked>>,
    forks: u32,
    /// When its first and its last message came, held or not.
    times: Option<(Instant, Instant)>,
    streak: u32,
}

impl<const MILLISECONDS: u64> Batch<MILLISECONDS> {
    /// For a message that is about to be sent on `fd`. It leaves at [`Self::release`] or sooner, which must be
    /// called before `fd` is closed.
    pub fn add(&mut self, fd: RawFd, now: Instant) {
        if self.times.is_some_and(|(first, _)| now.since(first) > LIMIT) {
            self.release(now);
        }
        self.times = Some((self.times.map_or(now, |(first, _)| first), now));
        if self.streak < WARM_UP {
            self.streak += 1;
        } else if !self.hold(fd) {
            // This message must not overtake the others.
            self.release(now);
            self.streak = 0;
        }
    }

    /// Fails if `fd` is not TCP, or no thread can be started.
    fn hold(&mut self, fd: RawFd) -> bool {
        let shared = self.corked();
        let mut corked = lock(shared);
        if !corked.is_watched {
            corked.is_watched = start_watcher(shared.clone(), Duration::from_millis(MILLISECONDS));
        }
        corked.has_grown = true;
        (corked.is_watched && cork(fd, true)).then(|| corked.sockets.push(fd)).is_some()
    }

    /// A forked child has no watcher, and may have the lock as that left it. The sockets are its parent's to release.
    fn corked(&mut self) -> &Arc<Mutex<Corked>> {
        if std::mem::replace(&mut self.forks, fork_count()) != self.forks {
            std::hint::cold_path();
            self.corked = Arc::default();
        }
        &self.corked
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.times.is_none()
    }

    /// Lets the messages go, in the order in which they came.
    pub fn release(&mut self, now: Instant) {
        if self.times.take().is_some_and(|(_, last)| now.since(last) > LIMIT) {
            self.streak = 0;
        }
        lock(self.corked()).release();
    }
}

/// No later close is announced, so the watcher must be left with no descriptor.
impl<const MILLISECONDS: u64> Drop for Batch<MILLISECONDS> {
    fn drop(&mut self) {
        (!self.is_empty()).then(|| self.release(Instant::default()));
    }
}
