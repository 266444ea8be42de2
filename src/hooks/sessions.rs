//! Sessions whose lock is in a server. The Redis and memcached handlers sleep between tries at it, and in
//! atomic code its holder must run meanwhile.

use super::call::{Call, Stop};
use super::catalog::Kind;
use crate::core::{self, Blocker, Current, TaskState, Wait, Woken};
use crate::engine::request::session;
use crate::request_local;
use crate::sys::{Instant, descriptor};
use libc::{c_int, pollfd};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::time::Duration;

/// How long a cancelled session call still waits for each answer.
const GRACE: Duration = Duration::from_millis(500);

request_local! {
    /// By the id of the task.
    static OPENED: RefCell<FxHashMap<u64, (Vec<u8>, Blocker)>>;
}

/// Ends with its task.
struct Opener(u64);

impl TaskState for Opener {}

impl Drop for Opener {
    fn drop(&mut self) {
        _ = OPENED.try_with(|opened| opened.borrow_mut().remove(&self.0));
    }
}

/// After a call of a session function.
pub fn note(current: &Current) {
    let task = &current.task;
    let _earlier = match session::id().filter(|_| session::is_active() && current.scope.is_some()) {
        Some(id) => {
            task.locals.get_or_insert(|| Opener(task.id()));
            let holder = Blocker::with_tasks_since(task, core::get().next_serial());
            OPENED.with_borrow_mut(|opened| opened.insert(task.id(), (id, holder)))
        }
        None => OPENED.with_borrow_mut(|opened| opened.remove(&task.id())),
    };
}

/// The other tasks that have the session which the running call is opening.
pub fn holders(current: &Current) -> Vec<Blocker> {
    let id = session::id();
    OPENED.with_borrow(|opened| {
        let holds =
            |(own, holder): &&(Vec<u8>, Blocker)| Some(own) == id.as_ref() && holder.task.id() != current.task.id();
        opened.values().filter(holds).map(|(_, holder)| holder.clone()).collect()
    })
}

/// Lets a cancelled session call hear its server out. Its lock outlives the connection, so a handler that gave up
/// halfway would leave the session locked. Returns how many of `descriptors` are ready. **Suspends.**
#[cold]
pub fn wait_for_answer(call: &Call, descriptors: &mut [pollfd], deadline: Option<Instant>) -> Result<c_int, Stop> {
    if call.caller.row.kind != Kind::InRequest {
        return Ok(0);
    }
    let deadline = deadline.into_iter().chain(Instant::after(GRACE)).min();
    while call.park_to_clean_up(&Wait { descriptors, deadline, ..Wait::default() }) == Some(Woken::Notified) {}
    call.check()?;
    // This is the wait if the task could not park.
    Ok(descriptor::poll(descriptors, deadline).unwrap_or(0))
}
