//! Passing items between tasks, in order, with a bounded buffer.
//!
//! An item is always in one place: with its sender, in the buffer, or with its receiver. Waking a
//! receiver only *promises* it an item, which stays in the buffer until the receiver runs. So whatever
//! ends a wait, nothing is lost and nothing comes twice.

use super::task::State;
use super::{Abort, Current, Queue, Task, Ticket, Wait, Woken, get};
use crate::engine::Value;
use crate::engine::instances::Instance;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

struct Sender {
    task: Rc<Task>,
    /// The sender has the item too, so dropping this runs no destructor.
    item: Value,
    serial: u64,
}

struct Receiver {
    task: Rc<Task>,
    /// Of this channel, among those that the task waits for.
    index: u32,
}

#[derive(Default)]
pub struct Channel {
    capacity: Cell<usize>,
    items: RefCell<VecDeque<Value>>,
    /// When each item was sent.
    serials: RefCell<VecDeque<u64>>,
    /// How many of the items are for receivers that are about to run.
    promised: Cell<usize>,
    /// The scheduler's count of abandonments when those were promised.
    promised_at: Cell<u32>,
    senders: RefCell<Queue<Sender>>,
    receivers: RefCell<Queue<Receiver>>,
    is_closed: Cell<bool>,
}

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
    fn values(&self) -> RefMut<'_, [Value]> {
        RefMut::map(self.items.borrow_mut(), VecDeque::make_contiguous)
    }
}

/// Drops the waiters at the front that something else has woken, and says whether one is left.
#[inline]
fn has_parked<T>(queue: &RefCell<Queue<T>>, task: impl Fn(&T) -> &Task) -> bool {
    loop {
        match queue.borrow().first() {
            Some(waiter) if task(waiter).state.get() != State::Parked => {}
            first => return first.is_some(),
        }
        let _dropped_after_the_borrow = queue.borrow_mut().pop();
    }
}

impl Current {
    /// Waits in a channel's queue, and also gives the index that it was woken with, even if the wait then
    /// failed. **Suspends.**
    #[inline(always)]
    fn park_in_queue(&self) -> (Option<usize>, Result<Woken, Abort>) {
        // A signal handler may be running on a task that is in another wait, whose outcome this is.
        let is_own = self.task.state.get() == State::Running;
        is_own.then(|| self.task.woken.take());
        let outcome = self.park_in_atomic_code(&Wait { cancellable: true, ..Wait::default() });
        match self.task.woken.get() {
            Woken::Ready(index) if is_own => (Some(index as usize), outcome),
            _ => (None, outcome),
        }
    }
}

impl Channel {
    pub fn set_capacity(&self, capacity: usize) {
        self.capacity.set(capacity);
        self.settle();
    }

    #[inline]
    fn promised(&self) -> usize {
        let abandonments = get().abandonments.get();
        if self.promised_at.replace(abandonments) != abandonments {
            self.promised.set(0);
        }
        self.promised.get()
    }

