//! Passing items between tasks, in order, with a bounded buffer.
//!
//! An item is always in one place: with its sender, in the buffer, or with its receiver. Waking a
//! receiver only *promises* it an item, which stays in the buffer until the receiver runs. So whatever
//! ends a wait, nothing is lost and nothing comes twice.

use super::task::State;
use super::{Abort, Current, Queue, Scheduler, Task, Ticket, Wait, Woken, get};
use crate::engine::Value;
use crate::engine::instances::Instance;
use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

struct Item {
    value: Value,
    /// When it was sent.
    serial: u64,
}

struct Sender {
    task: Rc<Task>,
    /// The sender has it too, so dropping this runs no destructor.
    item: Item,
}

struct Receiver {
    task: Rc<Task>,
    /// Of this channel, among those that the task waits for.
    index: u32,
}

/// Its methods run no PHP code.
#[derive(Default)]
struct Contents {
    capacity: usize,
    items: VecDeque<Item>,
    /// How many of the items are for receivers that are about to run.
    promised: usize,
    /// The scheduler's count of abandonments when those were promised.
    promised_at: u32,
    senders: Queue<Sender>,
    receivers: Queue<Receiver>,
    is_closed: bool,
}

#[derive(Default)]
pub struct Channel(RefCell<Contents>);

pub enum Failure {
    Closed,
    Aborted(Abort),
}

impl From<Abort> for Failure {
    fn from(abort: Abort) -> Self {
        Self::Aborted(abort)
    }
}

impl Instance for Channel {
    fn each_value(&self, visit: &mut dyn FnMut(&Value)) {
        self.0.borrow().items.iter().for_each(|item| visit(&item.value));
    }
}

/// Drops the waiters at the front that something else has woken, and says whether one is left.
fn has_parked<T>(queue: &mut Queue<T>, task: impl Fn(&T) -> &Task) -> bool {
    while queue.first().is_some_and(|waiter| task(waiter).state.get() != State::Parked) {
        queue.pop();
    }
    !queue.is_empty()
}

impl Contents {
    fn len(&self) -> usize {
        self.items.len().saturating_sub(self.promised)
    }

    fn has_receiver(&mut self) -> bool {
        has_parked(&mut self.receivers, |receiver| &receiver.task)
    }

    fn has_sender(&mut self) -> bool {
        has_parked(&mut self.senders, |sender| &sender.task)
    }

    fn has_room(&mut self) -> bool {
        self.len() < self.capacity || self.has_receiver()
    }

    /// For when [`Self::has_sender`] has said yes. The caller must wake it.
    fn admit_sender(&mut self) -> Option<Rc<Task>> {
        let Sender { task, item } = self.senders.pop()?;
        self.items.push_back(item);
        Some(task)
    }

    /// Serves a waiter that can go on. The caller must wake it, with the number.
    #[inline(always)]
    fn serve(&mut self) -> Option<(Rc<Task>, u32)> {
        if self.len() > 0 && self.has_receiver() {
            self.promised += 1;
            self.receivers.pop().map(|Receiver { task, index }| (task, index))
        } else if self.has_sender() && self.has_room() {
            Some((self.admit_sender()?, 0))
        } else {
            None
        }
    }

    fn has_waiters(&self) -> bool {
        !self.receivers.is_empty() || !self.senders.is_empty()
    }

    /// When the item that a new receiver would get was sent.
    fn next_serial(&mut self) -> Option<u64> {
        match self.items.get(self.promised).map(|item| item.serial) {
            Some(serial) => Some(serial),
            None if self.has_sender() => self.senders.first().map(|sender| sender.item.serial),
            None => None,
        }
    }
}

impl Current {
    /// Waits in a channel's queue, and also gives the index that it was woken with, even if the wait then
    /// failed. **Suspends.**
    #[inline(always)]
    fn park_in_queue(&self) -> (Option<usize>, Result<Woken, Abort>) {
        // A signal handler may be running on a task that is in another wait, whose outcome this is.
        let is_own = self.task.state.get() == State::Running;
        if is_own {
            self.task.woken.take();
        }
        let outcome = self.park_hiding_guards(&Wait { cancellable: true, ..Wait::default() }, true);
        match self.task.woken.get() {
            Woken::Ready(index) if is_own => (Some(index as usize), outcome),
            _ => (None, outcome),
        }
    }
}

