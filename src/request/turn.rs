//! The right to be inside something that the tasks of one request share.

use crate::engine::PhpResult;
use crate::engine::fiber::Context;
use crate::hooks;
use crate::scheduler::{self, Here, Wait};
use std::cell::Cell;

#[derive(Default)]
pub struct Turn(Cell<Option<Context>>);

impl Turn {
    pub fn is_taken(&self) -> bool {
        self.0.get().is_some()
    }

    /// Whether the running code was called by the code that has the turn.
    pub fn is_ours(&self) -> bool {
        self.is_taken() && Context::chain().any(|context| Some(context) == self.0.get())
    }

    /// Runs `code` once no other code has the turn; gives `None` if there is no way to wait for
    /// that. **Suspends.**
    pub fn take<T>(&self, cancellable: bool, code: impl FnOnce() -> PhpResult<T>) -> PhpResult<Option<T>> {
        let key = std::ptr::from_ref(self).addr();
        while self.is_taken() {
            let Some(here) = Here::find().filter(|here| !self.is_ours() && hooks::may_park(here)) else {
                return Ok(None);
            };
            here.park_on(key, &Wait { cancellable, ..Wait::default() }).map_err(|abort| abort.into_thrown(&here))?;
        }
        self.0.set(Some(Context::current()));
        let outcome = code();
        self.0.set(None);
        scheduler::existing().inspect(|scheduler| scheduler.notify_key(key));
        outcome.map(Some)
    }

    /// For when a fatal error has ended the code that had the turn.
    pub fn revoke(&self) {
        self.0.set(None);
    }
}
