//! Fibers, ours or not, and the stacks of execution behind them.

pub mod observers;
mod owned;

pub use owned::{Back, FiberId, OwnedFiber, Work, is_allocating_stack, take_is_freeing_stack};

use super::slots::{Slot, slot};
use super::{Class, FrameId, Value, eg, ffi};
use crate::request_local;
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

/// Whether PHP forbids a fiber switch here.
pub fn switching_is_forbidden() -> bool {
    // SAFETY: a plain read of a counter.
    unsafe { ffi::zend_fiber_switch_blocked() }
}

request_local! {
    /// How many of the bans on switching are ours.
    static OWN_BANS: Cell<u32> = 0;
}

/// Runs `code` with Fiber switches forbidden, so that its waits block.
pub fn without_switching<T>(code: impl FnOnce() -> T) -> T {
    OWN_BANS.set(OWN_BANS.get() + 1);
    // SAFETY: it only counts.
    unsafe { ffi::zend_fiber_switch_block() };
    let result = code();
    // SAFETY: as above.
    unsafe { ffi::zend_fiber_switch_unblock() };
    OWN_BANS.set(OWN_BANS.get() - 1);
    result
}

/// Whether [`lifting_ban`] would let code switch here.
pub fn can_lift_ban() -> bool {
    OWN_BANS.get() == 0
}

/// Runs `wait` without the engine's ban on switching, which in destructors before PHP 8.4 and in
/// signal handlers keeps a Fiber from being suspended for good. Our waits always come back.
pub fn lifting_ban<T>(wait: impl FnOnce() -> T) -> T {
    let mut bans = 0;
    while switching_is_forbidden() && can_lift_ban() {
        // SAFETY: it only counts, and the count is above zero.
        unsafe { ffi::zend_fiber_switch_unblock() };
        bans += 1;
    }
    let result = wait();
    // SAFETY: it only counts.
    (0..bans).for_each(|_| unsafe { ffi::zend_fiber_switch_block() });
    result
}

/// The address of a [`Stack`]. It can be kept and compared, but not read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StackId(NonNull<ffi::zend_fiber_context>);

impl StackId {
    pub fn current() -> Self {
        // SAFETY: there is always a current stack during a request.
        Self(unsafe { NonNull::new_unchecked((*eg()).current_fiber_context) })
    }

    /// Lets `read` see the Fiber with this stack, if that is running or has resumed the one that is.
    pub fn with_running_fiber<T>(self, read: impl FnOnce(Fiber) -> T) -> Option<T> {
        Stack::with_current(|top| top.and_resumers().find(|stack| stack.id() == self)?.fiber().map(read))
    }

    /// Whether it is the current stack, or has resumed that.
    pub fn is_running(self) -> bool {
        Stack::with_current(|top| top.and_resumers().any(|stack| stack.id() == self))
    }
}

/// A stack of execution that exists for `'a`: a Fiber's, or the main one.
#[derive(Clone, Copy)]
pub struct Stack<'a>(NonNull<ffi::zend_fiber_context>, PhantomData<&'a ffi::zend_fiber_context>);

impl<'a> Stack<'a> {
    /// # Safety
    /// `context` must be valid for `'a`.
    pub(super) unsafe fn from_raw(context: *mut ffi::zend_fiber_context) -> Self {
        debug_assert!(!context.is_null());
        // SAFETY: a valid context is not null.
        Self(unsafe { NonNull::new_unchecked(context) }, PhantomData)
    }

    pub fn with_current<T>(read: impl FnOnce(Stack) -> T) -> T {
        // SAFETY: `read` runs on this very stack.
        read(unsafe { Stack::from_raw((*eg()).current_fiber_context) })
    }

    pub fn id(self) -> StackId {
        StackId(self.0)
    }

    pub(super) fn raw(self) -> *mut ffi::zend_fiber_context {
        self.0.as_ptr()
    }

    /// Whether this is a task's, or has a scope open.
    pub fn is_in_scope(self) -> bool {
        !self.get(Slot::Task).is_null()
    }

    pub fn get(self, which: Slot) -> *const c_void {
        // SAFETY: the stack is valid, and the slot is ours.
        unsafe { (*self.raw()).reserved[slot(which)] }
    }

    /// # Safety
    /// `value` must be null, or what the slot's one reader takes it for, until it is replaced.
    pub unsafe fn set(self, which: Slot, value: *const c_void) {
        // SAFETY: the stack is valid, and the slot is ours.
        unsafe { (*self.raw()).reserved[slot(which)] = value.cast_mut() };
    }

    pub fn clear(self, which: Slot) {
        // SAFETY: null is always allowed.
        unsafe { self.set(which, ptr::null()) };
    }

