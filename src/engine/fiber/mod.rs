//! Fibers, ours or not, and the stacks of execution behind them.

mod owned;

pub use owned::{Back, OwnedFiber, Work, is_allocating_stack, take_is_freeing_stack};

use super::{Class, Frame, Value, eg, sys};
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The two pointers that we may keep in every fiber, the main one included. Both start null.
#[derive(Clone, Copy)]
pub enum Slot {
    Strand,
    Call,
}

static SLOT_INDEXES: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// Returns false if other extensions have taken all the slots. For module start-up only.
pub fn reserve_slots() -> bool {
    SLOT_INDEXES.iter().all(|index| {
        // SAFETY: called at start-up, with a static name.
        let reserved = unsafe { sys::zend_get_resource_handle(c"phaenon".as_ptr()) };
        usize::try_from(reserved).map(|reserved| index.store(reserved, Relaxed)).is_ok()
    })
}

#[inline]
pub(super) fn slot(slot: Slot) -> usize {
    SLOT_INDEXES[slot as usize].load(Relaxed)
}

/// Whether PHP forbids a fiber switch here.
#[inline]
pub fn switching_is_forbidden() -> bool {
    // SAFETY: a plain read of a counter.
    unsafe { sys::zend_fiber_switch_blocked() }
}

/// Runs `code` where no destructor can switch fibers. Before PHP 8.4 none can anyway.
#[inline]
pub fn without_switching<T>(code: impl FnOnce() -> T) -> T {
    // SAFETY: both only count.
    cfg!(php84).then(|| unsafe { sys::zend_fiber_switch_block() });
    let result = code();
    // SAFETY: as above.
    cfg!(php84).then(|| unsafe { sys::zend_fiber_switch_unblock() });
    result
}

/// A stack of execution: a Fiber's, or the main one. Valid while that is running or suspended.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context(NonNull<sys::zend_fiber_context>);

impl Context {
    /// # Safety
    /// `context` must be valid.
    pub(super) unsafe fn from_raw(context: *mut sys::zend_fiber_context) -> Self {
        // SAFETY: a valid context is not null.
        Self(unsafe { NonNull::new_unchecked(context) })
    }

    pub(super) fn raw(self) -> *mut sys::zend_fiber_context {
        self.0.as_ptr()
    }

    /// Whether this is a task's, or has a scope open.
    pub fn is_in_scope(self) -> bool {
        !self.get::<()>(Slot::Strand).is_null()
    }

    #[inline]
    pub fn current() -> Self {
        // SAFETY: there is always a current context during a request.
        Self(unsafe { NonNull::new_unchecked((*eg()).current_fiber_context) })
    }

    #[inline]
    pub fn get<T>(self, which: Slot) -> *const T {
        // SAFETY: the context is valid, and the slot is ours.
        unsafe { (*self.0.as_ptr()).reserved[slot(which)].cast() }
    }

    #[inline]
    pub fn set<T>(self, which: Slot, value: *const T) {
        // SAFETY: the context is valid, and the slot is ours.
        unsafe { (*self.0.as_ptr()).reserved[slot(which)] = value.cast_mut().cast::<c_void>() };
    }

    /// `None` for the main context.
    #[inline]
    pub fn fiber(self) -> Option<Fiber> {
        // SAFETY: a context of this kind is a field of a Fiber object.
        unsafe {
            let is_fiber = (*self.0.as_ptr()).kind == sys::zend_ce_fiber.cast();
            is_fiber.then(|| Fiber(self.0.byte_sub(std::mem::offset_of!(sys::zend_fiber, context)).cast()))
        }
    }

    /// The current context, the one that resumed it, and so on down to the main one.
    #[inline]
    pub fn chain() -> impl Iterator<Item = Self> {
        std::iter::successors(Some(Self::current()), |context| {
            // SAFETY: a running Fiber's caller is running too.
            NonNull::new(unsafe { (*context.fiber()?.raw()).caller }).map(Self)
        })
    }
}

