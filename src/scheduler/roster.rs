//! A set of shared items from which any one leaves in constant time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// An item that is on at most one roster at a time, and remembers its place there.
pub trait Seated {
    fn seat(&self) -> &Cell<usize>;
    /// Lists are ordered by this.
    fn serial(&self) -> u64;
}

pub struct Roster<T>(RefCell<Vec<Rc<T>>>);

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Seated> Roster<T> {
    #[inline]
    pub fn add(&self, item: &Rc<T>) {
        let mut items = self.0.borrow_mut();
        item.seat().set(items.len());
        items.push(item.clone());
    }

    /// Does nothing if `item` is not on this roster.
    #[inline]
    pub fn remove(&self, item: &Rc<T>) {
        let (mut items, seat) = (self.0.borrow_mut(), item.seat().get());
        if items.get(seat).is_some_and(|seated| Rc::ptr_eq(seated, item)) {
            items.swap_remove(seat);
            items.get(seat).inspect(|moved| moved.seat().set(seat));
        }
    }

    pub fn list(&self) -> Vec<Rc<T>> {
        let mut items = self.0.borrow().clone();
        items.sort_unstable_by_key(|item| item.serial());
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Seated for (u64, Cell<usize>) {
        fn seat(&self) -> &Cell<usize> {
            &self.1
        }

        fn serial(&self) -> u64 {
            self.0
        }
    }

    #[test]
    fn lists_who_is_left_in_order_and_ignores_strangers() {
        let (roster, items) = (Roster::default(), [0, 1, 2, 3].map(|id| Rc::new((id, Cell::new(0)))));
        items.iter().for_each(|item| roster.add(item));
        [0, 0, 2].iter().for_each(|&id| roster.remove(&items[id]));
        assert_eq!(roster.list().iter().map(|item| item.0).collect::<Vec<_>>(), [1, 3]);
    }
}
