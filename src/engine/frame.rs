//! Reading the PHP call stack.

use super::function::Function;
use super::value::string_bytes;
use super::{Class, Value, eg, sys};
use std::fmt;

/// How many zvals a frame's header takes.
pub(super) const SLOTS: usize = size_of::<sys::zend_execute_data>().div_ceil(size_of::<sys::zval>());

/// A call in progress, or none. Once that call has returned, it may only be compared.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Frame(*mut sys::zend_execute_data);

impl Frame {
    #[inline]
    pub(super) fn from_raw(frame: *mut sys::zend_execute_data) -> Self {
        Self(frame)
    }

    #[inline]
    pub fn current() -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self(unsafe { (*eg()).current_execute_data })
    }

    #[inline]
    fn data(&self) -> Option<&sys::zend_execute_data> {
        // SAFETY: frames are only read while their call is in progress.
        unsafe { self.0.as_ref() }
    }

    /// `None` for the engine's placeholder frames.
    #[inline]
    pub fn function(self) -> Option<Function> {
        Function::from_raw(self.data()?.func)
    }

    /// The nearest frame below this one that has a function.
    #[inline]
    pub fn caller(self) -> Option<Self> {
        let mut frame = Self(self.data()?.prev_execute_data);
        while frame.data()?.func.is_null() {
            frame = Self(frame.data()?.prev_execute_data);
        }
        Some(frame)
    }

    /// This frame and its callers.
    #[inline]
    pub fn stack(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.data().map(|_| self), |frame| frame.caller())
    }

    #[inline]
    fn instruction(&self) -> Option<&sys::zend_op> {
        self.function().filter(|function| function.is_user())?;
        // SAFETY: a user frame that made a call has saved its instruction pointer.
        unsafe { self.data()?.opline.as_ref() }
    }

    #[inline]
    pub(super) fn uses_result_of_call(self) -> bool {
        self.instruction().is_none_or(|call| u32::from(call.result_type) != sys::IS_UNUSED)
    }

    /// Whether this frame is making a string in an instruction that holds on to nothing meanwhile.
    pub fn is_only_converting(self) -> bool {
        self.instruction().is_some_and(|instruction| match u32::from(instruction.opcode) {
            sys::ZEND_CAST | sys::ZEND_ECHO | sys::ZEND_FAST_CONCAT => true,
            sys::ZEND_ROPE_INIT | sys::ZEND_ROPE_ADD | sys::ZEND_ROPE_END => true,
            // Before 8.3 it does not keep its left operand, which is safe only if no variable holds that.
            sys::ZEND_CONCAT => cfg!(php83) || u32::from(instruction.op1_type) != sys::IS_CV,
            _ => false,
        })
    }

    /// Whether a class lookup made here is only a test, such as `class_exists()`.
    pub fn is_testing_for_class(self) -> bool {
        // These calls get no frame of their own. Of such functions, only `*_exists` look a class up.
        #[cfg(php84)]
        if self.instruction().is_some_and(|call| {
            (sys::ZEND_FRAMELESS_ICALL_0..=sys::ZEND_FRAMELESS_ICALL_3).contains(&call.opcode.into())
        }) {
            return true;
        }
        self.function().is_some_and(|asker| !asker.is_user() && asker.name().ends_with(b"_exists"))
    }

    /// Whether C code called this function, not a call expression. Generators do not count.
    #[inline]
    pub fn is_callback(self) -> bool {
        const CALLBACK: u32 = sys::ZEND_CALL_TOP | sys::ZEND_CALL_DYNAMIC;
        // SAFETY: a frame keeps its flags in the type of `This`.
        let flags = self.data().map_or(0, |data| unsafe { data.This.u1.type_info });
        flags & (CALLBACK | sys::ZEND_CALL_GENERATOR) == CALLBACK && !self.is_rerouted_call()
    }

    /// Debuggers replace the executor, and then `$f()` is flagged like a callback.
    fn is_rerouted_call(self) -> bool {
        // SAFETY: a plain read of a pointer that is set at start-up.
        let executor = unsafe { sys::zend_execute_ex }.map(|executor| executor as *const ());
        executor != Some(sys::execute_ex as *const ())
            && self.caller().is_some_and(|caller| {
                caller.instruction().is_some_and(|call| u32::from(call.opcode) == sys::ZEND_DO_FCALL)
            })
    }

    /// `function` or `Class::method`.
    pub fn name(self) -> String {
        let Some(function) = self.function() else {
            return String::new();
        };
        let name = String::from_utf8_lossy(function.name());
        function.class().map_or(name.to_string(), |class| format!("{}::{name}", Class::name(class)))
    }

    /// Where the nearest PHP code at or below this frame is.
    #[inline]
    pub fn site(self) -> Site {
        let found = self.stack().find_map(|frame| Some((frame.data()?.func, frame.instruction()?.lineno)));
        found.map_or_else(Site::default, |(function, line)| {
            // SAFETY: a user function has a file name.
            let file = unsafe { Value::share_string((*function).op_array.filename) };
            Site { file, line }
        })
    }

    /// Whether the function's class, or else its own name, starts with one of `prefixes`.
    pub fn is_under(self, prefixes: &[&str]) -> bool {
        self.function().is_some_and(|function| {
            let name = match function.class() {
                // SAFETY: a class keeps its name.
                Some(class) => unsafe { string_bytes((*class.raw()).name) },
                None => function.name(),
            };
            prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
        })
    }
}

/// A file and line.
#[derive(Clone, Default)]
pub struct Site {
    file: Value,
    line: u32,
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.file.as_bytes() {
            Some(file) => write!(formatter, "{}:{}", String::from_utf8_lossy(file), self.line),
            None => formatter.write_str("[internal]"),
        }
    }
}
