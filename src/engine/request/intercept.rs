//! Standing in front of native functions.

use crate::engine::function::{Function, Native};
use crate::engine::method::Handler;
use crate::engine::{Args, PhpResult, Thrown, ffi, without_panic};

/// Runs in place of a function, and is given that function's own handler.
pub type Around = fn(&mut Args, Native) -> PhpResult;

const CAPACITY: usize = 64;

static mut INTERCEPTED: [Option<(Around, Native)>; CAPACITY] = [None; CAPACITY];

/// One handler per function, so that finding its original costs nothing.
unsafe extern "C" fn handler<const INDEX: usize>(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: only the engine calls this, as the handler of the function that `intercept` noted.
    let (mut args, (around, native)) = unsafe { (Args::new(call, result), INTERCEPTED[INDEX].unwrap_unchecked()) };
    run(&mut args, around, native);
}

#[inline(never)]
fn run(args: &mut Args, around: Around, native: Native) {
    without_panic(|| around(args, native)).unwrap_or_else(Thrown::throw);
}

macro_rules! handlers {
    ($($eight:literal)*) => {
        [$(handlers!(@ $eight: 0 1 2 3 4 5 6 7)),*]
    };
    (@ $eight:literal: $($one:literal)*) => {
        [$(handler::<{ $eight * 8 + $one }> as Handler),*]
    };
}

#[allow(clippy::identity_op, clippy::erasing_op)]
const HANDLERS: [[Handler; 8]; CAPACITY / 8] = handlers!(0 1 2 3 4 5 6 7);

/// Skips the functions that do not exist. Call it once, at start-up.
pub fn intercept<'a>(functions: impl Iterator<Item = (&'a str, Around)>) {
    let found = functions.filter_map(|(name, around)| Some((Function::find(name)?, around)));
    for (index, (function, around)) in found.enumerate() {
        // SAFETY: start-up has one thread.
        unsafe { INTERCEPTED[index] = Some((around, function.handler())) };
        function.set_handler(HANDLERS.as_flattened()[index]);
    }
}
