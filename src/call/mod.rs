//! A call of a wrapped function: it takes the locks of its streams, and opens the gate for the shims under it.

mod caller;
mod driver_wait;
pub mod gate;
mod held;
pub mod liveness;
pub mod sessions;
pub mod stream_lock;
pub mod streams;
mod wrapped;

pub use caller::{after_call, cooperates};
pub use driver_wait::{DriverWait, Park};
pub use wrapped::{Call, Stop, TlsStep};

pub struct Calls;

impl crate::core::Component for Calls {
    fn abandon(&self) {
        stream_lock::reclaim_all();
    }

    fn fork(&self) {
        self.abandon();
    }
}
