//! Why code is atomic.

use super::rules::Rule;
use crate::engine::Frame;
use std::fmt;
use std::rc::Rc;

pub enum Cause<'a> {
    /// The C code that called this frame, or that is this frame, keeps global state.
    Engine(Frame<'a>),
    Attribute(Frame<'a>),
    Rule(Rc<Rule>),
    Other(&'static str),
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Engine(frame) => write!(formatter, "it is atomic under {}()", frame.name()),
            Self::Attribute(frame) => write!(formatter, "it is atomic by #[Atomic] at {}()", frame.name()),
            Self::Rule(rule) => {
                write!(formatter, "it is atomic by the entry {} ({})", rule.name, rule.reason.trim_end_matches('.'))
            }
            Self::Other(reason) => write!(formatter, "it is atomic {reason}"),
        }
    }
}