/// Any Fiber, not owned. Valid while it is running, or while its [`OwnedFiber`] lives.
#[derive(Clone, Copy, PartialEq)]
pub struct Fiber(NonNull<sys::zend_fiber>);

impl Fiber {
    #[inline]
    pub(super) fn raw(self) -> *mut sys::zend_fiber {
        self.0.as_ptr()
    }

    #[inline]
    pub fn context(self) -> Context {
        // SAFETY: a field of a valid Fiber.
        Context(unsafe { NonNull::new_unchecked(&raw mut (*self.raw()).context) })
    }

    pub fn is(self, value: &Value) -> bool {
        value.object() == Some(self.raw().cast())
    }

    /// The frame below all that this Fiber runs.
    #[inline]
    pub fn bottom(self) -> Frame {
        // SAFETY: a plain read of a valid Fiber.
        Frame::from_raw(unsafe { (*self.raw()).stack_bottom })
    }

    /// The frame in which this Fiber, which is not running, last stopped.
    pub fn top(self) -> Frame {
        // SAFETY: a plain read of a valid Fiber.
        Frame::from_raw(unsafe { (*self.raw()).execute_data })
    }

    /// Whether `Fiber::suspend()` stopped it.
    pub fn is_suspended_by_php(self) -> bool {
        // SAFETY: plain reads of a valid Fiber.
        unsafe { (*self.raw()).context.status == sys::ZEND_FIBER_STATUS_SUSPENDED && (*self.raw()).caller.is_null() }
    }

    /// Whether the engine is unwinding it because its object is being destroyed.
    pub fn is_being_destroyed(self) -> bool {
        // SAFETY: a plain read of a valid Fiber.
        u32::from(unsafe { (*self.raw()).flags }) & sys::ZEND_FIBER_FLAG_DESTROYED != 0
    }

    /// The class in which the code that this Fiber was given is written.
    pub fn origin(self) -> Option<Class> {
        // SAFETY: the callable is set (and so is alive) or undefined.
        unsafe {
            let has_callable = !Value::view(&raw const (*self.raw()).fci.function_name).is_null();
            super::function::Function::from_raw((*self.raw()).fci_cache.function_handler)
                .filter(|_| has_callable)?
                .class()
        }
    }

    /// Sets or clears the flag that keeps the engine from unwinding this Fiber at shutdown.
    #[inline]
    fn hide_from_shutdown(self, hidden: bool) {
        // SAFETY: a plain write of a valid object's flags.
        let flags = unsafe { &mut (*self.raw()).std.gc.u.type_info };
        *flags = *flags & !sys::IS_OBJ_DESTRUCTOR_CALLED | if hidden { sys::IS_OBJ_DESTRUCTOR_CALLED } else { 0 };
    }
}

/// Runs `wait` as though `base` (the main fiber, if `None`) were the current Fiber. If `wait`
/// suspends that one, the Fibers that it was running stop and go on with it, and see nothing.
#[inline(always)]
pub fn acting_as<T>(base: Option<Fiber>, wait: impl FnOnce() -> T) -> T {
    // SAFETY: a plain read of this thread's globals.
    let active = unsafe { (*eg()).active_fiber };
    if active == base.map_or(ptr::null_mut(), Fiber::raw) {
        return wait();
    }
    let carried = || Context::chain().map_while(Context::fiber).take_while(|&fiber| Some(fiber) != base);
    // A carried Fiber cannot be unwound on its own.
    carried().filter(|fiber| !fiber.is_being_destroyed()).for_each(|fiber| fiber.hide_from_shutdown(true));
    // SAFETY: `base` is running further down, and the engine saves this field at each switch.
    unsafe {
        if let Some(active) = active.as_mut() {
            active.execute_data = (*eg()).current_execute_data;
        }
        (*eg()).active_fiber = base.map_or(ptr::null_mut(), Fiber::raw);
    }
    let result = wait();
    // SAFETY: we are back in the Fiber that was active.
    unsafe { (*eg()).active_fiber = active };
    carried().filter(|fiber| !fiber.is_being_destroyed()).for_each(|fiber| fiber.hide_from_shutdown(false));
    result
}
