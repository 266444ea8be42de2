//! Real `Fiber` objects that run Rust code, and switching to and from them.

use super::{Fiber, StackId, acting_as};
use crate::engine::frame::SLOTS;
use crate::engine::{Class, PhpResult, Thrown, Value, eg, ffi};
use ext_php_rs::zend::{CatchError, try_catch_first};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

/// A task's first page of PHP frames, the largest size that PHP's allocator packs tightly. A plain
/// Fiber starts with 16 KiB, so that 8,000 of them exceed the default `memory_limit`.
const FIRST_VM_PAGE: usize = 3072;
const LATER_VM_PAGES: usize = 16 * 1024;
const VM_PAGE_HEADER: usize = size_of::<ffi::_zend_vm_stack>().div_ceil(size_of::<ffi::zval>());

/// How a Fiber came back to the code that resumed it.
pub enum Back {
    Normally,
    Throwing(Thrown),
    /// The caller must go on with [`crate::engine::bail_out`].
    BailingOut,
}

/// Switches to `context`, and returns when something switches back.
///
/// # Safety
/// `context` must be suspended or new, and expect what is sent.
#[inline(always)]
unsafe fn switch(context: *mut ffi::zend_fiber_context, throwing: Option<Thrown>) -> Back {
    // SAFETY: the transfer owns its value on the way there and on the way back.
    unsafe {
        let mut transfer: ffi::zend_fiber_transfer = std::mem::zeroed();
        transfer.context = context;
        transfer.value.u1.type_info = ffi::IS_NULL;
        if let Some(thrown) = throwing {
            transfer.flags = ffi::ZEND_FIBER_TRANSFER_FLAG_ERROR as u8;
            thrown.value().clone().move_to(&mut transfer.value);
        }
        ffi::zend_fiber_switch_context(&mut transfer);
        let value = ptr::read((&raw const transfer.value).cast::<Value>());
        match u32::from(transfer.flags) {
            0 => Back::Normally,
            ffi::ZEND_FIBER_TRANSFER_FLAG_ERROR => Back::Throwing(Thrown::from_engine(value)),
            _ => Back::BailingOut,
        }
    }
}

