//! How a call enters a connection, and when it gives the lock up.

use super::claims;
use super::record::Connection;
use crate::atomic::{self, check};
use crate::core::{self, Current, Task};
use crate::engine::drivers::State;
use crate::engine::request::output;
use crate::engine::{Frame, PhpResult, Thrown};
use crate::spec::Caller;
use std::rc::Rc;

/// A call's stay inside a connection.
pub struct ConnectionGuard {
    pub connection: Rc<Connection>,
    holder: Rc<Task>,
    /// Whether the holder keeps the lock until its next wait.
    pub lingers: bool,
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        let connection = &self.connection;
        connection.calls.update(|calls| calls.saturating_sub(1));
        if connection.is_entered() {
            return;
        }
        connection.waiting_on.set(None);
        if !self.lingers {
            connection.lingering.take();
            return connection.release(&self.holder);
        }
        if connection.lingering.replace(Some(self.holder.clone())).is_none() {
            core::get().keep_until_next_wait(connection.clone());
            // Its next wait may be in another event loop, where only a tick can notice it.
            if connection.lock.has_waiters() {
                core::get().alert_event_loop();
            }
        }
    }
}

impl ConnectionGuard {
    fn new(connection: Rc<Connection>, holder: Rc<Task>, lingers: bool) -> Self {
        connection.calls.update(|calls| calls + 1);
        Self { connection, holder, lingers }
    }

    /// Enters a connection that the caller holds already.
    pub fn resume(caller: &Caller, connection: &Rc<Connection>) -> Option<Self> {
        // A call outside a scope only parks in the queue. So one that finds another inside was made by that one's callback.
        let outsider = (caller.current.scope.is_none() && connection.has_outsider.get())
            .then(|| connection.lock.holder())
            .flatten();
        let holder =
            outsider.or_else(|| connection.is_open_to(&caller.current.task).then(|| caller.current.task.clone()))?;
        Some(Self::new(connection.clone(), holder, caller.current.scope.is_some()))
    }

    /// Waits for the lock, and for the claims of others to end. `state` is asked only when no
    /// other call is inside. **Suspends.**
    pub fn enter(caller: &Caller, connection: Rc<Connection>, state: impl Fn() -> State) -> PhpResult<Self> {
        if let Some(guard) = Self::resume(caller, &connection) {
            if connection.calls.get() == 1 {
                connection.observe(state(), None);
            }
            return Ok(guard);
        }
        Self::acquire(caller, connection, &state)
    }

    /// **Suspends.**
    fn acquire(caller: &Caller, connection: Rc<Connection>, state: &dyn Fn() -> State) -> PhpResult<Self> {
        let (current, lock, mut has_queued) = (&caller.current, &connection.lock, false);
        let shares = |id| claims::shares(current, id);
        loop {
            if lock.is_free() {
                connection.observe(state(), None);
            }
            if !lock.is_held_by(&current.task) && lock.try_acquire_sharing(&current.task, &shares) {
                break;
            }
            if lock.is_held_by(&current.task) || !current.can_wait_for_tasks() || !output::is_at_rest() {
                let function = Frame::current_name();
                return Err(Thrown::error(&format!(
                    "{function}(): another task is using this connection, and PHP cannot switch to it from here"
                )));
            }
            let terms = atomic::terms(current, !atomic::is_in_uninterruptible_step(current));
            let queued = check::watching(current, || lock.queue(current, terms, &shares, has_queued));
            has_queued = true;
            if queued.inspect_err(|_| connection.free_deferred_if_idle()).map_err(|abort| abort.into_thrown(current))? {
                connection.observe(state(), None);
                break;
            }
        }
        connection.has_outsider.set(current.scope.is_none());
        Ok(Self::new(connection, current.task.clone(), caller.cooperates))
    }

    /// Gives the lock up with this call, if the task runs only because atomic code is waiting for it.
    pub fn make_way(&mut self, current: &Current) {
        self.lingers &= !(self.connection.lock.has_waiters() && current.is_in_the_way());
    }
}
