//! Standing in front of PHP's own functions, so that only their waits are replaced.
//!
//! The catalog says which functions; a wrapper around each takes its locks and opens the gate; and the
//! shims, which stand in for libc underneath, wait while the gate is open.

mod catalog;
mod drivers;
mod functions;
mod handlers;
mod per_task;
pub mod summary;
mod wrapper;

pub use functions::declare;

pub struct Hooks;

impl crate::core::Component for Hooks {
    fn install(&self) {
        drivers::install();
        functions::install();
    }

    fn engage(&self) {
        drivers::intercept_objects();
    }
}