thread_local! {
    static ALLOCATING_STACK: Cell<bool> = const { Cell::new(false) };
    static FREEING_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Whether the mapping that PHP is about to remove is the C stack of one of our Fibers. It says so
/// only once.
pub fn take_is_freeing_stack() -> bool {
    FREEING_STACK.replace(false)
}

/// Whether PHP is mapping the C stack of one of our Fibers right now.
pub fn is_allocating_stack() -> bool {
    ALLOCATING_STACK.get()
}

/// What one of our Fibers runs.
pub trait Work {
    fn run() -> PhpResult;
}

/// The address of an [`OwnedFiber`].
#[derive(Clone, Copy, PartialEq)]
pub struct FiberId(NonNull<ffi::zend_fiber>);

/// A Fiber of ours. The engine never unwinds it: it ends by itself or is discarded.
pub struct OwnedFiber(Value);

impl OwnedFiber {
    /// A Fiber that runs `W` when it is first resumed. Fails if its stack cannot be mapped.
    pub fn new<W: Work>() -> PhpResult<Self> {
        // SAFETY: PHP registers the class at start-up.
        let owned = Self(unsafe { Class::from_raw(ffi::zend_ce_fiber) }.allocate()?);
        let fiber = owned.fiber().raw();
        owned.fiber().hide_from_shutdown(true);
        ALLOCATING_STACK.set(true);
        // SAFETY: what `Fiber::start()` does to a new object, with our entry point. It throws on failure.
        unsafe {
            Value::null().move_to(&raw mut (*fiber).result);
            Value::null().move_to(&raw mut (*fiber).fci.function_name);
            let size = (*eg()).fiber_stack_size;
            ffi::zend_fiber_init_context(
                &raw mut (*fiber).context,
                ffi::zend_ce_fiber.cast(),
                Some(enter::<W>),
                size as _,
            );
            (*fiber).previous = &raw mut (*fiber).context;
        }
        ALLOCATING_STACK.set(false);
        Thrown::check().map(|()| owned)
    }

    pub fn fiber(&self) -> Fiber<'_> {
        // SAFETY: `self.0` is a Fiber object.
        Fiber(unsafe { NonNull::new_unchecked((*self.0.raw()).value.obj.cast()) }, PhantomData)
    }

    pub fn id(&self) -> FiberId {
        FiberId(self.fiber().0)
    }

    /// Whether PHP code holds this Fiber, strongly or weakly, and so could tie data to it.
    pub fn is_known_to_php(&self) -> bool {
        // SAFETY: plain reads of a valid object.
        unsafe {
            let header = (*self.fiber().raw()).std.gc;
            header.refcount > 1 || header.u.type_info & ffi::IS_OBJ_WEAKLY_REFERENCED != 0
        }
    }

    /// Runs the Fiber until it stops or ends.
    ///
    /// # Safety
    /// It must be new or parked; or, if `throwing` is given, suspended by PHP.
    pub unsafe fn resume(&self, throwing: Option<Thrown>) -> Back {
        let fiber = self.fiber().raw();
        // SAFETY: what `Fiber::resume()` does, given the caller's promise.
        unsafe {
            let active = (*eg()).active_fiber;
            if let Some(active) = active.as_mut() {
                active.execute_data = (*eg()).current_execute_data;
            }
            (*fiber).caller = (*eg()).current_fiber_context;
            (*eg()).active_fiber = fiber;
            let back = switch((*fiber).previous, throwing);
            (*eg()).active_fiber = if matches!(back, Back::BailingOut) { ptr::null_mut() } else { active };
            back
        }
    }

    /// Whether `stack` is the one that this running Fiber goes back to.
    pub fn was_resumed_from(&self, stack: StackId) -> bool {
        // SAFETY: a plain read of a valid Fiber.
        unsafe { (*self.fiber().raw()).caller == stack.0.as_ptr() }
    }

    /// Stops this Fiber, which must be running, and goes back to whoever resumed it;
    /// or on to `successor`, which then goes back there in its place.
    ///
    /// # Safety
    /// `successor` must be parked, and outlive its run.
    #[inline(always)]
    pub unsafe fn park(&self, successor: Option<FiberId>) {
        let fiber = self.fiber().raw();
        // SAFETY: what `Fiber::suspend()` does, and the successor restores its own globals. The caller field
        // stays set, so that PHP code sees a running Fiber and cannot resume it.
        acting_as(self.fiber().stack().id(), || unsafe {
            (*fiber).previous = (*eg()).current_fiber_context;
            (*fiber).execute_data = (*eg()).current_execute_data;
            (*(*fiber).stack_bottom).prev_execute_data = ptr::null_mut();
            let destination = successor.map_or((*fiber).caller, |successor| {
                (*successor.0.as_ptr()).caller = (*fiber).caller;
                (*successor.0.as_ptr()).previous
            });
            switch(destination, None);
        });
    }

    /// Unmaps the stack of a stopped Fiber that will never go on. Its PHP frames are freed only if
    /// it `is_idle`: generators may point into them, and the end of the request frees them anyway.
    ///
    /// # Safety
    /// It must not be running or be resumed again.
    pub unsafe fn discard(&self, is_idle: bool) {
        let fiber = self.fiber().raw();
        // SAFETY: the caller's promise; a dead Fiber's stack is already gone.
        unsafe {
            if (*fiber).context.status != ffi::ZEND_FIBER_STATUS_DEAD {
                (*fiber).context.status = ffi::ZEND_FIBER_STATUS_DEAD;
                if !is_idle {
                    (*fiber).vm_stack = ptr::null_mut();
                }
                ffi::zend_fiber_destroy_context(&raw mut (*fiber).context);
            }
        }
    }
}

