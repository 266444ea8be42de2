//! Who may be inside a stream: one reader, one writer, and any number who only need it to stay open.

use crate::atomic::check;
use crate::core::{self, Abort, Blocker, Condition, Lock, Queue, Task, Terms, Ticket, Wait};
use crate::engine::stream::{Pin, Socket, StreamResource};
use crate::engine::{Frame, PhpResult, Thrown};
use crate::request_local;
use crate::spec::Caller;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Vacant locks are kept for their next use, until there are this many more of them than of others.
const SPARE_LOCKS: usize = 1024;
const READING: usize = 0;
const WRITING: usize = 1;

/// The part of a stream that a call needs to itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Read,
    Write,
    Both,
    /// None, but the stream must stay open.
    Shared,
    /// Both, and no sharer either.
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The address of a stream's resource, or of a `Socket`.
    Object(usize),
    /// The hash of the address to which a persistent socket is being opened.
    Persistent(u64),
}

#[derive(Default)]
pub struct StreamLock {
    directions: [Lock; 2],
    /// A stream that must not be freed, and how many calls need that.
    pinned: RefCell<Option<(Pin, u32)>>,
    is_in_use: Cell<bool>,
    is_closing: Cell<bool>,
    sharers: RefCell<Queue<Rc<Task>>>,
    sharer_has_left: Condition,
    /// The ids of the tasks that have queued to write, but need to read as well.
    wanting_both: RefCell<FxHashSet<u64>>,
}

request_local! {
    static LOCKS: RefCell<FxHashMap<Key, Rc<StreamLock>>> = FxHashMap::with_hasher(FxBuildHasher);
    static IN_USE: Cell<usize> = 0;
}

impl StreamLock {
    fn find(key: Key) -> Option<Rc<Self>> {
        LOCKS.with_borrow(|locks| locks.get(&key).cloned())
    }

    fn add(key: Key) -> Rc<Self> {
        LOCKS.with_borrow_mut(|locks| {
            if locks.len() > 2 * IN_USE.get() + SPARE_LOCKS {
                locks.retain(|_, lock| lock.is_in_use.get());
            }
            locks.entry(key).or_default().clone()
        })
    }

    /// Lets `act`, which must run no PHP code, see the stream if it is a pinned socket.
    pub(super) fn with_socket(&self, act: impl FnMut(Socket)) {
        self.pinned.borrow().as_ref().and_then(|(pin, _)| pin.socket()).into_iter().for_each(act);
    }

    fn inside(&self) -> Vec<Rc<Task>> {
        self.directions.iter().filter_map(Lock::holder).chain(self.sharers.borrow().iter().cloned()).collect()
    }

    /// Finishes a close that came meanwhile, which may run PHP code.
    fn tidy(&self, unpins: bool) {
        let is_vacant = self.directions.iter().all(Lock::is_free) && self.sharers.borrow().is_empty();
        if is_vacant && self.is_in_use.replace(false) {
            self.is_closing.set(false);
            IN_USE.set(IN_USE.get() - 1);
        }
        let unpinned = self.pinned.borrow_mut().take_if(|(_, pins)| {
            *pins = pins.saturating_sub(unpins.into());
            *pins == 0 || is_vacant
        });
        unpinned.into_iter().for_each(|(pin, _)| pin.release());
    }
}

pub fn are_all_free() -> bool {
    IN_USE.get() == 0
}

/// A call's stay inside a stream. Dropping it leaves, and lets the next in.
pub struct StreamGuard {
    pub(super) lock: Rc<StreamLock>,
    task: Rc<Task>,
    share: Option<Ticket>,
    holds: [Cell<bool>; 2],
    has_pinned: bool,
}

