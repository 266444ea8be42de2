//! The checker, which `phaenon.check` turns on. It warns of races and of stalls, once for each place.

mod races;
mod stalls;

pub use races::{has_findings, report, watching};
pub use stalls::{note_cause, switch};

use crate::engine::{self, Thrown};
use crate::request_local;
use rustc_hash::FxHashSet;
use std::cell::RefCell;

request_local! {
    static REPORTED: RefCell<FxHashSet<String>>;
}

pub fn start_module() {
    engine::ticker::listen(stalls::answer);
}

/// An error handler may throw. None runs while an exception is on its way, so then this waits for the next time.
fn warn_once(place: String, message: &str) {
    if !Thrown::is_pending() && REPORTED.with_borrow_mut(|reported| reported.insert(place)) {
        engine::warn(message);
    }
}
