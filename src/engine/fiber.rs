//! Real `Fiber` objects that run Rust code, and switching to and from them.

use super::frame::SLOTS;
use super::{Class, Frame, PhpResult, Thrown, Value, eg, sys};
use ext_php_rs::zend::{CatchError, try_catch_first};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A task's first page of PHP frames, the largest size that PHP's allocator packs tightly. A plain
/// Fiber starts with 16 KiB, so that 8,000 of them exceed the default `memory_limit`.
const FIRST_VM_PAGE: usize = 3072;
const LATER_VM_PAGES: usize = 16 * 1024;
/// About how much of each stack a task that waits in a hooked call is using.
const C_STACK_IN_USE: usize = 2560;
const PHP_STACK_IN_USE: usize = 768;
const VM_PAGE_HEADER: usize = size_of::<sys::_zend_vm_stack>().div_ceil(size_of::<sys::zval>());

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

/// How a Fiber came back to the code that resumed it.
pub enum Back {
    Normally,
    Throwing(Thrown),
    /// The caller must go on with [`super::bail_out`].
    BailingOut,
}

/// Switches to `context`, and returns when something switches back.
///
/// # Safety
/// `context` must be suspended or new, and expect what is sent.
#[inline]
unsafe fn switch(context: *mut sys::zend_fiber_context, throwing: Option<Thrown>) -> Back {
    // SAFETY: the transfer owns its value on the way there and on the way back.
    unsafe {
        let mut transfer: sys::zend_fiber_transfer = std::mem::zeroed();
        transfer.context = context;
        transfer.value.u1.type_info = sys::IS_NULL;
        if let Some(thrown) = throwing {
            transfer.flags = sys::ZEND_FIBER_TRANSFER_FLAG_ERROR as u8;
            thrown.value().clone().move_to(&mut transfer.value);
        }
        sys::zend_fiber_switch_context(&mut transfer);
        let value = ptr::read((&raw const transfer.value).cast::<Value>());
        match u32::from(transfer.flags) {
            0 => Back::Normally,
            sys::ZEND_FIBER_TRANSFER_FLAG_ERROR => Back::Throwing(Thrown::from_engine(value)),
            _ => Back::BailingOut,
        }
    }
}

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
#[inline]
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

#[inline]
fn prefetch(start: *const i8, length: usize) {
    for _line in (0..length).step_by(64).map(|offset| start.wrapping_add(offset)) {
        // SAFETY: a prefetch never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(_line, std::arch::x86_64::_MM_HINT_T0)
        };
    }
}

/// What one of our Fibers runs.
pub trait Work {
    fn run() -> PhpResult;
}

/// A Fiber of ours. The engine never unwinds it: it ends by itself or is discarded.
pub struct OwnedFiber(Value);

impl OwnedFiber {
    /// A Fiber that runs `W` when it is first resumed. Fails if its stack cannot be mapped.
    pub fn new<W: Work>() -> PhpResult<Self> {
        // SAFETY: PHP registers the class at start-up.
        let owned = Self(unsafe { Class::from_raw(sys::zend_ce_fiber) }.allocate()?);
        let fiber = owned.fiber().raw();
        owned.fiber().hide_from_shutdown(true);
        ALLOCATING_STACK.set(true);
        // SAFETY: what `Fiber::start()` does to a new object, with our entry point. It throws on failure.
        unsafe {
            Value::null().move_to(&raw mut (*fiber).result);
            Value::null().move_to(&raw mut (*fiber).fci.function_name);
            let size = (*eg()).fiber_stack_size;
            sys::zend_fiber_init_context(
                &raw mut (*fiber).context,
                sys::zend_ce_fiber.cast(),
                Some(enter::<W>),
                size as _,
            );
            (*fiber).previous = &raw mut (*fiber).context;
        }
        ALLOCATING_STACK.set(false);
        Thrown::check().map(|()| owned)
    }

    #[inline]
    pub fn fiber(&self) -> Fiber {
        // SAFETY: `self.0` is a Fiber object.
        Fiber(unsafe { NonNull::new_unchecked((*self.0.raw()).value.obj.cast()) })
    }

    /// Whether PHP code holds this Fiber, strongly or weakly, and so could tie data to it.
    #[inline]
    pub fn is_known_to_php(&self) -> bool {
        // SAFETY: plain reads of a valid object.
        unsafe {
            let header = (*self.fiber().raw()).std.gc;
            header.refcount > 1 || header.u.type_info & sys::IS_OBJ_WEAKLY_REFERENCED != 0
        }
    }

    /// Runs the Fiber until it stops or ends.
    ///
    /// # Safety
    /// It must be new or parked; or, if `throwing` is given, suspended by PHP.
    #[inline]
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

