//! Loading memory ahead of its use. With hundreds of tasks, all that one needs is cold when its turn
//! comes, and the misses would otherwise be taken one by one.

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
