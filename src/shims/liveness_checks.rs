//! Answering PHP's question whether a peer is still there, where the answer is known.
//!
//! phpredis asks before and after each command, which would double its system calls.

use crate::call::Call;
use crate::core;
use crate::request_local;
use crate::sys::Instant;
use std::cell::Cell;
use std::os::fd::RawFd;
use std::time::Duration;

/// For this long, a hang-up that we have not seen might as well be still on its way.
const FRESH: Duration = Duration::from_micros(500);

request_local! {
    /// The socket that ended the last wait, if the reactor then saw that its peer had not hung up.
    static HEARD: Cell<Option<(RawFd, Instant)>> = None;
}

/// Any wait may be for news that a peer has been told to hang up, and so ends what was known.
pub fn note_wait(heard: Option<RawFd>) {
    HEARD.set(heard.and_then(|fd| Some((fd, core::get().heard_at.get()?))));
}

pub fn is_known_alive(call: &Call, fd: RawFd) -> bool {
    // Few drivers ask, so the reactor reads the clock for this only once one has.
    core::get().heard_at.update(|at| at.or(Some(Instant::default())));
    let is_fresh = |(heard, at): (RawFd, Instant)| heard == fd && Instant::now().since(at) < FRESH;
    call.has_own_socket() && (call.asked_on.get() == Some(fd) || HEARD.get().is_some_and(is_fresh))
}
