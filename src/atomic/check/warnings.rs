//! Warning once for each place.

use crate::engine::{self, Thrown};
use crate::request_local;
use rustc_hash::FxHashSet;
use std::cell::RefCell;

request_local! {
    static REPORTED: RefCell<FxHashSet<String>>;
}

/// An error handler may throw. None runs while an exception is on its way, so then this waits for the next time.
pub fn warn_once(place: String, message: &str) {
    if !Thrown::is_pending() && REPORTED.with_borrow_mut(|reported| reported.insert(place)) {
        engine::warn(message);
    }
}
