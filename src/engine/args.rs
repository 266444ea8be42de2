//! The arguments of an internal function, checked as PHP checks its own.

use super::frame::SLOTS;
use super::function::Function;
use super::{Array, Class, Frame, FrameId, PhpResult, Thrown, Value, ffi};
use std::ffi::CStr;

/// The running call of an internal function. Not to be kept beyond its return.
pub struct Args {
    pub(super) call: *mut ffi::zend_execute_data,
    pub(super) result: *mut ffi::zval,
}

impl Args {
    /// # Safety
    /// The two must be what the engine passed to a function's handler, which has not returned.
    pub unsafe fn new(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) -> Self {
        Self { call, result }
    }

    pub fn frame(&self) -> Frame<'_> {
        // SAFETY: the call lasts longer than its `Args`.
        unsafe { FrameId(self.call).frame() }
    }

    /// That of the function that was called, without its class.
    pub fn function_name(&self) -> &[u8] {
        self.frame().function().map_or(&[], Function::name)
    }

    pub fn len(&self) -> usize {
        // SAFETY: the frame is live, and keeps its argument count there.
        unsafe { (*self.call).This.u2.num_args as usize }
    }

    /// The argument at `index`. One that was passed by reference shows no content, since any PHP code could
    /// free that: see [`Self::copy`].
    pub fn get(&self, index: usize) -> Option<&Value> {
        // SAFETY: an internal call's arguments follow its frame. Only its own handler changes them, which takes `&mut self`.
        (index < self.len()).then(|| unsafe { &*self.call.cast::<Value>().add(SLOTS + index) })
    }

    /// What the argument holds now, however it was passed.
    pub fn copy(&self, index: usize) -> Option<Value> {
        // SAFETY: it is copied at once.
        self.get(index).map(|argument| unsafe { Value::view(argument.raw()) }.clone())
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// The object whose method this is.
    pub fn this(&self) -> Option<&Value> {
        self.frame().this()
    }

    /// Runs `call` on copies of the arguments that were passed by reference, and then assigns them.
    /// Native code points into them while it waits, when other tasks could change them. What
    /// it appends to the argument at `appended` goes after what others have appended meanwhile.
    pub fn with_private_references<T>(&mut self, appended: Option<usize>, call: impl FnOnce(&mut Self) -> T) -> T {
        // SAFETY: the slots live as long as the call. Each owns one reference at all times: the
        // caller's, which `shared` takes over meanwhile, or a new one. The assignment consumes its value.
        unsafe {
            let slots = (0..self.len()).map(|index| (index, self.call.cast::<Value>().add(SLOTS + index)));
            let references = slots.filter(|&(_, slot)| (*slot).kind() == ffi::IS_REFERENCE);
            let shared: Vec<_> = references
                .map(|(index, slot)| {
                    let appends = appended == Some(index) && Value::view(slot.cast()).is_array();
                    let before = if appends { Value::null() } else { Value::view(slot.cast()).clone() };
                    let private = ffi::_ecalloc(1, size_of::<ffi::zend_reference>()).cast::<ffi::zend_reference>();
                    (*private).gc.refcount = 1;
                    (*private).gc.u.type_info = ffi::IS_REFERENCE | ffi::GC_NOT_COLLECTABLE;
                    before.move_to(&raw mut (*private).val);
                    let shared = slot.read();
                    (*slot.cast::<ffi::zval>()).value.ref_ = private;
                    (slot, shared, appended == Some(index))
                })
                .collect();
            let result = call(self);
            for (slot, shared, appends) in shared {
                let private = slot.replace(shared);
                let (after, target) = (Value::view(private.raw()), Value::view(slot.cast()));
                let assigned = match appends && after.is_array() && target.is_array() {
                    true => Array::joining(target, after).into(),
                    // The call failed before it got to the argument.
                    false if appends && after.is_null() => continue,
                    false => after.clone(),
                };
                let mut assigned = std::mem::ManuallyDrop::new(assigned);
                ffi::zend_try_assign_typed_ref_ex((*(*slot).raw()).value.ref_, assigned.raw_mut(), false);
            }
            result
        }
    }

    /// A required argument, of any type.
    pub fn any(&self, index: usize) -> &Value {
        self.get(index).expect("the count was checked")
    }

    /// An argument that was given and is not null.
    pub fn optional(&self, index: usize) -> Option<&Value> {
        self.get(index).filter(|value| !value.is_null())
    }

    pub(super) fn check_count(&self) -> PhpResult {
        // SAFETY: the frame is live, and the engine's error reads only that.
        unsafe {
            let function = &(*(*self.call).func).common;
            let (least, most) = (function.required_num_args, function.num_args);
            if (least..=most).contains(&(self.len() as u32)) {
                return Ok(());
            }
            ffi::zend_wrong_parameters_count_error(least, most);
        }
        Thrown::check()
    }

    /// An error such as `f(): Argument #1 ($x) {complaint}`.
    pub fn complain(&self, class: Class, index: usize, complaint: &str) -> Thrown {
        // SAFETY: an internal function has a C string for the name of each parameter.
        let name = unsafe {
            let function = &(*(*self.call).func).internal_function;
            assert!(index < function.num_args as usize);
            CStr::from_ptr((*function.arg_info.add(index)).name).to_string_lossy()
        };
        let function = self.frame().name();
        Thrown::new(class, &format!("{function}(): Argument #{} (${name}) {complaint}", index + 1))
    }

    pub fn wrong_type(&self, index: usize, expected: &str) -> Thrown {
        Thrown::check().err().unwrap_or_else(|| {
            let complaint = format!("must be of type {expected}, {} given", self.any(index).type_name());
            self.complain(Class::type_error(), index, &complaint)
        })
    }

    pub fn closure(&self, index: usize) -> PhpResult<&Value> {
        let value = self.any(index);
        value.is_a(Class::closure()).then_some(value).ok_or_else(|| self.wrong_type(index, "Closure"))
    }

    pub fn iterable(&self, index: usize) -> PhpResult<&Value> {
        let value = self.any(index);
        let is_iterable = value.is_array() || value.is_a(Class::traversable());
        is_iterable.then_some(value).ok_or_else(|| self.wrong_type(index, "Traversable|array"))
    }

    /// A float, converted as the caller's `strict_types` allows. `expected` is for the error.
    pub fn float(&self, index: usize, expected: &str) -> PhpResult<f64> {
        let (value, mut converted) = (self.any(index), 0.0);
        let convert = || {
            // SAFETY: the engine reads the argument and writes `converted`.
            unsafe { ffi::zend_parse_arg_double_slow(value.raw(), &mut converted, index as u32 + 1) }
                .then_some(converted)
        };
        value.as_float().or_else(convert).ok_or_else(|| self.wrong_type(index, expected))
    }

    /// An int, converted as the caller's `strict_types` allows. `expected` is for the error.
    pub fn int(&self, index: usize, expected: &str) -> PhpResult<i64> {
        let (value, mut converted) = (self.any(index), 0);
        let convert = || {
            // SAFETY: the engine reads the argument and writes `converted`.
            unsafe { ffi::zend_parse_arg_long_slow(value.raw(), &mut converted, index as u32 + 1) }.then_some(converted)
        };
        value.as_int().or_else(convert).ok_or_else(|| self.wrong_type(index, expected))
    }

    /// An optional bool, converted as the caller's `strict_types` allows.
    pub fn flag(&self, index: usize) -> PhpResult<bool> {
        let Some(value) = self.get(index).filter(|value| value.kind() != ffi::IS_FALSE) else { return Ok(false) };
        let mut flag = true;
        // SAFETY: the engine reads the argument and writes `flag`.
        let is_bool =
            value.is_true() || unsafe { ffi::zend_parse_arg_bool_slow(value.raw(), &mut flag, index as u32 + 1) };
        is_bool.then_some(flag).ok_or_else(|| self.wrong_type(index, "bool"))
    }

    /// False only when the call is a statement of its own, whose result nothing can see.
    pub fn result_is_used(&self) -> bool {
        self.frame().caller().is_none_or(|caller| self.frame().is_callback() || caller.uses_result_of_call())
    }

    /// What the function has returned so far.
    pub fn result(&self) -> &Value {
        // SAFETY: the engine initialises it before it calls a handler, and all that changes it takes `&mut self`.
        unsafe { &*self.result.cast() }
    }

    /// Gives `act` a way to copy the result while the native function is still making it.
    pub fn watching_result<T>(&mut self, act: impl FnOnce(&mut Self, &dyn Fn() -> Value) -> T) -> T {
        let result = self.result;
        // SAFETY: the slot outlasts `act`, and is copied at once.
        act(self, &|| unsafe { Value::view(result) }.clone())
    }

    pub fn set_result(&mut self, value: Value) {
        // SAFETY: the result slot is valid and owns its value.
        let old = unsafe { self.result.cast::<Value>().read() };
        // SAFETY: as above.
        unsafe { value.move_to(self.result) };
        drop(old);
    }
}
