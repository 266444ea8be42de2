//! What a waiting call has outside PHP, such as a descriptor. A fatal error skips the `Drop` of its stack.

use crate::call::Stop;
use crate::core::{Queue, Ticket};
use crate::request_local;
use std::any::Any;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

request_local! {
    static ALL: RefCell<Queue<Rc<dyn Any>>>;
}

/// Its value is dropped with it, or else when the tasks are abandoned.
pub struct BailoutGuard<T>(Weak<T>, Ticket);

impl<T: 'static> BailoutGuard<T> {
    pub fn new(value: T) -> Self {
        let value = Rc::new(value);
        Self(Rc::downgrade(&value), ALL.with_borrow_mut(|all| all.push(value)))
    }

    /// `read` must not wait.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> Result<R, Stop> {
        self.0.upgrade().map(|value| read(&value)).ok_or(Stop::Fail(libc::EBADF))
    }

    pub fn into_inner(self) -> Result<T, Stop> {
        let value = self.0.upgrade();
        drop(self);
        value.and_then(Rc::into_inner).ok_or(Stop::Fail(libc::EBADF))
    }
}

impl<T> Drop for BailoutGuard<T> {
    fn drop(&mut self) {
        let _dropped_after_the_borrow = ALL.with_borrow_mut(|all| all.remove(self.1));
    }
}

pub fn drop_all() {
    while ALL.with_borrow_mut(Queue::pop).is_some() {}
}