impl Channel {
    fn contents(&self, scheduler: &Scheduler) -> RefMut<'_, Contents> {
        let mut contents = self.0.borrow_mut();
        if contents.promised_at != scheduler.abandonments.get() {
            (contents.promised, contents.promised_at) = (0, scheduler.abandonments.get());
        }
        contents
    }

    /// Wakes all who can go on. That may run PHP code, and so borrows nothing.
    #[inline(always)]
    fn settle<'a>(&'a self, scheduler: &Scheduler, mut contents: RefMut<'a, Contents>) {
        while let Some((task, index)) = contents.serve() {
            let has_more = contents.has_waiters();
            drop(contents);
            scheduler.wake_soon(task, Woken::Ready(index));
            if !has_more {
                return;
            }
            contents = self.0.borrow_mut();
        }
    }

    pub fn set_capacity(&self, capacity: usize) {
        let mut contents = self.contents(get());
        contents.capacity = capacity;
        self.settle(get(), contents);
    }

    /// How many items are in the buffer, and promised to nobody.
    pub fn len(&self) -> usize {
        self.contents(get()).len()
    }

    /// Says whether there was room.
    #[inline(always)]
    pub fn try_send(&self, scheduler: &Scheduler, value: &Value) -> Result<bool, Failure> {
        let mut contents = self.contents(scheduler);
        if contents.is_closed {
            return Err(Failure::Closed);
        }
        let has_room = contents.has_room();
        if has_room {
            contents.items.push_back(Item { value: value.clone(), serial: scheduler.next_serial() });
            self.settle(scheduler, contents);
        }
        Ok(has_room)
    }

    /// **Suspends.**
    #[inline(always)]
    pub fn send(&self, current: &Current, value: &Value) -> Result<(), Failure> {
        while !self.try_send(current.scheduler, value)? {
            let item = Item { value: value.clone(), serial: current.scheduler.next_serial() };
            let ticket = self.0.borrow_mut().senders.push(Sender { task: current.task.clone(), item });
            let (admitted, outcome) = current.park_in_queue();
            if admitted.is_some() {
                return Ok(outcome.map(drop)?);
            }
            let _dropped_after_the_borrow = self.0.borrow_mut().senders.remove(ticket);
            outcome?;
        }
        Ok(())
    }

    /// Ends a promise: with the first item if the receiver `can_take` one, else in favour of the next receiver.
    #[inline(always)]
    fn redeem(&self, scheduler: &Scheduler, can_take: bool) -> Option<Value> {
        let mut contents = self.contents(scheduler);
        contents.promised = contents.promised.saturating_sub(1);
        let item = if can_take { contents.items.pop_front() } else { None };
        if contents.has_waiters() {
            self.settle(scheduler, contents);
        }
        item.map(|item| item.value)
    }

    /// Takes the item that has waited longest in any of `channels`, and says which had it. It fails once
    /// all are closed and drained. `tickets` is room for one of each. **Suspends.**
    #[inline(always)]
    pub fn receive(
        current: &Current,
        channels: &[&Self],
        tickets: &mut [Option<Ticket>],
        may_give_way: impl Fn() -> bool,
    ) -> Result<(usize, Value), Failure> {
        let scheduler = current.scheduler;
        loop {
            let (mut oldest, mut are_closed) = (None::<(u64, usize)>, true);
            for (index, channel) in channels.iter().enumerate() {
                let mut contents = channel.contents(scheduler);
                let serial = contents.next_serial().filter(|&serial| oldest.is_none_or(|(least, _)| serial < least));
                oldest = serial.map(|serial| (serial, index)).or(oldest);
                are_closed &= contents.is_closed;
            }
            let (promising, outcome) = match oldest {
                Some((_, index)) => (Some(index), channels[index].claim(current, &may_give_way)),
                None if are_closed => return Err(Failure::Closed),
                None => {
                    for (index, channel) in channels.iter().enumerate() {
                        let receiver = Receiver { task: current.task.clone(), index: index as u32 };
                        tickets[index] = Some(channel.0.borrow_mut().receivers.push(receiver));
                    }
                    let (promising, outcome) = current.park_in_queue();
                    for (index, channel) in channels.iter().enumerate() {
                        if let Some(ticket) = tickets[index].filter(|_| promising != Some(index)) {
                            let _dropped_after_the_borrow = channel.0.borrow_mut().receivers.remove(ticket);
                        }
                    }
                    (promising, outcome.map(drop))
                }
            };
            if let Some((index, channel)) = promising.and_then(|index| Some((index, channels.get(index)?)))
                && let Some(value) = channel.redeem(scheduler, outcome.is_ok())
            {
                return Ok((index, value));
            }
            outcome?;
        }
    }

    /// Promises the running task an item, and lets the receivers that were promised one before it take
    /// theirs. **Suspends.**
    fn claim(&self, current: &Current, may_give_way: impl Fn() -> bool) -> Result<(), Abort> {
        let mut contents = self.0.borrow_mut();
        let sender = if contents.len() == 0 { contents.admit_sender() } else { None };
        contents.promised += 1;
        let is_behind = contents.promised > 1;
        drop(contents);
        if let Some(sender) = sender {
            current.scheduler.wake_soon(sender, Woken::Ready(0));
        }
        if is_behind && may_give_way() { Ok(current.give_way()?) } else { Ok(()) }
    }

    /// Waiting senders keep their items.
    pub fn close(&self) {
        let mut contents = self.0.borrow_mut();
        contents.is_closed = true;
        let senders: Vec<_> = std::iter::from_fn(|| contents.has_sender().then(|| contents.senders.pop())?).collect();
        // Another channel may still have something for one that waits for several.
        let receivers: Vec<_> = contents.receivers.iter().map(|receiver| receiver.task.clone()).collect();
        drop(contents);
        senders.iter().map(|sender| &sender.task).chain(&receivers).for_each(|task| get().notify(task));
    }
}