/// The bottom of one of our Fibers: sets up a PHP stack as the engine does for its own.
unsafe extern "C" fn enter<W: Work>(transfer: *mut ffi::zend_fiber_transfer) {
    // SAFETY: all zeros but for the type is the nameless function at the bottom of every Fiber.
    static mut BOTTOM: ffi::zend_function = unsafe {
        let mut function: ffi::zend_function = std::mem::zeroed();
        function.type_ = ffi::ZEND_INTERNAL_FUNCTION as u8;
        function
    };
    // SAFETY: `resume` made our Fiber the active one, and the switch saved the globals set here.
    unsafe {
        let fiber = (*eg()).active_fiber;
        (*fiber).context.cleanup = Some(clean_up);
        (*eg()).vm_stack = ptr::null_mut();
        #[cfg(php_stack_limit)]
        {
            (*eg()).stack_base = ffi::zend_fiber_stack_base((*fiber).context.stack);
            (*eg()).stack_limit = ffi::zend_fiber_stack_limit((*fiber).context.stack);
        }
        let outcome = try_catch_first(|| {
            let fiber = (*eg()).active_fiber;
            let page = ffi::_ecalloc(1, FIRST_VM_PAGE).cast::<ffi::_zend_vm_stack>();
            (*page).top = page.cast::<ffi::zval>().add(VM_PAGE_HEADER);
            (*page).end = page.byte_add(FIRST_VM_PAGE).cast();
            let bottom = (*page).top.cast::<ffi::zend_execute_data>();
            (*bottom).func = &raw mut BOTTOM;
            ((*fiber).vm_stack, (*fiber).execute_data, (*fiber).stack_bottom) = (page, bottom, bottom);
            (*eg()).vm_stack = page;
            (*eg()).vm_stack_top = (*page).top.add(SLOTS);
            (*eg()).vm_stack_end = (*page).end;
            (*eg()).vm_stack_page_size = LATER_VM_PAGES;
            (*eg()).current_execute_data = bottom;
            (*eg()).jit_trace_num = 0;
            W::run()
        });
        let outcome = match outcome {
            Err(CatchError::Bailout) => None,
            other => Some(other.unwrap_or_else(|_| Err(Thrown::internal_error()))),
        };
        match outcome {
            Some(Ok(())) => {}
            Some(Err(thrown)) => {
                (*fiber).flags |= ffi::ZEND_FIBER_FLAG_THREW as u8;
                (*transfer).flags = ffi::ZEND_FIBER_TRANSFER_FLAG_ERROR as u8;
                thrown.value().clone().move_to(&raw mut (*transfer).value);
            }
            None => {
                (*fiber).flags |= ffi::ZEND_FIBER_FLAG_BAILOUT as u8;
                (*transfer).flags = ffi::ZEND_FIBER_TRANSFER_FLAG_BAILOUT as u8;
            }
        }
        (*fiber).vm_stack = (*eg()).vm_stack;
        (*transfer).context = (*fiber).caller;
    }
}

/// Frees a dead Fiber's PHP stack, from outside it.
unsafe extern "C" fn clean_up(context: *mut ffi::zend_fiber_context) {
    // SAFETY: only our Fibers have this callback, and each owns its list of pages.
    unsafe {
        let fiber = context.byte_sub(std::mem::offset_of!(ffi::zend_fiber, context)).cast::<ffi::zend_fiber>();
        let running = ptr::replace(&raw mut (*eg()).vm_stack, (*fiber).vm_stack);
        ffi::zend_vm_stack_destroy();
        (*eg()).vm_stack = running;
        (*fiber).vm_stack = ptr::null_mut();
        (*fiber).execute_data = ptr::null_mut();
        (*fiber).stack_bottom = ptr::null_mut();
        (*fiber).caller = ptr::null_mut();
    }
    // The engine unmaps the C stack next.
    FREEING_STACK.set(true);
}
