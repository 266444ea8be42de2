//! Who has a lock and who is next. It needs no PHP, and does no waiting itself.
//!
//! A lock can be *reserved*: it then goes only to those who share the reservation. Each reservation
//! has a queue of its own, so that nobody who has to stay out is ever looked at.

use super::queue::{Queue, Ticket};

pub trait Owner: Clone {
    fn is(&self, other: &Self) -> bool;
    /// Whether it will never run again. What it had is free, without anybody's having to say so.
    fn is_gone(&self) -> bool;
}

struct Level<O> {
    /// The id of the reservation and who made it, or 0 and nobody for the queue of all others.
    id: u64,
    reserver: Option<O>,
    queue: Queue<O>,
    last_urgent: Option<Ticket>,
}

/// Where a waiter is.
#[derive(Clone, Copy)]
pub struct Position(u64, Ticket);

pub struct LockState<O> {
    holder: Option<O>,
    depth: u32,
    /// Oldest first. Empty until anybody has queued or reserved.
    levels: Vec<Level<O>>,
}

impl<O> Default for LockState<O> {
    fn default() -> Self {
        Self { holder: None, depth: 0, levels: Vec::new() }
    }
}

/// Whether the one who asks shares the reservation with this id.
pub type Shares<'a> = &'a dyn Fn(u64) -> bool;

impl<O: Owner> LockState<O> {
    pub fn holder(&self) -> Option<&O> {
        self.holder.as_ref()
    }

    pub fn is_held_by(&self, owner: &O) -> bool {
        self.holder.as_ref().is_some_and(|holder| holder.is(owner))
    }

    pub fn reservations(&self) -> impl Iterator<Item = (u64, &O)> {
        self.levels.iter().filter_map(|level| Some((level.id, level.reserver.as_ref()?)))
    }

    pub fn admits(&self, shares: Shares) -> bool {
        self.levels.iter().skip(1).all(|level| shares(level.id))
    }

    pub fn has_waiters(&self) -> bool {
        self.levels.iter().any(|level| !level.queue.is_empty())
    }

    pub fn is_queued(&self, Position(id, ticket): Position) -> bool {
        self.levels.iter().any(|level| level.id == id && level.queue.get(ticket).is_some())
    }

    /// The holder may take it again, and must then release it as often.
    pub fn try_acquire(&mut self, owner: &O, shares: Shares) -> bool {
        if self.holder.is_none() && self.admits(shares) {
            debug_assert!(self.levels.last().is_none_or(|level| level.queue.is_empty()));
            self.holder = Some(owner.clone());
        } else if !self.is_held_by(owner) {
            return false;
        }
        self.depth += 1;
        true
    }

    /// Returns who has it now, and must be woken. It does nothing unless `owner` has it.
    pub fn release(&mut self, owner: &O) -> Option<O> {
        self.depth -= u32::from(self.is_held_by(owner));
        if self.depth > 0 {
            return None;
        }
        self.holder = None;
        if self.levels.is_empty() { None } else { self.pass_on() }
    }

    fn pass_on(&mut self) -> Option<O> {
        let queue = &mut self.levels.last_mut().filter(|_| self.holder.is_none())?.queue;
        self.holder = std::iter::from_fn(|| queue.pop()).find(|waiter| !waiter.is_gone());
        self.depth = self.holder.is_some().into();
        self.holder.clone()
    }

    fn add_level(&mut self, id: u64, reserver: Option<O>) {
        self.levels.push(Level { id, reserver, queue: Queue::default(), last_urgent: None });
    }

    /// For one whom [`Self::try_acquire`] has refused. Urgent waiters go before all others.
    pub fn enqueue(&mut self, owner: &O, shares: Shares, is_urgent: bool) -> Position {
        if self.levels.is_empty() {
            self.add_level(0, None);
        }
        let shared = self.levels.iter().skip(1).take_while(|level| shares(level.id)).count();
        let level = &mut self.levels[shared];
        if !is_urgent {
            return Position(level.id, level.queue.push(owner.clone()));
        }
        Position(level.id, *level.last_urgent.insert(level.queue.push_behind(level.last_urgent, owner.clone())))
    }

    pub fn leave_queue(&mut self, Position(id, ticket): Position) {
        if let Some(level) = self.levels.iter_mut().find(|level| level.id == id) {
            if level.last_urgent == Some(ticket) {
                level.last_urgent = level.queue.before(ticket);
            }
            level.queue.remove(ticket);
        }
    }

    /// Takes the waiter who would be served next off its queue, to be woken and to ask again.
    pub fn recall_first(&mut self) -> Option<O> {
        self.levels.iter_mut().rev().find_map(|level| std::iter::from_fn(|| level.queue.pop()).find(|it| !it.is_gone()))
    }

    /// For the holder. `id` is not 0, and new.
    pub fn reserve(&mut self, id: u64, reserver: &O) {
        if self.levels.is_empty() {
            self.add_level(0, None);
        }
        self.add_level(id, Some(reserver.clone()));
    }

    /// Returns who must be woken: the new holder if there is one, and those who must ask again.
    pub fn unreserve(&mut self, id: u64) -> Vec<O> {
        let Some(index) = self.levels.iter().position(|level| level.id == id) else { return Vec::new() };
        let mut queue = self.levels.remove(index).queue;
        std::iter::from_fn(|| queue.pop()).chain(self.pass_on()).collect()
    }

    /// Takes back what owners who are gone had. Returns who must be woken.
    pub fn reclaim(&mut self) -> Vec<O> {
        if self.holder.take_if(|holder| holder.is_gone()).is_some() {
            self.depth = 0;
        }
        let gone: Vec<_> = self.reservations().filter(|(_, reserver)| reserver.is_gone()).map(|(id, _)| id).collect();
        let woken: Vec<_> = gone.into_iter().flat_map(|id| self.unreserve(id)).collect();
        woken.into_iter().chain(self.pass_on()).collect()
    }
}

#[cfg(test)]
#[path = "lock_state_tests.rs"]
mod tests;
