//! Exceptions as Rust errors, and holding back warnings.

use super::{Class, Frame, Value, eg, ffi, pg};
use rustc_hash::FxHashSet;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::ptr::{self, NonNull};

pub type PhpResult<T = ()> = Result<T, Thrown>;

/// Flags that mean nothing to the engine on the object of an exit.
const MAY_BE_DROPPED: u32 = ffi::IS_OBJ_DESTRUCTOR_CALLED;
const FROM_SIGNAL: u32 = ffi::GC_PROTECTED;

/// What PHP code threw: a `Throwable`, or the internal object by which `exit()` and the destruction
/// of a Fiber unwind the stack.
///
/// The script's exit cannot be lost: dropping it, as `.ok()` would, throws it again. Only [`Self::dismiss`] ends it.
pub struct Thrown(NonNull<ffi::zend_object>);

/// The object of a [`Thrown`], as a value.
pub struct Lent<'a>(ManuallyDrop<Value>, PhantomData<&'a Thrown>);

impl Deref for Lent<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Clone for Thrown {
    fn clone(&self) -> Self {
        Self::of(self.value().clone())
    }
}

impl Drop for Thrown {
    fn drop(&mut self) {
        // SAFETY: a plain read of our object. Once the executor is down, it has freed everything itself.
        let is_last = unsafe { (*eg()).active && (*self.object()).gc.refcount == 1 };
        let is_lost = is_last && self.is_script_exit() && !self.has_flag(MAY_BE_DROPPED);
        if is_lost && Frame::with_current(|top| top.function().is_some()) {
            // Nothing else that is in flight may take its place.
            Self::check().unwrap_or_else(Self::dismiss);
            Self(self.0).throw();
        } else {
            drop(ManuallyDrop::into_inner(self.value().0));
        }
    }
}

impl Thrown {
    fn of(object: Value) -> Self {
        Self(ManuallyDrop::new(object).object().and_then(NonNull::new).expect("only objects are thrown"))
    }

    /// Whether the engine has an exception in flight. It stays there.
    pub fn is_pending() -> bool {
        // SAFETY: a plain read of this thread's globals.
        unsafe { !(*eg()).exception.is_null() }
    }

    /// Takes the pending exception, if there is one.
    pub fn check() -> PhpResult {
        // SAFETY: a plain read of this thread's globals.
        if unsafe { (*eg()).exception }.is_null() {
            return Ok(());
        }
        Err(Self::take())
    }

    fn take() -> Self {
        // SAFETY: the engine's reference passes to us. A frame that the throw sent to its handler
        // goes back to where it was, as in `zend_clear_exception`.
        unsafe {
            let frame = (*eg()).current_execute_data;
            let is_php_code = Frame::with_current(|top| top.function().is_some_and(|function| function.is_user()));
            if is_php_code && (*frame).opline == (&raw const (*eg()).exception_op).cast() {
                (*frame).opline = (*eg()).opline_before_exception;
            }
            Self::of(Value::own_object(ptr::replace(&raw mut (*eg()).exception, ptr::null_mut())))
        }
    }

    /// `value`, if it is a `Throwable`.
    pub fn from_value(value: Value) -> Option<Self> {
        value.is_a(Class::throwable()).then(|| Self::of(value))
    }

    /// # Safety
    /// `value` must be a `Throwable` or an exit object.
    pub(super) unsafe fn from_engine(value: Value) -> Self {
        Self::of(value)
    }

    /// An exception of a class whose constructor is not needed.
    pub fn new(class: Class, message: &str) -> Self {
        let mut object = Value::null();
        // SAFETY: writes an owned object to `object`, or throws and leaves it null.
        unsafe { ffi::object_init_ex(object.raw_mut(), class.raw()) };
        Self::check().err().unwrap_or_else(|| {
            let thrown = Self::of(object);
            thrown.set("message", &message.into());
            thrown
        })
    }

    pub fn error(message: &str) -> Self {
        Self::new(Class::error(), message)
    }

