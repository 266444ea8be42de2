//! Waiting for descriptors and timers.
//!
//! Readiness is level-triggered, because the shims must answer exactly as `poll()` would.

#[cfg(test)]
#[path = "reactor_tests.rs"]
mod tests;

use super::Instant;
use super::epoll::Epoll;
use super::timers::Timers;
use std::io;
use std::os::fd::RawFd;
use std::time::Duration;

/// `poll()` reports these whether or not they were asked for.
const ALWAYS: u32 = (libc::EPOLLERR | libc::EPOLLHUP) as u32;
/// A descriptor is busy once this many looks in a row have found it not ready.
const BUSY_AFTER: u8 = 4;
/// How many waits on a busy descriptor go without a look before one checks that it still is.
const UNCHECKED_WAITS: u8 = 64;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Event {
    /// With the bits that `poll()` would report.
    Ready(u32),
    Due,
    Closed,
}

struct Descriptor<W> {
    /// What the kernel was last asked for, which may be more than anyone wants by now.
    armed: u32,
    /// Whether it stays in the epoll set between waits, which is safe only if we see its `close()`.
    lasting: bool,
    misses: u8,
    waiters: Vec<(u32, W)>,
}

impl<W> Descriptor<W> {
    fn wanted(&self) -> u32 {
        self.waiters.iter().fold(0, |all, (events, _)| all | events)
    }

    fn arm(&mut self, epoll: &Epoll, fd: RawFd, events: u32) -> io::Result<()> {
        let changed = epoll.change(fd, self.armed, events);
        self.armed = if changed.is_ok() { events } else { 0 };
        changed
    }
}

/// The time, and when to look again for a timer that is `due`. While that is far off, as a socket's
/// timeout is, the cheaper clock will do until shortly before.
fn now_and_next_look(due: Instant) -> (Instant, Instant) {
    const SECOND: u64 = 1_000_000_000;
    let roughly = Instant::roughly_now();
    if due.0 > roughly.0 + 10 * SECOND { (roughly, Instant(due.0 - SECOND)) } else { (Instant::now(), due) }
}

/// `W` names a waiter, and is handed back when its descriptor is ready or its timer is due.
pub struct Reactor<W> {
    epoll: Option<Epoll>,
    descriptors: Vec<Descriptor<W>>,
    watches: usize,
    pub timers: Timers<W>,
}

impl<W> Default for Reactor<W> {
    fn default() -> Self {
        Self { epoll: None, descriptors: Vec::new(), watches: 0, timers: Timers::default() }
    }
}

impl<W: Clone + PartialEq> Reactor<W> {
    /// Makes sure that this process has an epoll set of its own, and returns its descriptor, which
    /// is readable whenever [`Self::turn`] has a descriptor to report.
    pub fn open(&mut self) -> io::Result<RawFd> {
        match &self.epoll {
            Some(epoll) if !epoll.is_inherited() => Ok(epoll.fd()),
            _ => self.open_anew(),
        }
    }

    fn open_anew(&mut self) -> io::Result<RawFd> {
        let Some(epoll) = &mut self.epoll else {
            return Ok(self.epoll.insert(Epoll::new()?).fd());
        };
        epoll.renew()?;
        for (fd, descriptor) in self.descriptors.iter_mut().enumerate() {
            descriptor.armed = 0;
            if descriptor.wanted() != 0 {
                _ = descriptor.arm(epoll, fd as RawFd, descriptor.wanted());
            }
        }
        Ok(epoll.fd())
    }

    /// Reports `waiter` at every turn at which `fd` has one of `events`, until it is unwatched.
    /// `lasting` promises a call of [`Self::forget`] before `fd` is closed.
    pub fn watch(&mut self, fd: RawFd, events: u32, lasting: bool, waiter: W) -> io::Result<()> {
        self.open()?;
        let index = usize::try_from(fd).map_err(|_| io::Error::from_raw_os_error(libc::EBADF))?;
        if index >= self.descriptors.len() {
            let unused = || Descriptor { armed: 0, lasting: false, misses: 0, waiters: Vec::new() };
            self.descriptors.resize_with(index + 1, unused);
        }
        let (descriptor, events) = (&mut self.descriptors[index], events | ALWAYS);
        if let Some(epoll) = self.epoll.as_ref().filter(|_| events & !descriptor.armed != 0 || !lasting) {
            descriptor.arm(epoll, fd, descriptor.wanted() | events)?;
        }
        descriptor.lasting = lasting;
        descriptor.misses = descriptor.misses.saturating_add(1);
        descriptor.waiters.push((events, waiter));
        self.watches += 1;
        Ok(())
    }

