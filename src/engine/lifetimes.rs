//! Statics that forget their value when the request, or the run of the module, that set it is over.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};

/// Declares `Cell`s and `RefCell`s, used like those of `thread_local!`, which go back to their default
/// after each request. Their values are dropped when no PHP code can run any more.
#[macro_export]
macro_rules! request_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty $(= $constant:expr)?;)*) => {$(
        $crate::request_local!(@declare $(#[$doc])* $name: $type $(= $constant)?);
        #[cfg(not(test))]
        inventory::submit!($crate::engine::lifetimes::Reset(|| _ = $name.take()));
    )*};
    (@declare $(#[$doc:meta])* $name:ident: $type:ty) => {
        $crate::local!($(#[$doc])* static $name: $type = <$type>::default());
    };
    (@declare $(#[$doc:meta])* $name:ident: $type:ty = $constant:expr) => {
        $crate::local!($(#[$doc])* static $name: $type = const { <$type>::new($constant) });
    };
}

/// Can be given its default value again while it is shared.
pub trait Resettable {
    fn reset(&self);
}

impl<T: Default> Resettable for Cell<T> {
    fn reset(&self) {
        self.take();
    }
}

impl<T: Default> Resettable for RefCell<T> {
    fn reset(&self) {
        self.take();
    }
}

/// Declares a struct that is [`Resettable`] because all its fields are.
#[macro_export]
macro_rules! resettable {
    ($(#[$doc:meta])* $public:vis struct $name:ident { $($(#[$field_doc:meta])* $seen:vis $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Default)]
        $public struct $name { $($(#[$field_doc])* $seen $field: $type,)* }

        impl $crate::engine::lifetimes::Resettable for $name {
            fn reset(&self) {
                $($crate::engine::lifetimes::Resettable::reset(&self.$field);)*
            }
        }
    };
}

pub struct Reset(pub fn());

inventory::collect!(Reset);

pub fn reset_request_locals() {
    inventory::iter::<Reset>.into_iter().for_each(|reset| reset.0());
}

static MODULE_STARTS: AtomicU32 = AtomicU32::new(0);

pub fn note_module_start() {
    MODULE_STARTS.fetch_add(1, SeqCst);
}

/// A value that is set once each time the module starts. Apache and FrankenPHP unload PHP's
/// extensions and libraries while this one stays mapped, so no address in them lasts longer.
pub struct ModuleLocal<T>(AtomicPtr<(u32, T)>);

impl<T: 'static> ModuleLocal<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> Option<&'static T>
    where
        T: Sync,
    {
        // SAFETY: the pointer is null or comes from `get_or_init`, and is never freed.
        let (start, value) = unsafe { self.0.load(SeqCst).as_ref() }?;
        (*start == MODULE_STARTS.load(SeqCst)).then_some(value)
    }

    /// Of two threads that both find it unset, the first to finish wins.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T
    where
        T: Sync,
    {
        self.get().unwrap_or_else(|| self.init(make))
    }

    fn init(&self, make: impl FnOnce() -> T) -> &'static T
    where
        T: Sync,
    {
        let stale = self.0.load(SeqCst);
        self.get().unwrap_or_else(|| {
            let fresh = Box::into_raw(Box::new((MODULE_STARTS.load(SeqCst), make())));
            _ = self.0.compare_exchange(stale, fresh, SeqCst, SeqCst);
            self.get().expect("it has just been set")
        })
    }
}

/// A table of C function pointers, with constant labels and offsets.
pub(super) struct FunctionTable<T>(pub T);

// SAFETY: this module's children wrap only such tables, and never write to them.
unsafe impl<T> Sync for FunctionTable<T> {}
