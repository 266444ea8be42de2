//! Wrappers over Zend: the only place that knows struct layouts and PHP versions.
//!
//! Everything here must be called on a PHP thread, during a request unless it says otherwise. Any
//! call that allocates may end in a fatal error, which is a `longjmp` that skips `Drop`.

mod args;
mod array;
mod bailout;
mod calls;
mod class;
pub mod drivers;
pub mod embedded_php;
mod exception;
pub mod ffi;
pub mod fiber;
pub mod file_object;
mod frame;
pub mod function;
mod globals;
pub mod instances;
pub mod interrupted;
pub mod jit;
pub mod lifetimes;
pub mod method;
mod native;
mod opcodes;
pub mod ownership;
pub mod plumbing;
pub mod request;
pub mod settings;
pub mod signals;
mod slots;
pub mod snapshot;
mod storage;
pub mod stores;
pub mod stream;
pub mod swap;
mod tables;
pub mod ticker;
mod traces;
mod value;
mod variable;
pub mod watched_objects;
pub mod weak;

pub use args::Args;
pub use array::{Array, Items};
pub use bailout::{bail_out, catch_bailout, on_bailout, without_panic};
pub use class::{Class, Property};
pub use exception::{HeldWarnings, PhpResult, Thrown, warn};
pub use frame::{Frame, FrameId, Site};
pub(in crate::engine) use globals::{bg, cg, eg, extension, fg, json, pcre, pg};
pub use globals::{has_bailed_out, is_after_fatal_error, symbol};
pub use native::{Around, Native};
pub use slots::{Slot, reserve_slots};
pub use storage::{Declaration, Storage, Stored, without_collecting};
pub use value::Value;
pub use variable::{Fingerprint, Variable};
