//! Reading the PHP call stack.

use super::function::Function;
use super::tables::string_bytes;
use super::{Class, Value, eg, ffi};
use std::fmt;
use std::marker::PhantomData;

/// How many zvals a frame's header takes.
pub(super) const SLOTS: usize = size_of::<ffi::zend_execute_data>().div_ceil(size_of::<ffi::zval>());

/// The address of a frame, or of none. It can be kept and compared, but not read.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct FrameId(pub(super) *mut ffi::zend_execute_data);

impl FrameId {
    pub fn current() -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self(unsafe { (*eg()).current_execute_data })
    }

    /// # Safety
    /// Its call, and those that led to it, must stay in progress for `'a`.
    pub unsafe fn frame<'a>(self) -> Frame<'a> {
        Frame(self.0, PhantomData)
    }
}

/// A call that is in progress for `'a`, or none.
#[derive(Clone, Copy)]
pub struct Frame<'a>(*mut ffi::zend_execute_data, PhantomData<&'a ffi::zend_execute_data>);

impl<'a> Frame<'a> {
    /// Lets `read` see the stack of the running code. It cannot suspend, and keeps no frame.
    pub fn with_current<T>(read: impl FnOnce(Frame) -> T) -> T {
        // SAFETY: the calls that led here cannot return before `read` does.
        read(unsafe { FrameId::current().frame() })
    }

    /// That of the running function. See [`Self::name`].
    pub fn current_name() -> String {
        Self::with_current(|frame| frame.name())
    }

    pub fn id(self) -> FrameId {
        FrameId(self.0)
    }