    pub fn fiber_error(message: &str) -> Self {
        Self::new(Class::loaded("fibererror").unwrap_or(Class::error()), message)
    }

    pub fn internal_error() -> Self {
        Self::error("Phaenon hit an internal error; its details are on standard error")
    }

    /// Unwinds a stack as `exit()` does: no `catch` or `finally` block runs.
    pub fn exit() -> Self {
        // SAFETY: we own the new object.
        Self::of(unsafe { Value::own_object(ffi::zend_create_unwind_exit()) })
    }

    /// As [`Self::exit`], for a task that has to go with another's exit, and where that ends.
    pub fn exit_of_task() -> Self {
        let exit = Self::exit();
        exit.set_flag(MAY_BE_DROPPED);
        exit
    }

    /// Drops it for good, even if it is an exit.
    pub fn dismiss(self) {
        if self.is_script_exit() {
            self.set_flag(MAY_BE_DROPPED);
        }
    }

    fn pending_exit() -> Option<ManuallyDrop<Self>> {
        // SAFETY: the engine's reference is only borrowed.
        let pending = NonNull::new(unsafe { (*eg()).exception }).map(|object| ManuallyDrop::new(Self(object)));
        pending.filter(|pending| pending.is_script_exit())
    }

    pub(super) fn is_exit_pending() -> bool {
        Self::pending_exit().is_some()
    }

    /// If an exit is in flight, notes that a signal handler has called it.
    pub fn note_exit_by_signal() {
        if let Some(exit) = Self::pending_exit() {
            exit.set_flag(FROM_SIGNAL);
        }
    }

    pub fn is_exit_by_signal(&self) -> bool {
        self.is_script_exit() && self.has_flag(FROM_SIGNAL)
    }

    fn has_flag(&self, flag: u32) -> bool {
        // SAFETY: a plain read of our object.
        unsafe { (*self.object()).gc.u.type_info & flag != 0 }
    }

    fn set_flag(&self, flag: u32) {
        // SAFETY: a plain write to our object.
        unsafe { (*self.object()).gc.u.type_info |= flag };
    }

    /// Unwinds a stack as the destruction of a Fiber does: `finally` blocks run, `catch` blocks do not.
    pub fn unwinding() -> Self {
        // SAFETY: we own the new object.
        Self::of(unsafe { Value::own_object(ffi::zend_create_graceful_exit()) })
    }

    fn object(&self) -> *mut ffi::zend_object {
        self.0.as_ptr()
    }

    /// Whether this is no `Throwable`, but an exit or the destruction of a Fiber.
    pub fn is_exit(&self) -> bool {
        // SAFETY: both only compare the object's class.
        unsafe { ffi::zend_is_unwind_exit(self.object()) || ffi::zend_is_graceful_exit(self.object()) }
    }

    /// Whether this is an exit, and not the destruction of a Fiber.
    pub fn is_script_exit(&self) -> bool {
        // SAFETY: only compares the object's class.
        unsafe { ffi::zend_is_unwind_exit(self.object()) }
    }

