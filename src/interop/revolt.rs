//! Revolt's loop, which is in charge from the moment it is loaded. `RevoltLoop.php` is the other half.

use crate::core::{self, EventLoop};
use crate::engine::fiber::{Fiber, Stack, StackId};
use crate::engine::{self, Class, PhpResult, Thrown, Value};
use crate::request_local;
use std::cell::Cell;

const ABSTRACT_DRIVER: &str = "Revolt\\EventLoop\\Internal\\AbstractDriver";

request_local! {
    static HAS_RESTARTED: Cell<bool> = false;
}

pub struct Revolt;

pub fn is_installed() -> bool {
    Class::load(ABSTRACT_DRIVER).is_ok()
}

fn call(method: &str) -> PhpResult<Value> {
    let class = Class::load("Phaenon\\Internal\\RevoltLoop")?;
    // A fatal error leaves the driver's Fibers dead, and the driver believing that it runs.
    if engine::is_after_fatal_error() && !HAS_RESTARTED.replace(true) {
        class.call("restart", &[])?;
    }
    class.call(method, &[])
}

pub fn class_loaded(name: &[u8]) -> PhpResult {
    if name == b"revolt\\eventloop" {
        call("offerdriver")?;
        if let Some(scheduler) = core::existing() {
            scheduler.hand_over();
        }
    }
    Ok(())
}

impl EventLoop for Revolt {
    fn is_in_charge(&self) -> bool {
        Class::loaded("revolt\\eventloop").is_some()
    }

    fn runs_callbacks_in(&self, fiber: Fiber) -> bool {
        fiber.origin().is_some_and(|class| class.is_named(ABSTRACT_DRIVER))
    }

    fn has_run_dry(&self, thrown: &Thrown) -> bool {
        !thrown.is_exit() && thrown.message().starts_with("Event loop terminated")
    }

    fn is_from_callback(&self, thrown: &Thrown) -> bool {
        thrown.value().class().is_some_and(|class| class.is_named("Revolt\\EventLoop\\UncaughtThrowable"))
    }

    fn coroutine(&self) -> Option<StackId> {
        Stack::with_current(|top| {
            top.and_resumers().find(|it| it.fiber().is_some_and(|fiber| self.runs_callbacks_in(fiber))).map(Stack::id)
        })
    }

    fn suspension(&self) -> PhpResult<Value> {
        call("suspension")
    }

    fn alert(&self) -> PhpResult {
        call("alert").map(drop)
    }
}