    /// How many items are in the buffer, and promised to nobody.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.borrow().len().saturating_sub(self.promised())
    }

    #[inline]
    fn has_receiver(&self) -> bool {
        has_parked(&self.receivers, |receiver| &receiver.task)
    }

    #[inline]
    fn has_sender(&self) -> bool {
        has_parked(&self.senders, |sender| &sender.task)
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.len() < self.capacity.get() || self.has_receiver()
    }

    #[inline]
    fn push(&self, item: Value, serial: u64) {
        self.items.borrow_mut().push_back(item);
        self.serials.borrow_mut().push_back(serial);
    }

    /// For when [`Self::has_sender`] has said yes.
    #[inline]
    fn admit_sender(&self) {
        let Some(Sender { task, item, serial }) = self.senders.borrow_mut().pop() else { return };
        self.push(item, serial);
        get().wake_soon(task, Woken::Ready(0));
    }

    /// Wakes all who can go on.
    #[inline]
    fn settle(&self) {
        loop {
            if self.len() > 0 && self.has_receiver() {
                let Some(Receiver { task, index }) = self.receivers.borrow_mut().pop() else { return };
                self.promised.update(|promised| promised + 1);
                get().wake_soon(task, Woken::Ready(index));
            } else if self.has_sender() && self.has_room() {
                self.admit_sender();
            } else {
                return;
            }
        }
    }

    /// Says whether there was room.
    #[inline]
    pub fn try_send(&self, item: &Value) -> Result<bool, Failure> {
        if self.is_closed.get() {
            return Err(Failure::Closed);
        }
        let has_room = self.has_room();
        if has_room {
            self.push(item.clone(), get().next_serial());
            self.settle();
        }
        Ok(has_room)
    }

    /// **Suspends.**
    #[inline(always)]
    pub fn send(&self, current: &Current, item: &Value) -> Result<(), Failure> {
        while !self.try_send(item)? {
            let sender = Sender { task: current.task.clone(), item: item.clone(), serial: get().next_serial() };
            let ticket = self.senders.borrow_mut().push(sender);
            let (admitted, outcome) = current.park_in_queue();
            let _dropped_after_the_borrow = self.senders.borrow_mut().remove(ticket);
            outcome?;
            if admitted.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// When the item that a new receiver would get was sent.
    #[inline]
    fn next_serial(&self) -> Option<u64> {
        let buffered = self.serials.borrow().get(self.promised()).copied();
        buffered.or_else(|| self.has_sender().then(|| self.senders.borrow().first().map(|it| it.serial)).flatten())
    }

    /// Ends a promise: with the first item if the receiver `can_take` one, else in favour of the next receiver.
    #[inline]
    fn redeem(&self, can_take: bool) -> Option<Value> {
        self.promised.set(self.promised().saturating_sub(1));
        let item = can_take.then(|| self.serials.borrow_mut().pop_front().and(self.items.borrow_mut().pop_front()));
        self.settle();
        item.flatten()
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
        loop {
            let offers = channels.iter().enumerate().filter_map(|(index, it)| Some((it.next_serial()?, index)));
            let (promising, outcome) = match offers.min() {
                Some((_, index)) => (Some(index), channels[index].claim(current, &may_give_way)),
                None if channels.iter().all(|channel| channel.is_closed.get()) => return Err(Failure::Closed),
                None => {
                    for (index, (channel, ticket)) in channels.iter().zip(tickets.iter_mut()).enumerate() {
                        let receiver = Receiver { task: current.task.clone(), index: index as u32 };
                        *ticket = Some(channel.receivers.borrow_mut().push(receiver));
                    }
                    let (promising, outcome) = current.park_in_queue();
                    for (channel, ticket) in channels.iter().zip(tickets.iter_mut()) {
                        ticket.take().and_then(|ticket| channel.receivers.borrow_mut().remove(ticket));
                    }
                    (promising, outcome.map(drop))
                }
            };
            let taken = promising.and_then(|index| Some((index, channels.get(index)?.redeem(outcome.is_ok())?)));
            outcome?;
            if let Some(taken) = taken {
                return Ok(taken);
            }
        }
    }

    /// Promises the running task an item, and lets the receivers that were promised one before it take
    /// theirs. **Suspends.**
    #[inline]
    fn claim(&self, current: &Current, may_give_way: impl Fn() -> bool) -> Result<(), Abort> {
        if self.len() == 0 {
            self.admit_sender();
        }
        let earlier = self.promised.replace(self.promised() + 1);
        if earlier > 0 && may_give_way() { Ok(current.give_way()?) } else { Ok(()) }
    }

    /// Waiting senders keep their items.
    pub fn close(&self) {
        self.is_closed.set(true);
        while self.has_sender() {
            let sender = self.senders.borrow_mut().pop();
            sender.inspect(|sender| get().notify(&sender.task));
        }
        // Another channel may still have something for one that waits for several.
        let receivers: Vec<_> = self.receivers.borrow().iter().map(|receiver| receiver.task.clone()).collect();
        receivers.iter().for_each(|task| get().notify(task));
    }
}