    pub fn value(&self) -> Lent<'_> {
        // SAFETY: our reference is only lent.
        Lent(ManuallyDrop::new(unsafe { Value::own_object(self.object()) }), PhantomData)
    }

    /// Makes this the pending exception.
    pub fn throw(self) {
        let object = self.object();
        mem::forget(self);
        // SAFETY: our reference passes to the engine.
        unsafe { ffi::zend_throw_exception_internal(object) };
    }

    fn base(&self) -> *mut ffi::zend_class_entry {
        let is_exception = self.value().is_a(Class::exception());
        if is_exception { Class::exception() } else { Class::error() }.raw()
    }

    pub(super) fn get(&self, name: &str) -> Value {
        let mut spare = Value::null();
        // SAFETY: returns the property, or `spare`; either is copied at once.
        unsafe {
            let (text, length) = (name.as_ptr().cast(), name.len());
            Value::view(ffi::zend_read_property(self.base(), self.object(), text, length, true, spare.raw_mut()))
                .clone()
        }
    }

    pub(super) fn set(&self, name: &str, value: &Value) {
        // SAFETY: the engine copies `value` into a declared property.
        unsafe {
            ffi::zend_update_property(self.base(), self.object(), name.as_ptr().cast(), name.len(), value.raw());
        }
    }

    pub fn message(&self) -> String {
        String::from_utf8_lossy(self.get("message").as_bytes().unwrap_or_default()).into()
    }

    pub fn previous(&self) -> Option<Self> {
        Self::from_value(self.get("previous"))
    }

    fn set_previous(&self, previous: Option<&Self>) {
        self.set("previous", &previous.map(|previous| previous.value().clone()).into());
    }

    /// This exception, then its `previous` ones.
    pub fn chain(&self) -> impl Iterator<Item = Self> + use<> {
        // Reflection and `unserialize()` can tie a chain into a loop.
        let mut seen = FxHashSet::default();
        std::iter::successors(Some(self.clone()), Self::previous).take_while(move |link| seen.insert(link.0))
    }

    /// This one, with an earlier failure chained to it as by a `finally` block. An exit always wins.
    pub fn superseding<T>(self, earlier: &PhpResult<T>) -> Self {
        match earlier {
            Err(exit) if exit.is_exit() => {
                if self.0 != exit.0 {
                    self.dismiss();
                }
                exit.clone()
            }
            Err(earlier) if !self.is_exit() => self.with_failures([earlier.clone()]),
            _ => self,
        }
    }

    /// Appends `others` and their own chains to the `previous` chain, each exception once.
    pub fn with_failures(self, others: impl IntoIterator<Item = Self>) -> Self {
        let mut chained: FxHashSet<_> = self.chain().map(|link| link.0).collect();
        let mut last = self.chain().last().unwrap_or_else(|| self.clone());
        for other in others {
            let links: Vec<_> = other.chain().filter(|link| chained.insert(link.0)).collect();
            for link in links {
                last.set_previous(Some(&link));
                // Its own previous one may be in the chain already, which would close a loop.
                link.set_previous(None);
                last = link;
            }
        }
        self
    }
}

/// While this lives, warnings reach no handler, no log and not `error_get_last()`.
pub struct HeldWarnings {
    reporting: i32,
    handler_mask: i32,
    last: (i32, i32, *mut ffi::zend_string, *mut ffi::zend_string),
}

impl HeldWarnings {
    pub fn new() -> Self {
        // SAFETY: plain swaps of this thread's globals; the two strings pass to us.
        unsafe {
            Self {
                reporting: ptr::replace(
                    &raw mut (*eg()).error_reporting,
                    (*eg()).error_reporting & ffi::E_ERROR as i32,
                ),
                handler_mask: ptr::replace(&raw mut (*eg()).user_error_handler_error_reporting, 0),
                last: (
                    (*pg()).last_error_type,
                    (*pg()).last_error_lineno,
                    ptr::replace(&raw mut (*pg()).last_error_message, ptr::null_mut()),
                    ptr::replace(&raw mut (*pg()).last_error_file, ptr::null_mut()),
                ),
            }
        }
    }
}

impl Drop for HeldWarnings {
    fn drop(&mut self) {
        // SAFETY: the globals own the strings of a warning held back, and get ours again.
        unsafe {
            for string in [(*pg()).last_error_message, (*pg()).last_error_file] {
                if !string.is_null() {
                    let shared = Value::share_string(string);
                    ffi::zval_ptr_dtor(shared.raw());
                }
            }
            (*eg()).error_reporting = self.reporting;
            (*eg()).user_error_handler_error_reporting = self.handler_mask;
            ((*pg()).last_error_type, (*pg()).last_error_lineno, (*pg()).last_error_message, (*pg()).last_error_file) =
                self.last;
        }
    }
}

/// Raises an `E_WARNING`, whose handler may throw.
pub fn warn(message: &str) {
    // SAFETY: the message is a string that outlives the call.
    unsafe { ffi::zend_error_zstr(ffi::E_WARNING as i32, (*Value::from(message).raw()).value.str_) };
}