/// Enters the stream, waiting if need be. A closer is not cancelled. **Suspends.**
pub fn take(caller: &Caller, key: Key, need: Need) -> PhpResult<StreamGuard> {
    let own = &caller.current.task;
    // A closer frees nothing that is pinned, and so may pass the call that its own task waits in.
    let task = if own.is_waiting() && need != Need::Close { own.stand_in() } else { own.clone() };
    let mut guard = StreamGuard {
        lock: StreamLock::find(key).unwrap_or_else(|| StreamLock::add(key)),
        task,
        share: None,
        holds: Default::default(),
        has_pinned: false,
    };
    let is_inside = match need {
        Need::Read => guard.try_hold(READING),
        Need::Write => guard.try_hold(WRITING),
        _ => false,
    };
    guard.mark_in_use();
    if !is_inside && let Err(abort) = guard.enter(caller, need) {
        // Making the exception may run an autoloader.
        drop(guard);
        return Err(abort.into_thrown(&caller.current));
    }
    Ok(guard)
}

impl StreamGuard {
    fn mark_in_use(&self) {
        if !self.lock.is_in_use.replace(true) {
            IN_USE.set(IN_USE.get() + 1);
        }
    }

    fn try_hold(&self, direction: usize) -> bool {
        self.holds[direction].set(self.lock.directions[direction].try_acquire(&self.task));
        self.holds[direction].get()
    }

    pub fn try_hold_both(&self) -> bool {
        [READING, WRITING].into_iter().all(|direction| self.holds[direction].get() || self.try_hold(direction))
    }

    fn give_up(&mut self, direction: usize) {
        if self.holds[direction].take() {
            self.lock.directions[direction].release(&self.task);
        }
    }

    fn terms(caller: &Caller, need: Need) -> Result<Terms, Abort> {
        if caller.current.task.is_waiting() || !caller.current.can_wait_for_tasks() {
            let function = Frame::current_name();
            let message =
                format!("{function}(): another task is waiting in this stream, and PHP cannot switch to it from here");
            return Err(Thrown::error(&message).into());
        }
        let terms = caller.terms();
        Ok(Terms { cancellable: terms.cancellable && need != Need::Close, ..terms })
    }

    /// **Suspends.**
    fn hold(&mut self, caller: &Caller, need: Need, direction: usize) -> Result<(), Abort> {
        self.queue_for(caller, need, direction, false)
    }

    /// **Suspends.**
    fn queue_for(&mut self, caller: &Caller, need: Need, direction: usize, goes_first: bool) -> Result<(), Abort> {
        while !self.try_hold(direction) {
            let (lock, terms) = (&self.lock.directions[direction], Self::terms(caller, need)?);
            if check::watching(&caller.current, || lock.queue(&caller.current, terms, &|_| false, goes_first))? {
                self.holds[direction].set(true);
                break;
            }
        }
        Ok(())
    }

    /// It never waits for a reader or a writer while it holds the other direction, which may be what that one
    /// waits for. **Suspends.**
    fn hold_both(&mut self, caller: &Caller) -> Result<(), Abort> {
        loop {
            self.hold(caller, Need::Both, READING)?;
            if self.try_hold(WRITING) {
                return Ok(());
            }
            // A call like this one is about to give it up. If both gave way, they could hand the two round for ever.
            let is_alike = |writer: Rc<Task>| self.lock.wanting_both.borrow().contains(&writer.id());
            if self.lock.directions[WRITING].holder().is_some_and(is_alike) {
                return self.queue_for(caller, Need::Both, WRITING, true);
            }
            self.give_up(READING);
            self.lock.wanting_both.borrow_mut().insert(self.task.id());
            let held = self.hold(caller, Need::Both, WRITING);
            self.lock.wanting_both.borrow_mut().remove(&self.task.id());
            if held.map(|()| self.try_hold(READING))? {
                return Ok(());
            }
            self.give_up(WRITING);
        }
    }

