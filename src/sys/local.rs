//! Thread-local storage that costs one thread no call.
//!
//! In a shared library each use of a `thread_local!` calls the loader, and a wait uses a dozen. Most
//! processes run PHP on one thread, which gets plain statics instead.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::LocalKey;

/// Declares a [`Local`], as `thread_local!` would. One with a `const` value is quicker to reach.
#[macro_export]
macro_rules! local {
    ($(#[$doc:meta])* static $name:ident: $type:ty = const $initial:block) => {
        $(#[$doc])*
        static $name: $crate::sys::Local<$type, std::mem::ManuallyDrop<$type>> = {
            thread_local!(static OTHERS: $type = const $initial);
            $crate::sys::Local::new(std::mem::ManuallyDrop::new($initial), &OTHERS)
        };
    };
    ($(#[$doc:meta])* static $name:ident: $type:ty = $initial:expr) => {
        $(#[$doc])*
        static $name: $crate::sys::Local<$type, std::cell::LazyCell<$type>> = {
            fn initial() -> $type {
                $initial
            }
            thread_local!(static OTHERS: $type = initial());
            $crate::sys::Local::new(std::cell::LazyCell::new(initial), &OTHERS)
        };
    };
}

/// Never changed once it is set.
static FAVOURITE: AtomicUsize = AtomicUsize::new(0);

/// Not 0, and unlike that of any other living thread.
fn this_thread() -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ABI has each thread's control block start with its own address.
    unsafe {
        let address;
        std::arch::asm!("mov {}, fs:0", out(reg) address, options(pure, nomem, nostack, preserves_flags));
        address
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        nix::sys::pthread::pthread_self() as usize
    }
}

/// Gives the statics to this thread, unless another has them. It must not have used a [`Local`] before.
pub fn favour_this_thread() {
    _ = FAVOURITE.compare_exchange(0, this_thread(), Relaxed, Relaxed);
}

/// `H` holds the favourite thread's value.
pub struct Local<T: 'static, H> {
    favourite: H,
    others: &'static LocalKey<T>,
}

// SAFETY: only one thread ever reaches `favourite`.
unsafe impl<T, H> Sync for Local<T, H> {}

impl<T, H: Deref<Target = T>> Local<T, H> {
    pub const fn new(favourite: H, others: &'static LocalKey<T>) -> Self {
        Self { favourite, others }
    }

    pub fn with<R>(&self, act: impl FnOnce(&T) -> R) -> R {
        let value = if FAVOURITE.load(Relaxed) == this_thread() { &raw const *self.favourite } else { self.of_other() };
        // SAFETY: a thread's value lasts until the thread ends.
        act(unsafe { &*value })
    }

    #[cold]
    fn of_other(&self) -> *const T {
        self.others.with(std::ptr::from_ref)
    }

    /// `None` if the thread is ending, and its value has gone.
    pub fn try_with<R>(&self, act: impl FnOnce(&T) -> R) -> Option<R> {
        if FAVOURITE.load(Relaxed) == this_thread() { Some(self.with(act)) } else { self.others.try_with(act).ok() }
    }
}

impl<T, H: Deref<Target = Cell<T>>> Local<Cell<T>, H> {
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    pub fn replace(&self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }
}

impl<T, H: Deref<Target = RefCell<T>>> Local<RefCell<T>, H> {
    pub fn with_borrow<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        self.with(|cell| read(&cell.borrow()))
    }

    pub fn with_borrow_mut<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| act(&mut cell.borrow_mut()))
    }

    pub fn replace(&self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }
}
