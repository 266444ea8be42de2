//! Loading memory ahead of its use. With hundreds of tasks, all that one needs is cold when its turn
//! comes, and the misses would otherwise be taken one by one.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

const LINE: usize = 64;

/// Only a hint: the memory need not exist.
#[inline]
pub fn prefetch(address: usize, length: usize) {
    for _line in (0..length).step_by(LINE).map(|offset| address.wrapping_add(offset)) {
        // SAFETY: a prefetch never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(std::ptr::without_provenance(_line), std::arch::x86_64::_MM_HINT_T0)
        };
    }
}

#[inline]
pub fn prefetch_shared<T>(shared: &Rc<T>) {
    const COUNTS: usize = 2 * size_of::<usize>();
    prefetch(Rc::as_ptr(shared).addr() - COUNTS, size_of::<T>() + LINE);
}

/// Where the links of a long list were lately, so that a walk can load them all at once.
#[derive(Default)]
pub struct Trail {
    links: RefCell<Box<[usize]>>,
    walks: Cell<u8>,
}

impl Trail {
    /// For just before a walk that reads `length` bytes, at most a line, at each of `links`. Those are only
    /// noted now and then, and never for a list that is walked just a few times.
    #[inline(always)]
    pub fn prefetch(&self, links: impl Iterator<Item = usize>, length: usize) {
        const FIRST_NOTED: u8 = 8;
        const NOTED_EVERY: u8 = 128;
        for &link in self.links.borrow().iter() {
            prefetch(link, 1);
            prefetch(link + length - 1, 1);
        }
        if self.walks.replace(self.walks.get().wrapping_add(1)) % NOTED_EVERY == FIRST_NOTED {
            self.note(links);
        }
    }

    #[cold]
    #[inline(never)]
    fn note(&self, links: impl Iterator<Item = usize>) {
        const SHORT: usize = 12;
        const MOST: usize = 256;
        let links: Box<_> = links.take(MOST).collect();
        self.links.replace(if links.len() > SHORT { links } else { Box::default() });
    }
}

/// Where the objects are that a task will touch as soon as its wait on a socket ends.
#[derive(Clone, Copy, Default)]
pub struct WorkingSet {
    pub lock: usize,
    /// The resource, the stream, its socket and its read buffer.
    pub stream: [usize; 4],
    pub waiters: usize,
    /// The task's own, which the gate looks at before each wait.
    pub closure: usize,
}

impl WorkingSet {
    #[inline]
    pub fn prefetch(&self) {
        if self.lock != 0 {
            let [resource, stream, socket, buffer] = self.stream;
            [resource, socket, self.waiters].into_iter().for_each(|small| prefetch(small, LINE));
            prefetch(self.closure, 3 * LINE);
            prefetch(buffer, 2 * LINE);
            prefetch(self.lock, 3 * LINE);
            prefetch(stream, 4 * LINE);
        }
    }
}
