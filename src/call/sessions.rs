//! Sessions whose lock is in a server. The Redis and memcached handlers sleep between tries at it, and in
//! atomic code its holder must run meanwhile.

use crate::core::{self, Blocker, Current, TaskState};
use crate::engine::request::session;
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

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