    pub fn unwatch(&mut self, fd: RawFd, waiter: &W) {
        let Some(descriptor) = self.descriptors.get_mut(fd as usize) else {
            return;
        };
        if let Some(index) = descriptor.waiters.iter().position(|(_, other)| other == waiter) {
            // Removing in general calls `memmove`, even for nothing.
            _ = if index + 1 == descriptor.waiters.len() {
                descriptor.waiters.pop()
            } else {
                Some(descriptor.waiters.remove(index))
            };
            self.watches -= 1;
            if !descriptor.lasting && descriptor.waiters.is_empty() {
                self.forget(fd);
            }
        }
    }

    /// Drops the watches and timers for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&W) -> bool) {
        self.timers.retain(&keep);
        for descriptor in &mut self.descriptors {
            descriptor.waiters.retain(|(_, waiter)| keep(waiter));
        }
        self.watches = self.descriptors.iter().map(|descriptor| descriptor.waiters.len()).sum();
    }

    /// Stops reporting readiness to the waiters that `have_heard`. They still hear of a close.
    pub fn mute(&mut self, have_heard: impl Fn(&W) -> bool) {
        let waiters = self.descriptors.iter_mut().flat_map(|descriptor| &mut descriptor.waiters);
        waiters.filter(|(_, waiter)| have_heard(waiter)).for_each(|(wanted, _)| *wanted = 0);
    }

    /// Takes `fd`, which is about to be closed, out of the set, and returns who was waiting on it.
    pub fn forget(&mut self, fd: RawFd) -> Vec<W> {
        let (Some(descriptor), Some(epoll)) = (self.descriptors.get_mut(fd as usize), &self.epoll) else {
            return Vec::new();
        };
        if descriptor.armed != 0 && !epoll.is_inherited() {
            _ = descriptor.arm(epoll, fd, 0);
        }
        (descriptor.armed, descriptor.misses) = (0, 0);
        self.watches -= descriptor.waiters.len();
        descriptor.waiters.drain(..).map(|(_, waiter)| waiter).collect()
    }

    /// Whether `fd` has had to be waited for so regularly that looking first would waste a system
    /// call. Watching it without a look is always correct, only less direct if it is ready.
    pub fn is_busy(&mut self, fd: RawFd) -> bool {
        self.descriptors.get_mut(fd as usize).is_some_and(|descriptor| {
            if descriptor.misses >= BUSY_AFTER + UNCHECKED_WAITS {
                descriptor.misses = BUSY_AFTER - 1;
            }
            descriptor.misses >= BUSY_AFTER
        })
    }

    /// Notes that a look found `fd` ready.
    pub fn found_ready(&mut self, fd: RawFd) {
        if let Some(descriptor) = self.descriptors.get_mut(fd as usize) {
            descriptor.misses = 0;
        }
    }

    /// What [`Self::open`] has returned.
    pub fn descriptor(&self) -> Option<RawFd> {
        self.epoll.as_ref().map(Epoll::fd)
    }

    /// Waits until something happens, for at most `limit`, and adds what did to `events`. Fails
    /// with `Interrupted` when a signal arrives.
    pub fn turn(&mut self, limit: Option<Duration>, events: &mut Vec<(W, Event)>) -> io::Result<()> {
        let clock = self.timers.next().map(now_and_next_look);
        let until_due = clock.map(|(now, next)| next.since(now));
        let timeout = until_due.map_or(limit, |until_due| Some(until_due.min(limit.unwrap_or(Duration::MAX))));
        if self.watches > 0 || timeout != Some(Duration::ZERO) {
            self.open()?;
            self.collect(timeout, events)?;
        }
        if let Some((before, _)) = clock {
            // If a descriptor ended the wait, a timer has rarely come due in it, and the next turn will do.
            let now = if events.is_empty() && timeout != Some(Duration::ZERO) { Instant::now() } else { before };
            while let Some(waiter) = self.timers.pop_due(now) {
                events.push((waiter, Event::Due));
            }
        }
        Ok(())
    }

    fn collect(&mut self, timeout: Option<Duration>, events: &mut Vec<(W, Event)>) -> io::Result<()> {
        let epoll = self.epoll.as_mut().expect("it was just opened");
        for index in 0..epoll.wait(timeout)? {
            let (fd, ready) = epoll.event(index);
            let descriptor = &mut self.descriptors[fd as usize];
            for (wanted, waiter) in descriptor.waiters.iter().filter(|(wanted, _)| wanted & ready != 0) {
                events.push((waiter.clone(), Event::Ready(wanted & ready)));
            }
            // Interest is withdrawn only now that it is in the way: usually the waiter is back first.
            if ready & !descriptor.wanted() != 0 {
                _ = descriptor.arm(epoll, fd, descriptor.wanted());
            }
        }
        Ok(())
    }
}