    /// `None` for the main stack.
    pub fn fiber(self) -> Option<Fiber<'a>> {
        // SAFETY: a context of this kind is a field of a Fiber object.
        unsafe {
            let is_fiber = (*self.raw()).kind == ffi::zend_ce_fiber.cast();
            is_fiber.then(|| Fiber(self.0.byte_sub(std::mem::offset_of!(ffi::zend_fiber, context)).cast(), PhantomData))
        }
    }

    /// This running stack, the one that resumed it, and so on down to the main one.
    pub fn and_resumers(self) -> impl Iterator<Item = Self> {
        debug_assert!(self.id() == StackId::current());
        // SAFETY: it is running.
        unsafe { Self::chain(Some(self).filter(|stack| stack.id() == StackId::current())) }
    }

    /// # Safety
    /// `top` must be running, or be where a switch is going.
    pub(super) unsafe fn chain(top: Option<Self>) -> impl Iterator<Item = Self> {
        std::iter::successors(top, |stack| {
            // SAFETY: a running Fiber's caller is running too.
            NonNull::new(unsafe { (*stack.fiber()?.raw()).caller }).map(|caller| Self(caller, PhantomData))
        })
    }
}

/// Any Fiber that exists for `'a`.
#[derive(Clone, Copy)]
pub struct Fiber<'a>(NonNull<ffi::zend_fiber>, PhantomData<&'a ffi::zend_fiber>);

impl<'a> Fiber<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        // SAFETY: PHP registers the class, which is final, at start-up.
        let is_fiber = object.class()?.raw() == unsafe { ffi::zend_ce_fiber };
        NonNull::new(object.object()?.cast()).filter(|_| is_fiber).map(|fiber| Self(fiber, PhantomData))
    }

    pub(super) fn raw(self) -> *mut ffi::zend_fiber {
        self.0.as_ptr()
    }

    pub fn stack(self) -> Stack<'a> {
        // SAFETY: a field of a valid Fiber.
        unsafe { Stack::from_raw(&raw mut (*self.raw()).context) }
    }

    /// The frame below all that this Fiber runs.
    pub fn bottom(self) -> FrameId {
        // SAFETY: a plain read of a valid Fiber.
        FrameId(unsafe { (*self.raw()).stack_bottom })
    }

    /// The frame in which this Fiber, which is not running, last stopped.
    pub fn top(self) -> FrameId {
        // SAFETY: a plain read of a valid Fiber.
        FrameId(unsafe { (*self.raw()).execute_data })
    }

    /// Whether PHP code made it. Ours were given no callable.
    fn is_plain(self) -> bool {
        // SAFETY: a plain read of a valid Fiber.
        unsafe { (*self.raw()).fci.size != 0 }
    }

    /// Whether `Fiber::suspend()` stopped it.
    pub fn is_suspended_by_php(self) -> bool {
        // SAFETY: plain reads of a valid Fiber.
        unsafe { (*self.raw()).context.status == ffi::ZEND_FIBER_STATUS_SUSPENDED && (*self.raw()).caller.is_null() }
    }

    /// Whether the engine is unwinding it because its object is being destroyed.
    pub fn is_being_destroyed(self) -> bool {
        // SAFETY: a plain read of a valid Fiber.
        u32::from(unsafe { (*self.raw()).flags }) & ffi::ZEND_FIBER_FLAG_DESTROYED != 0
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
    fn hide_from_shutdown(self, hidden: bool) {
        // SAFETY: a plain write of a valid object's flags.
        let flags = unsafe { &mut (*self.raw()).std.gc.u.type_info };
        *flags = *flags & !ffi::IS_OBJ_DESTRUCTOR_CALLED | if hidden { ffi::IS_OBJ_DESTRUCTOR_CALLED } else { 0 };
    }
}

/// Runs `wait` as though `base`, which must be running, were the current stack. If `wait` suspends
/// that one, the Fibers that it was running stop and go on with it, and see nothing.
#[inline(always)]
pub fn acting_as<T>(base: StackId, wait: impl FnOnce() -> T) -> T {
    if base == StackId::current() {
        return wait();
    }
    let active = carry(base, true);
    let result = wait();
    // SAFETY: we are back in the Fiber that was active.
    unsafe { (*eg()).active_fiber = active };
    carry(base, false);
    result
}

/// Begins or ends the carrying of the Fibers above `base`, and returns the one that was active.
#[cold]
fn carry(base: StackId, begins: bool) -> *mut ffi::zend_fiber {
    assert!(base.is_running());
    // A carried Fiber cannot be unwound on its own.
    Stack::with_current(|top| {
        let carried = top.and_resumers().take_while(|stack| stack.id() != base).filter_map(Stack::fiber);
        carried.filter(|fiber| !fiber.is_being_destroyed()).for_each(|fiber| fiber.hide_from_shutdown(begins));
    });
    // SAFETY: `base` is running further down, and the engine saves this field at each switch.
    unsafe {
        let active = (*eg()).active_fiber;
        if begins {
            active.as_mut().into_iter().for_each(|active| active.execute_data = (*eg()).current_execute_data);
            (*eg()).active_fiber = base.with_running_fiber(|fiber| fiber.raw()).unwrap_or(ptr::null_mut());
        }
        active
    }
}
