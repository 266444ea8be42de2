//! What a task waits for, and how that can fail.

use super::{Condition, Signals};
use crate::engine::Thrown;
use crate::sys::Instant;
use std::io;

/// What ends a wait, besides [`Scheduler::notify`].
#[derive(Default, Clone, Copy)]
pub struct Wait<'a> {
    pub descriptors: &'a [libc::pollfd],
    /// Whether the descriptors are PHP's own, whose `close()` we are sure to see.
    pub lasting: bool,
    pub deadline: Option<Instant>,
    pub condition: Option<&'a Condition>,
    pub cancellable: bool,
    pub signals: Signals,
    /// Only lets the others run.
    pub yields: bool,
    /// Waits for a scope's tasks, and so is never the cause of a deadlock.
    pub joins: bool,
}

/// How a task waits for other tasks.
#[derive(Clone, Copy)]
pub struct Terms {
    pub cancellable: bool,
    /// Only the tasks that are in its way may run meanwhile.
    pub is_atomic: bool,
}

pub enum Abort {
    Cancelled,
    Thrown(Thrown),
    /// The kernel refused to watch a descriptor.
    Failed(io::Error),
}

impl From<Thrown> for Abort {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

pub fn cannot_wait(error: io::Error) -> Thrown {
    let limit = match error.raw_os_error() {
        Some(libc::EMFILE) => "; the limit is RLIMIT_NOFILE (ulimit -n)",
        Some(libc::ENFILE) => "; the limit is fs.file-max",
        Some(libc::ENOSPC) => "; the limit is fs.epoll.max_user_watches",
        _ => "",
    };
    Thrown::error(&format!("Cannot wait: {error}{limit}"))
}
