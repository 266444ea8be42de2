//! Timers in a heap from which any one can be removed, with no allocation once it has grown.

use super::Instant;

/// Names a timer. It is harmless to use one whose timer has fired.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct TimerKey {
    slot: u32,
    serial: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    at: Instant,
    /// Timers that are due at once fire in the order in which they were added.
    serial: u64,
    slot: u32,
}

impl Entry {
    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        (self.at, self.serial) < (other.at, other.serial)
    }
}

pub struct Timers<W> {
    heap: Vec<Entry>,
    /// Each timer's place in the heap, and its waiter.
    slots: Vec<(u32, Option<W>)>,
    free: Vec<u32>,
    serial: u64,
}

impl<W> Default for Timers<W> {
    fn default() -> Self {
        Self { heap: Vec::new(), slots: Vec::new(), free: Vec::new(), serial: 0 }
    }
}

impl<W> Timers<W> {
    pub fn add(&mut self, at: Instant, waiter: W) -> TimerKey {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push((0, None));
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize].1 = Some(waiter);
        self.serial += 1;
        let entry = Entry { at, serial: self.serial, slot };
        self.heap.push(entry);
        self.rise(self.heap.len() - 1, entry);
        TimerKey { slot, serial: self.serial }
    }

    pub fn remove(&mut self, key: TimerKey) -> Option<W> {
        let place = self.slots.get(key.slot as usize)?.0 as usize;
        (self.heap.get(place)?.serial == key.serial).then(|| self.remove_at(place))?
    }

    pub fn next(&self) -> Option<Instant> {
        self.heap.first().map(|entry| entry.at)
    }

    pub fn pop_due(&mut self, now: Instant) -> Option<W> {
        (self.next()? <= now).then(|| self.remove_at(0))?
    }

    fn remove_at(&mut self, mut place: usize) -> Option<W> {
        let slot = self.heap[place].slot;
        let last = self.heap.pop()?;
        if place < self.heap.len() {
            // The last entry belongs near the bottom, so move the gap all the way down first.
            while let Some(left) = self.heap.get(2 * place + 1) {
                let right_first = self.heap.get(2 * place + 2).is_some_and(|right| right.precedes(left));
                let child = 2 * place + 1 + usize::from(right_first);
                self.put(place, self.heap[child]);
                place = child;
            }
            self.rise(place, last);
        }
        self.free.push(slot);
        self.slots[slot as usize].1.take()
    }

    #[inline]
    fn rise(&mut self, mut place: usize, entry: Entry) {
        while place > 0 && entry.precedes(&self.heap[(place - 1) / 2]) {
            self.put(place, self.heap[(place - 1) / 2]);
            place = (place - 1) / 2;
        }
        self.put(place, entry);
    }

    #[inline]
    fn put(&mut self, place: usize, entry: Entry) {
        self.heap[place] = entry;
        self.slots[entry.slot as usize].0 = place as u32;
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
