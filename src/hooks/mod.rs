//! Running PHP's own functions, and replacing only their waits.
//!
//! The catalog says which functions; a wrapper around each takes its locks and opens the gate; and the
//! shims, which stand in for libc underneath, wait while the gate is open.

pub mod atomic;
mod call;
pub mod catalog;
mod check;
mod child_input;
mod children;
pub mod gate;
mod imports;
mod install;
mod layers;
pub mod liveness;
pub mod loans;
mod remains;
mod sessions;
mod settings;
mod shims;
pub mod stream_lock;
mod streams;
mod wrapper;

pub use call::{DriverWait, Park};
pub use imports::require_shims;
pub use install::{catalogued_methods, cooperating, declare, twin_names, wrap, wrap_late};
pub use layers::{Connections, Layers, connect};
pub use settings::SETTINGS;
pub use shims::{ending_response, transferring};
pub use wrapper::{Caller, Wrapper, after_call};

use crate::core::Component;
use crate::core::classes::PhpClass;
use crate::php_class;

pub struct Hooks;

impl Component for Hooks {
    fn start_module(&self) {
        check::start_module();
    }

    fn install(&self) {
        install::install();
    }

    fn start_request(&self) {
        settings::start_request();
    }

    fn engage(&self) {
        _ = imports::patch();
    }

    fn abandon(&self) {
        stream_lock::reclaim_all();
        children::end_abandoned();
        remains::drop_all();
    }

    fn fork(&self) {
        self.abandon();
    }

    fn classes(&self) -> &'static [PhpClass] {
        &[php_class!("Phaenon\\Concurrent\\Atomic", "atomic/Atomic.php")]
    }
}
