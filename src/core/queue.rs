//! The one wait queue: first come, first served, and any entry can leave in constant time.

const NONE: u32 = u32::MAX;

/// Names an entry. It is harmless to use one whose entry has left.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Ticket {
    index: u32,
    version: u32,
}

struct Entry<T> {
    /// `None` while the entry is free, and `next` leads to the next free one.
    item: Option<T>,
    version: u32,
    previous: u32,
    next: u32,
}

pub struct Queue<T> {
    entries: Vec<Entry<T>>,
    first: u32,
    last: u32,
    free: u32,
    length: u32,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), first: NONE, last: NONE, free: NONE, length: 0 }
    }
}

impl<T> Queue<T> {
    pub fn len(&self) -> usize {
        self.length as usize
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn get(&self, ticket: Ticket) -> Option<&T> {
        self.entries.get(ticket.index as usize).filter(|entry| entry.version == ticket.version)?.item.as_ref()
    }

    pub fn first(&self) -> Option<&T> {
        self.entries.get(self.first as usize)?.item.as_ref()
    }

    pub fn push(&mut self, item: T) -> Ticket {
        self.insert(self.last, NONE, item)
    }

    /// Puts `item` right behind that entry, or at the very front if there is none.
    pub fn push_behind(&mut self, ticket: Option<Ticket>, item: T) -> Ticket {
        let previous = ticket.filter(|&ticket| self.get(ticket).is_some()).map_or(NONE, |ticket| ticket.index);
        self.insert(previous, self.entries.get(previous as usize).map_or(self.first, |entry| entry.next), item)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.unlink(self.first, |_| NONE)
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<T> {
        self.get(ticket)?;
        self.unlink(ticket.index, |entry| entry.previous)
    }

    /// The entry in front of this one.
    pub fn before(&self, ticket: Ticket) -> Option<Ticket> {
        self.get(ticket)?;
        self.ticket(self.entries[ticket.index as usize].previous)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let entry = |index: u32| self.entries.get(index as usize);
        std::iter::successors(entry(self.first), move |it| entry(it.next)).filter_map(|entry| entry.item.as_ref())
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        for index in 0..self.entries.len() {
            if self.entries[index].item.as_ref().is_some_and(|item| !keep(item)) {
                self.unlink(index as u32, |entry| entry.previous);
            }
        }
    }

    fn ticket(&self, index: u32) -> Option<Ticket> {
        self.entries.get(index as usize).map(|entry| Ticket { index, version: entry.version })
    }

    fn insert(&mut self, previous: u32, next: u32, item: T) -> Ticket {
        let index = self.free;
        let ticket = match self.entries.get_mut(index as usize) {
            Some(entry) => {
                self.free = std::mem::replace(&mut entry.next, next);
                entry.previous = previous;
                // A free entry has no item to drop.
                std::mem::forget(entry.item.replace(item));
                Ticket { index, version: entry.version }
            }
            None => self.add_entry(previous, next, item),
        };
        *self.next_of(previous) = ticket.index;
        *self.previous_of(next) = ticket.index;
        self.length += 1;
        ticket
    }

    fn add_entry(&mut self, previous: u32, next: u32, item: T) -> Ticket {
        self.entries.push(Entry { item: Some(item), version: 0, previous, next });
        Ticket { index: self.entries.len() as u32 - 1, version: 0 }
    }

    fn unlink(&mut self, index: u32, previous: impl FnOnce(&Entry<T>) -> u32) -> Option<T> {
        let entry = self.entries.get_mut(index as usize)?;
        let (item, previous, next) = (entry.item.take(), previous(entry), entry.next);
        (entry.version, entry.next, self.free) = (entry.version.wrapping_add(1), self.free, index);
        *self.next_of(previous) = next;
        *self.previous_of(next) = previous;
        self.length -= 1;
        item
    }

    /// In these two, `NONE` stands for the queue itself, which closes the ring.
    fn next_of(&mut self, index: u32) -> &mut u32 {
        if index == NONE { &mut self.first } else { &mut self.entries[index as usize].next }
    }

    fn previous_of(&mut self, index: u32) -> &mut u32 {
        if index == NONE { &mut self.last } else { &mut self.entries[index as usize].previous }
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
        fn behaves_as_a_list(steps in prop::collection::vec((0..6u8, 0..64usize), 0..200)) {
            let (mut queue, mut tickets, mut model, mut most) = (Queue::default(), Vec::new(), Vec::new(), 0);
            for (step, number) in steps {
                let (new, old) = (tickets.len(), number % tickets.len().max(1));
                let position = model.iter().position(|&item| item == old);
                match step {
                    0 | 1 => {
                        model.push(new);
                        tickets.push(queue.push(new));
                    }
                    2 => {
                        model.insert(position.map_or(0, |position| position + 1), new);
                        tickets.push(queue.push_behind(tickets.get(old).copied(), new));
                    }
                    3 if new > 0 => prop_assert_eq!(queue.remove(tickets[old]), position.map(|at| model.remove(at))),
                    4 => prop_assert_eq!(queue.pop(), (!model.is_empty()).then(|| model.remove(0))),
                    _ => {
                        model.retain(|item| item % 7 != number);
                        queue.retain(|item| item % 7 != number);
                    }
                }
                prop_assert_eq!(queue.first(), model.first());
                most = most.max(model.len());
                prop_assert_eq!(&queue.iter().copied().collect::<Vec<_>>(), &model);
                prop_assert_eq!((queue.len(), queue.entries.len()), (model.len(), most));
            }
        }
    }
}
