//! State that is in force only while the code that has it runs.
//!
//! `state.rs` says what such state is, and `switching.rs` is the one place that swaps it. The other files are kinds of it.

mod call_globals;
mod extension_globals;
mod last_errors;
mod libxml;
mod magic_guards;
mod state;
mod stream_context;
mod switching;

pub use call_globals::ErrorReporting;
pub use extension_globals::{AmqpError, Overlay};
pub use last_errors::LastErrors;
pub use libxml::{collect_errors as collect_xml_errors, collects_errors as collects_xml_errors};
pub use magic_guards::MagicGuards;
pub use state::{Extent, OwnState, Swapped};
pub use stream_context::ContextOptions;
pub use switching::{SetAside, add, add_to, find, forget_stack, forget_stopped, is_in, keeping, remove, switch};
