//! What is attached to a native function.

use super::HookSpec;
use crate::engine::Native;
use crate::engine::function::Function;

pub enum Tag {
    Wrapped(Hook),
    /// It keeps no global state across its callbacks, which may therefore park.
    Transparent,
}

pub struct Hook {
    pub spec: HookSpec,
    pub native: Native,
    pub takes_references: bool,
}

impl Hook {
    pub fn of(function: Function) -> Option<&'static Self> {
        if let Tag::Wrapped(hook) = function.tag()? { Some(hook) } else { None }
    }
}
