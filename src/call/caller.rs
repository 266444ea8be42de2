//! Who is making a call, and what is due once it has returned.

use crate::atomic::{self, check};
use crate::core::{self, Current, Terms};
use crate::engine::PhpResult;
use crate::spec::{Caller, HookSpec, settings};

impl Caller {
    pub fn plain(spec: &'static HookSpec) -> Self {
        let found = Current::find();
        let cooperates = cooperates(found.as_ref(), true);
        Self::new(spec, found, true, cooperates)
    }

    pub fn new(spec: &'static HookSpec, found: Option<Current>, is_plain: bool, cooperates: bool) -> Self {
        Self { spec, current: Current::or_outside(found, is_plain), is_plain, cooperates }
    }

    /// False if the scope is cancelled and the call may run to its end all the same, as clean-up may.
    pub fn is_cancellable(&self) -> bool {
        !self.current.is_cancelled() || self.current.must_stop()
    }

    /// For a wait for other tasks.
    pub fn terms(&self) -> Terms {
        atomic::terms(&self.current, true)
    }

    /// Lets other tasks run, if calls that might have waited have long kept them out. **Suspends.**
    pub fn give_way(&self) -> PhpResult {
        if self.cooperates && self.current.is_hogging() && atomic::may_park(&self.current) {
            self.current.give_way()?;
        }
        Ok(())
    }
}

pub fn cooperates(found: Option<&Current>, is_plain: bool) -> bool {
    found.is_some_and(|current| !is_plain || current.scope.is_some() && settings().plain_calls)
}

/// For the end of any native call that may have waited, once it has given back its locks. **Suspends.**
pub fn after_call<T>(outcome: PhpResult<T>) -> PhpResult<T> {
    atomic::wordpress::free_discarded();
    if core::existing().is_some_and(|scheduler| scheduler.is_excluding() || check::has_findings()) {
        check::report().and_then(|()| atomic::step_aside(false)).map_err(|late| late.superseding(&outcome))?;
    }
    if outcome.is_err() {
        after_failure().map_err(|late| late.superseding(&outcome))?;
    }
    outcome
}

/// **Suspends**, so that a loop which catches the cancellation keeps no other task from running.
#[cold]
fn after_failure() -> PhpResult {
    let Some((is_at_once, current)) = Current::find().and_then(|it| Some((it.take_interruption()?, it))) else {
        return Ok(());
    };
    atomic::guzzle::withdraw_request()?;
    if is_at_once && atomic::may_park(&current) {
        current.give_way()?;
    }
    Ok(())
}
