//! Timers, any one of which can be removed, with no allocation once their number has settled.
//!
//! Most have the same length as the one before, such as a socket's timeout, and so come in order.
//! Those go on a list, at constant cost, and only the others into a heap.

use super::Instant;

const NONE: u32 = u32::MAX;

/// Names a timer. It is harmless to use one whose timer has fired.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct TimerKey {
    slot: u32,
    serial: u64,
}

/// Timers that are due at once fire in the order in which they were added.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Due {
    at: Instant,
    serial: u64,
}

#[derive(Clone, Copy)]
enum Position {
    Heap(u32),
    List { before: u32, after: u32 },
}

struct Slot<W> {
    due: Due,
    position: Position,
    /// `None` while the slot is free.
    waiter: Option<W>,
}

pub struct Timers<W> {
    slots: Vec<Slot<W>>,
    free: Vec<u32>,
    heap: Vec<(Due, u32)>,
    first: u32,
    last: u32,
    serial: u64,
}

impl<W> Default for Timers<W> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), heap: Vec::new(), first: NONE, last: NONE, serial: 0 }
    }
}

impl<W> Timers<W> {
    pub fn add(&mut self, at: Instant, waiter: W) -> TimerKey {
        self.serial += 1;
        let due = Due { at, serial: self.serial };
        let timer = Slot { due, position: Position::Heap(NONE), waiter: Some(waiter) };
        let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(free) => *free = timer,
            None => {
                self.slots.push(timer);
            }
        }
        if self.comes_after(self.last, at) && !self.make_room(at) {
            self.push(slot);
        } else {
            self.slots[slot as usize].position = Position::List { before: NONE, after: NONE };
            self.link(self.last, slot);
            self.last = slot;
        }
        TimerKey { slot, serial: self.serial }
    }

    pub fn remove(&mut self, key: TimerKey) -> Option<W> {
        let timer = self.slots.get(key.slot as usize)?;
        (timer.due.serial == key.serial && timer.waiter.is_some()).then(|| self.release(key.slot))?
    }

    pub fn retain(&mut self, keep: impl Fn(&W) -> bool) {
        for slot in 0..self.slots.len() {
            if self.slots[slot].waiter.as_ref().is_some_and(|waiter| !keep(waiter)) {
                self.release(slot as u32);
            }
        }
    }

    pub fn next(&self) -> Option<Instant> {
        self.earliest().map(|(due, _)| due.at)
    }

    pub fn pop_due(&mut self, now: Instant) -> Option<W> {
        let (_, slot) = self.earliest().filter(|(due, _)| due.at <= now)?;
        self.release(slot)
    }

    fn earliest(&self) -> Option<(Due, u32)> {
        let listed = self.slots.get(self.first as usize).map(|timer| (timer.due, self.first));
        match (listed, self.heap.first()) {
            (Some(listed), Some(&top)) if top < listed => Some(top),
            (listed, top) => listed.or(top.copied()),
        }
    }

    fn comes_after(&self, slot: u32, at: Instant) -> bool {
        self.slots.get(slot as usize).is_some_and(|timer| timer.due.at > at)
    }

    /// One distant deadline must not keep all nearer ones off the list. Returns whether `at` can now go on it.
    fn make_room(&mut self, at: Instant) -> bool {
        let last = self.last;
        if let Position::List { before, .. } = self.slots[last as usize].position
            && !self.comes_after(before, at)
        {
            self.link(before, NONE);
            self.push(last);
        }
        !self.comes_after(self.last, at)
    }

    /// Makes two timers neighbours on the list, where `NONE` stands for either end.
    fn link(&mut self, earlier: u32, later: u32) {
        match self.slots.get_mut(earlier as usize) {
            Some(Slot { position: Position::List { after, .. }, .. }) => *after = later,
            _ => self.first = later,
        }
        match self.slots.get_mut(later as usize) {
            Some(Slot { position: Position::List { before, .. }, .. }) => *before = earlier,
            _ => self.last = earlier,
        }
    }

    fn release(&mut self, slot: u32) -> Option<W> {
        match self.slots[slot as usize].position {
            Position::List { before, after } => self.link(before, after),
            Position::Heap(position) => self.close_gap(position as usize),
        }
        self.free.push(slot);
        self.slots[slot as usize].waiter.take()
    }

    fn push(&mut self, slot: u32) {
        let entry = (self.slots[slot as usize].due, slot);
        self.heap.push(entry);
        self.rise(self.heap.len() - 1, entry);
    }

    fn close_gap(&mut self, mut position: usize) {
        let Some(last) = self.heap.pop().filter(|_| position < self.heap.len()) else { return };
        // The last entry belongs near the bottom, so move the gap all the way down first.
        while let Some(left) = self.heap.get(2 * position + 1) {
            let right_first = self.heap.get(2 * position + 2).is_some_and(|right| right.0 < left.0);
            let child = 2 * position + 1 + usize::from(right_first);
            self.put(position, self.heap[child]);
            position = child;
        }
        self.rise(position, last);
    }

    fn rise(&mut self, mut position: usize, entry: (Due, u32)) {
        while position > 0 && entry.0 < self.heap[(position - 1) / 2].0 {
            self.put(position, self.heap[(position - 1) / 2]);
            position = (position - 1) / 2;
        }
        self.put(position, entry);
    }

    fn put(&mut self, position: usize, entry: (Due, u32)) {
        self.heap[position] = entry;
        self.slots[entry.1 as usize].position = Position::Heap(position as u32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn fires_what_a_sorted_list_would(steps in prop::collection::vec((0..4u8, 0..40u64), 0..300)) {
            let (mut timers, mut keys) = (Timers::default(), Vec::new());
            let mut model: Vec<(u64, usize)> = Vec::new();
            for (step, number) in steps {
                match step {
                    0 | 1 => {
                        model.push((number, keys.len()));
                        model.sort_unstable();
                        keys.push(timers.add(Instant(number), keys.len()));
                    }
                    2 if !keys.is_empty() => {
                        let id = number as usize % keys.len();
                        let expected = model.iter().position(|timer| timer.1 == id).map(|at| model.remove(at).1);
                        prop_assert_eq!(timers.remove(keys[id]), expected);
                    }
                    _ => {
                        let is_due = model.first().is_some_and(|timer| timer.0 <= number);
                        prop_assert_eq!(timers.pop_due(Instant(number)), is_due.then(|| model.remove(0).1));
                    }
                }
                prop_assert_eq!(timers.next(), model.first().map(|timer| Instant(timer.0)));
            }
        }
    }
}