    pub(super) fn data(self) -> Option<&'a ffi::zend_execute_data> {
        // SAFETY: the call is in progress for `'a`.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn flags(self) -> u32 {
        // SAFETY: a frame keeps its flags in the type of `This`.
        self.data().map_or(0, |data| unsafe { data.This.u1.type_info })
    }

    /// The object whose method this is.
    pub fn this(self) -> Option<&'a Value> {
        // SAFETY: the frame's flags lie above the bits that give the type.
        Some(unsafe { Value::view(&self.data()?.This) }).filter(|this| this.class().is_some())
    }

    /// The class of `$this`, or what `static` means in a static method.
    pub fn called_class(self) -> Option<Class> {
        let declaring = self.function()?.class()?;
        // SAFETY: without an object, the field holds the called class or null.
        let called = || unsafe { self.data()?.This.value.ce.as_mut().map(|class| Class::from_raw(class)) };
        self.this().map_or_else(called, Value::class).or(Some(declaring))
    }

    /// False for a file, and for a function that may have included one: their slots may be stale copies.
    pub(super) fn has_own_variables(self) -> bool {
        self.flags() & (ffi::ZEND_CALL_CODE | ffi::ZEND_CALL_HAS_SYMBOL_TABLE) == 0
    }

    /// A user function's named variables, or a native one's arguments. They may be references.
    pub(super) fn variables(self) -> &'a [ffi::zval] {
        let Some((data, function)) = self.data().zip(self.function()) else { return &[] };
        // SAFETY: that many initialised values follow the frame's header.
        unsafe {
            let count = if function.is_user() { (*data.func).op_array.last_var as u32 } else { data.This.u2.num_args };
            std::slice::from_raw_parts(self.0.cast::<ffi::zval>().add(SLOTS), count as usize)
        }
    }

    /// The named variable of a user function with this index, wherever an included file has moved it.
    pub(super) fn variable(self, index: usize) -> Option<&'a ffi::zval> {
        let (own, data) = (self.variables().get(index)?, self.data()?);
        if self.flags() & ffi::ZEND_CALL_HAS_SYMBOL_TABLE == 0 {
            return Some(own);
        }
        // SAFETY: the frame keeps its table, and its function the names. An entry is a value, or leads to a slot.
        unsafe {
            let entry = ffi::zend_hash_find(data.symbol_table, *(*data.func).op_array.vars.add(index)).as_ref()?;
            Some(if entry.u1.type_info == ffi::IS_INDIRECT { &*entry.value.zv } else { entry })
        }
    }

    /// What a user function was passed beyond its parameters.
    pub(super) fn extra_arguments(self) -> &'a [ffi::zval] {
        let Some(data) = self.data().filter(|_| self.flags() & ffi::ZEND_CALL_FREE_EXTRA_ARGS != 0) else { return &[] };
        // SAFETY: only a user function's frame has that flag, and keeps them after its variables and temporaries.
        unsafe {
            let function = &(*data.func).op_array;
            let first = self.0.cast::<ffi::zval>().add(SLOTS + function.last_var as usize + function.T as usize);
            std::slice::from_raw_parts(first, data.This.u2.num_args.saturating_sub(function.num_args) as usize)
        }
    }

    /// `None` for the engine's placeholder frames.
    pub fn function(self) -> Option<Function<'a>> {
        // SAFETY: a call in progress keeps its function alive.
        unsafe { Function::from_raw(self.data()?.func) }
    }

    /// The nearest frame below this one that has a function.
    pub fn caller(self) -> Option<Self> {
        let mut frame = Self(self.data()?.prev_execute_data, PhantomData);
        while frame.data()?.func.is_null() {
            frame = Self(frame.data()?.prev_execute_data, PhantomData);
        }
        Some(frame)
    }

    /// This frame and its callers.
    pub fn stack(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(self.data().map(|_| self), |frame| frame.caller())
    }

    /// This frame and those below it, placeholders too, that lie above `bottom`.
    pub fn down_to(mut self, bottom: FrameId) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let below = self.data().filter(|_| self.id() != bottom)?.prev_execute_data;
            Some(std::mem::replace(&mut self, Self(below, PhantomData)))
        })
    }

    pub(super) fn instruction(self) -> Option<&'a ffi::zend_op> {
        self.function().filter(|function| function.is_user())?;
        // SAFETY: a user frame that made a call has saved its instruction pointer.
        unsafe { self.data()?.opline.as_ref() }
    }

    /// A number that stands for the place in the code where this frame is. `None` for a native function.
    pub fn instruction_address(self) -> Option<usize> {
        self.instruction().map(|instruction| std::ptr::from_ref(instruction).addr())
    }

    pub(super) fn uses_result_of_call(self) -> bool {
        self.instruction().is_none_or(|call| u32::from(call.result_type) != ffi::IS_UNUSED)
    }

    /// Whether this frame is making a string in an instruction that holds on to nothing meanwhile.
    pub fn is_only_converting(self) -> bool {
        self.instruction().is_some_and(|instruction| match u32::from(instruction.opcode) {
            ffi::ZEND_CAST | ffi::ZEND_ECHO | ffi::ZEND_FAST_CONCAT => true,
            ffi::ZEND_ROPE_INIT | ffi::ZEND_ROPE_ADD | ffi::ZEND_ROPE_END => true,
            // Before 8.3 it does not keep its left operand, which is safe only if no variable holds that.
            ffi::ZEND_CONCAT => cfg!(php83) || u32::from(instruction.op1_type) != ffi::IS_CV,
            _ => false,
        })
    }

    /// Whether a class lookup made here is only a test, such as `class_exists()`.
    pub fn is_testing_for_class(self) -> bool {
        // These calls get no frame of their own. Of such functions, only `*_exists` look a class up.
        #[cfg(php84)]
        if self.instruction().is_some_and(|call| {
            (ffi::ZEND_FRAMELESS_ICALL_0..=ffi::ZEND_FRAMELESS_ICALL_3).contains(&call.opcode.into())
        }) {
            return true;
        }
        self.function().is_some_and(|asker| !asker.is_user() && asker.name().ends_with(b"_exists"))
    }

    /// Whether C code called this function, not a call expression. Generators do not count.
    pub fn is_callback(self) -> bool {
        const CALLBACK: u32 = ffi::ZEND_CALL_TOP | ffi::ZEND_CALL_DYNAMIC;
        self.flags() & (CALLBACK | ffi::ZEND_CALL_GENERATOR) == CALLBACK && !self.is_rerouted_call()
    }

    /// Debuggers replace the executor, and then `$f()` is flagged like a callback.
    fn is_rerouted_call(self) -> bool {
        // SAFETY: a plain read of a pointer that is set at start-up.
        let executor = unsafe { ffi::zend_execute_ex }.map(|executor| executor as *const ());
        executor != Some(ffi::execute_ex as *const ())
            && self.caller().is_some_and(|caller| {
                caller.instruction().is_some_and(|call| u32::from(call.opcode) == ffi::ZEND_DO_FCALL)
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
    pub(super) file: Value,
    pub(super) line: u32,
}

impl Site {
    /// Where the running PHP code is.
    pub fn current() -> Self {
        Frame::with_current(|frame| frame.site())
    }

    /// Whether it is in the PHP code that is built into the extension.
    pub fn is_ours(&self) -> bool {
        self.file.as_bytes().is_some_and(|file| file.starts_with(super::class::OWN_FILES.as_bytes()))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.file.as_bytes() {
            Some(file) => write!(formatter, "{}:{}", String::from_utf8_lossy(file), self.line),
            None => formatter.write_str("[internal]"),
        }
    }
}
