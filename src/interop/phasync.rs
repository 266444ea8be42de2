//! phasync's loop, which runs the scopes that its coroutines open. `PhasyncLoop.php` is the other half.

use crate::core::EventLoop;
use crate::engine::fiber::{Fiber, StackId};
use crate::engine::swap::SetAside;
use crate::engine::{Class, PhpResult, Value};

pub struct Phasync;

fn call(method: &str) -> PhpResult<Value> {
    Class::load("Phaenon\\Internal\\PhasyncLoop")?.call(method, &[])
}

impl EventLoop for Phasync {
    fn coroutine(&self) -> Option<StackId> {
        Class::loaded("phasync")?;
        let _pending_exception = SetAside::call_globals();
        Some(Fiber::of(&call("coroutine").ok()?)?.stack().id())
    }

    fn suspension(&self) -> PhpResult<Value> {
        call("suspension")
    }

    fn alert(&self) -> PhpResult {
        call("alert").map(drop)
    }
}
