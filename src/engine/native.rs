//! Running PHP's own handler of a native function.

use super::frame::SLOTS;
use super::function::{Function, Handler};
use super::{Args, PhpResult, Thrown, Value, eg, ffi, without_panic};
use std::ptr;

/// Runs in place of a native function, and is given that function's own handler.
pub type Around = fn(&mut Args, Native) -> PhpResult;

/// The handler that PHP gave a function.
#[derive(Clone, Copy)]
pub struct Native(Handler, Option<Around>);

impl Native {
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// This handler, with `around` in front of it if there is one.
    pub fn under(self, around: Option<Around>) -> Self {
        Self(self.0, around.or(self.1))
    }

    /// Runs it as `function`, which calls no PHP code, with `value` as its object or else its one argument.
    /// Unlike a call, this never runs a signal handler, and leaves what it throws in flight.
    pub fn run_directly(self, function: Function, value: &Value) -> Value {
        let is_method = function.class().is_some_and(|class| value.is_a(class));
        let (mut result, mut frame) = (Value::null(), [const { Value::null() }; SLOTS + 1]);
        frame[SLOTS] = value.clone();
        // SAFETY: a frame as the engine would make it, which lasts as long as it is current, and then holds nulls again.
        unsafe {
            let call = frame.as_mut_ptr().cast::<ffi::zend_execute_data>();
            let is_static = (*function.native()).fn_flags & ffi::ZEND_ACC_STATIC != 0;
            assert!(is_method || is_static || function.class().is_none());
            call.write_bytes(0, 1);
            (*call).func = function.raw();
            if is_method && !is_static {
                ((*call).This.value, (*call).This.u1) = ((*value.raw()).value, (*value.raw()).u1);
            } else {
                (*call).This.u2.num_args = 1;
            }
            (*call).prev_execute_data = ptr::replace(&raw mut (*eg()).current_execute_data, call);
            self.run(&mut Args::new(call, result.raw_mut()));
            (*eg()).current_execute_data = (*call).prev_execute_data;
            call.write_bytes(0, 1);
        }
        result
    }

    /// Runs it on a call of that same function. It may convert the arguments in place, which frees them.
    pub fn run(self, args: &mut Args) {
        match self.1 {
            Some(around) => self.run_under(around, args),
            // SAFETY: `args` is a call in progress, as the engine made it.
            None => unsafe { self.0(args.call, args.result) },
        }
    }

    #[inline(never)] // It keeps `run` to a jump.
    fn run_under(self, around: Around, args: &mut Args) {
        without_panic(|| around(args, Self(self.0, None))).unwrap_or_else(Thrown::throw);
    }
}

impl Function<'_> {
    pub fn handler(self) -> Native {
        assert!(!self.is_user());
        // SAFETY: a plain read of a native function.
        Native(unsafe { (*self.native()).handler }.expect("no abstract method is hooked"), None)
    }
}