    /// **Suspends.**
    fn enter(&mut self, caller: &Caller, need: Need) -> Result<(), Abort> {
        match need {
            Need::Read => self.hold(caller, need, READING)?,
            Need::Write => self.hold(caller, need, WRITING)?,
            Need::Both => self.hold_both(caller)?,
            Need::Shared => {
                // New sharers could keep a closer out for ever, so they go behind it.
                if self.lock.is_closing.get() {
                    self.hold(caller, need, READING)?;
                }
                self.share = Some(self.lock.sharers.borrow_mut().push(self.task.clone()));
                self.give_up(READING);
            }
            Need::Close => {
                self.lock.is_closing.set(true);
                [READING, WRITING].into_iter().try_for_each(|direction| self.hold(caller, need, direction))?;
                let sharers = || {
                    self.lock
                        .sharers
                        .borrow()
                        .iter()
                        .filter(|it| !Rc::ptr_eq(it, &self.task))
                        .map(Blocker::alone)
                        .collect::<Vec<_>>()
                };
                while self.lock.sharers.borrow().iter().any(|sharer| !Rc::ptr_eq(sharer, &self.task)) {
                    let wait = Wait { condition: Some(&self.lock.sharer_has_left), ..Wait::default() };
                    caller.current.wait_for_tasks(&wait, Self::terms(caller, need)?, sharers)?;
                }
            }
        }
        Ok(())
    }

    /// Keeps PHP from freeing the stream, if it is open, until this call has left.
    pub fn pin(&mut self, resource: &StreamResource) {
        let pinned = &mut *self.lock.pinned.borrow_mut();
        match pinned {
            _ if !resource.is_open() => return,
            None => *pinned = Pin::new(resource).map(|pin| (pin, 1)),
            Some((pin, pins)) => {
                pin.share();
                *pins += 1;
            }
        }
        self.has_pinned = true;
    }

    /// Lets `act`, which must run no PHP code, see the pin, if this call has made one.
    pub fn with_pin<T>(&self, act: impl FnOnce(&Pin) -> T) -> Option<T> {
        self.lock.pinned.borrow().as_ref().filter(|_| self.has_pinned).map(|(pin, _)| act(pin))
    }

    pub fn is_closing(&self) -> bool {
        self.lock.is_closing.get()
    }
}

impl Drop for StreamGuard {
    fn drop(&mut self) {
        self.give_up(READING);
        self.give_up(WRITING);
        if let Some(share) = self.share {
            self.lock.sharers.borrow_mut().remove(share);
            self.lock.sharer_has_left.notify();
        }
        self.lock.tidy(self.has_pinned);
    }
}

/// What a closer finds in a stream.
#[derive(Default)]
pub struct Occupancy {
    pub has_others: bool,
    pub is_pinned: bool,
    pub has_earlier_closer: bool,
}

fn notify(tasks: &[Rc<Task>]) {
    tasks.iter().for_each(|task| core::get().notify(task));
}

/// Makes the waits of all inside the stream fail. The closer's own task may be in one, if the closer
/// is a signal handler.
pub fn announce_close(closer: &Rc<Task>, key: usize) -> Occupancy {
    let Some(lock) = StreamLock::find(Key::Object(key)) else {
        return Occupancy::default();
    };
    let inside = lock.inside();
    let has_others = inside.iter().any(|other| !Rc::ptr_eq(other, closer));
    let has_earlier_closer = lock.is_closing.get();
    lock.is_closing.set(has_earlier_closer || has_others);
    notify(&inside);
    Occupancy { has_others, is_pinned: lock.pinned.borrow().is_some(), has_earlier_closer }
}

fn all_in_use() -> Vec<Rc<StreamLock>> {
    LOCKS.with_borrow(|locks| locks.values().filter(|lock| lock.is_in_use.get()).cloned().collect())
}

/// Wakes those inside streams that PHP has closed by itself, as it does a process's pipes.
pub fn notify_closed() {
    let is_closed = |lock: &Rc<StreamLock>| lock.pinned.borrow().as_ref().is_some_and(|(pin, _)| pin.is_closed());
    all_in_use().into_iter().filter(is_closed).for_each(|lock| notify(&lock.inside()));
}

/// Who is reading from the stream.
pub fn reader(key: usize) -> Option<Rc<Task>> {
    StreamLock::find(Key::Object(key))?.directions[READING].holder()
}

/// Unpins the streams that only tasks which are gone were inside.
pub fn reclaim_all() {
    for lock in all_in_use() {
        lock.directions.iter().for_each(Lock::reclaim);
        lock.sharers.borrow_mut().retain(|sharer| !sharer.is_gone());
        lock.tidy(false);
    }
}
