//! The checker, which `phaenon.check` turns on. It warns of races and of stalls, once for each place.

mod races;
mod stalls;
mod warnings;

pub use races::{has_findings, report, watching};
pub use stalls::{answer_interrupt, switch};
