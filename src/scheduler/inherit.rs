//! What a task takes over from the code that spawned it.

use super::Strand;
use crate::engine::PhpResult;
use crate::engine::ambient::ErrorReporting;
use crate::hooks::Tenant;
use crate::request::Bequest;
use std::rc::Rc;

/// A pooled fiber runs one task after another with no switch in between, so whatever the engine
/// would set up for a new Fiber is set up here instead.
pub struct Inherited {
    error_reporting: ErrorReporting,
    pub(super) place: Bequest,
    pub(super) tenant: Option<Rc<Tenant>>,
}

impl Inherited {
    #[inline]
    pub fn capture() -> Self {
        Self { error_reporting: ErrorReporting::current(), place: Bequest::capture(), tenant: Tenant::bequeath() }
    }

    /// Readies the current fiber for the task.
    #[inline]
    pub fn apply(self, strand: &Strand) -> Heir {
        self.error_reporting.apply();
        strand.tenant.replace(self.tenant);
        self.place.enter();
        Heir(self.place)
    }
}

/// A task's hold on what it inherited.
pub struct Heir(Bequest);

impl Heir {
    /// Gives it all up, once the task has ended with `outcome`. **Suspends.**
    #[inline]
    pub fn end<T>(self, strand: &Strand, outcome: PhpResult<T>) -> PhpResult<T> {
        self.0.end(Tenant::evict(strand, outcome))
    }
}
