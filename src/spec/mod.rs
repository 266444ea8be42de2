//! What describes a hook, and the ini settings.

mod hook;
mod settings;
mod tag;

pub use hook::{Access, Caller, DRIVER_CALL, HookSpec, Kind, SAPI_ADAPTER, UNKNOWN, Wrapper, direct, hooked, plain};
pub use settings::{ATOMIC, ATOMIC_LIBRARIES, DumpSignal, PER_TASK, SETTINGS, settings};
pub use tag::{Hook, Tag};
