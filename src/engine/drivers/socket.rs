//! The objects of ext-sockets.

use super::{container, index_among};
use crate::engine::Value;
use std::os::fd::RawFd;

/// The descriptor, if `object` is an open `Socket`.
pub fn descriptor(object: &Value) -> Option<RawFd> {
    index_among(object, &["Socket"])?;
    // SAFETY: the struct starts with the descriptor.
    Some(unsafe { *container::<RawFd>(object) }).filter(|&fd| fd >= 0)
}
