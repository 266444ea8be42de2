//! The engine's globals that belong to one web request or to one task.
//!
//! Each kind is a value with a `swap` method, which exchanges it with what is in force. So while it
//! is swapped in, it holds what it displaced, and it must be swapped out before it is dropped.

pub mod directory;
mod error_handlers;
pub mod errors;
mod extensions;
#[cfg(not(php84))]
pub mod form;
mod globals;
mod ini;
pub mod input;
mod isolated;
mod last_calls;
mod locale;
mod memory;
pub mod output;
pub mod overrides;
mod region;
pub mod server;
pub mod session;
pub mod superglobals;

pub use error_handlers::ErrorHandlers;
pub use globals::{Body, RequestGlobals, RequestInfo};
pub use isolated::{IsolatedGlobals, request_headers};
pub use last_calls::LastCalls;
pub use memory::is_executing;
pub(super) use memory::release;
use memory::{exchange, og, passing_bailouts_on, retain, retain_value, sg};
pub use region::Region;
