//! What a task takes over from the code that spawned it.

use crate::engine::PhpResult;
use crate::engine::ambient::ErrorReporting;
use crate::request::Bequest;

/// A pooled fiber runs one task after another with no switch in between, so whatever the engine
/// would set up for a new Fiber is set up here instead.
pub struct Inherited {
    error_reporting: ErrorReporting,
    pub(super) place: Bequest,
}

impl Inherited {
    #[inline]
    pub fn capture() -> Self {
        Self { error_reporting: ErrorReporting::current(), place: Bequest::capture() }
    }

    /// Runs a task, on its own fiber.
    #[inline]
    pub fn apply<T>(self, task: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
        self.error_reporting.apply();
        self.place.apply(task)
    }
}