    /// Starts to load what resuming this parked Fiber will touch. With hundreds of tasks each stack
    /// is cold when its turn comes, and the misses would otherwise be taken one by one.
    #[inline]
    pub fn prefetch(&self) {
        let fiber = self.fiber().raw();
        // SAFETY: plain reads of a valid Fiber. The addresses are only hints.
        let (c_stack, php_stack) = unsafe { ((*fiber).context.handle, (*fiber).stack_bottom) };
        prefetch(c_stack.cast(), C_STACK_IN_USE);
        prefetch(php_stack.cast(), PHP_STACK_IN_USE);
    }

    /// As [`Self::prefetch`], for what that reads.
    #[inline]
    pub fn prefetch_object(&self) {
        prefetch(self.fiber().raw().cast(), size_of::<sys::zend_fiber>());
    }

    /// Goes back to whoever resumed this Fiber, which must be in [`Context::chain`].
    #[inline]
    pub fn park(&self) {
        let fiber = self.fiber().raw();
        assert!(Context::chain().any(|context| context == self.fiber().context()));
        // SAFETY: what `Fiber::suspend()` does. The caller field stays set, so that PHP code sees a
        // running Fiber and cannot resume it.
        acting_as(Some(self.fiber()), || unsafe {
            (*fiber).previous = (*eg()).current_fiber_context;
            (*fiber).execute_data = (*eg()).current_execute_data;
            (*(*fiber).stack_bottom).prev_execute_data = ptr::null_mut();
            switch((*fiber).caller, None);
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
            if (*fiber).context.status != sys::ZEND_FIBER_STATUS_DEAD {
                (*fiber).context.status = sys::ZEND_FIBER_STATUS_DEAD;
                if !is_idle {
                    (*fiber).vm_stack = ptr::null_mut();
                }
                sys::zend_fiber_destroy_context(&raw mut (*fiber).context);
            }
        }
    }
}

/// The bottom of one of our Fibers: sets up a PHP stack as the engine does for its own.
unsafe extern "C" fn enter<W: Work>(transfer: *mut sys::zend_fiber_transfer) {
    // SAFETY: all zeros but for the type is the nameless function at the bottom of every Fiber.
    static mut BOTTOM: sys::zend_function = unsafe {
        let mut function: sys::zend_function = std::mem::zeroed();
        function.type_ = sys::ZEND_INTERNAL_FUNCTION as u8;
        function
    };
    // SAFETY: `resume` made our Fiber the active one, and the switch saved the globals set here.
    unsafe {
        let fiber = (*eg()).active_fiber;
        (*fiber).context.cleanup = Some(clean_up);
        (*eg()).vm_stack = ptr::null_mut();
        #[cfg(php_stack_limit)]
        {
            (*eg()).stack_base = sys::zend_fiber_stack_base((*fiber).context.stack);
            (*eg()).stack_limit = sys::zend_fiber_stack_limit((*fiber).context.stack);
        }
        let outcome = try_catch_first(|| {
            let fiber = (*eg()).active_fiber;
            let page = sys::_ecalloc(1, FIRST_VM_PAGE).cast::<sys::_zend_vm_stack>();
            (*page).top = page.cast::<sys::zval>().add(VM_PAGE_HEADER);
            (*page).end = page.byte_add(FIRST_VM_PAGE).cast();
            let bottom = (*page).top.cast::<sys::zend_execute_data>();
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
                (*fiber).flags |= sys::ZEND_FIBER_FLAG_THREW as u8;
                (*transfer).flags = sys::ZEND_FIBER_TRANSFER_FLAG_ERROR as u8;
                thrown.value().clone().move_to(&raw mut (*transfer).value);
            }
            None => {
                (*fiber).flags |= sys::ZEND_FIBER_FLAG_BAILOUT as u8;
                (*transfer).flags = sys::ZEND_FIBER_TRANSFER_FLAG_BAILOUT as u8;
            }
        }
        (*fiber).vm_stack = (*eg()).vm_stack;
        (*transfer).context = (*fiber).caller;
    }
}

/// Frees a dead Fiber's PHP stack, from outside it.
unsafe extern "C" fn clean_up(context: *mut sys::zend_fiber_context) {
    // SAFETY: only our Fibers have this callback, and each owns its list of pages.
    unsafe {
        let fiber = context.byte_sub(std::mem::offset_of!(sys::zend_fiber, context)).cast::<sys::zend_fiber>();
        let running = ptr::replace(&raw mut (*eg()).vm_stack, (*fiber).vm_stack);
        sys::zend_vm_stack_destroy();
        (*eg()).vm_stack = running;
        (*fiber).vm_stack = ptr::null_mut();
        (*fiber).execute_data = ptr::null_mut();
        (*fiber).stack_bottom = ptr::null_mut();
        (*fiber).caller = ptr::null_mut();
    }
    // The engine unmaps the C stack next.
    FREEING_STACK.set(true);
}
