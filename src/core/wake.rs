//! What can end a wait, and what has.

/// What a handled signal does to a wait.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Signals {
    #[default]
    Ignored,
    Interrupt,
    InterruptUnlessRestarting,
}

impl Signals {
    /// `restarts` says whether the signal's handler lets system calls restart.
    pub fn ends_wait(self, restarts: bool) -> bool {
        self == Self::Interrupt || self == Self::InterruptUnlessRestarting && !restarts
    }
}

/// Why a wait ended. Waiters check their condition again: `Notified` may come for no reason.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Woken {
    #[default]
    Notified,
    /// With the events of one of the descriptors, as they were some time ago.
    Ready(u32),
    TimedOut,
    Signalled,
    /// One of the descriptors was closed.
    Closed,
    /// Never returned: it becomes [`Abort::Cancelled`].
    Cancelled,
}
