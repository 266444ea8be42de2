//! What the wrappers and shims need of the layers above them. `lib.rs` fills it in.

use super::Caller;
use crate::engine::{Args, PhpResult};
use std::os::fd::RawFd;
use std::sync::OnceLock;

/// Treats a plain socket as a connection, on which a write and the reads after it belong together.
pub trait Connections: Sync {
    /// Whether any task is using a connection. While none is, only a plain write begins that.
    fn are_in_use(&self) -> bool;
    /// Runs a call whose first argument may be a socket stream, unless that is closed before it can. **Suspends.**
    fn around_stream_call(
        &self,
        caller: &Caller,
        args: &mut Args,
        call: &mut dyn FnMut(&mut Args) -> PhpResult,
    ) -> PhpResult;
    fn accepted(&self, fd: RawFd);
    fn closing(&self, fd: RawFd);
}

pub struct Layers {
    pub connections: &'static dyn Connections,
    /// Called before the error handler is put out of force for a while, which other tasks must not notice.
    pub holding_warnings: fn(),
}

static LAYERS: OnceLock<&Layers> = OnceLock::new();

pub fn connect(layers: &'static Layers) {
    _ = LAYERS.set(layers);
}

#[inline]
pub(super) fn layers() -> &'static Layers {
    LAYERS.get().expect("they are connected as the module starts")
}
