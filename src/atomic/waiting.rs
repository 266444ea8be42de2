//! How atomic code waits: in place, with no switch, but still obeying its deadline.

use super::stretches;
use super::verdict::may_park;
use crate::core::{self, Abort, Blocker, Current, Terms, Wait, Woken};
use crate::engine::PhpResult;
use crate::sys::{Instant, descriptor};
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::time::Duration;

/// After this long, a wait may be one that only a task that is being held back can end: for a row that
/// its transaction has locked, say. Nothing tells, so it is given the benefit of the doubt.
const PATIENCE: Duration = Duration::from_secs(1);

/// Until when a wait that has been woken for no reason blocks, before it looks for the tasks that hold it up.
#[derive(Default)]
pub struct Patience(Cell<Option<Instant>>);

/// As [`Current::park`]. **Suspends**, but only for `suspects`, or for the other end of its socket.
pub fn wait(
    current: &Current,
    wait: &Wait,
    patience: &Patience,
    suspects: impl FnOnce() -> Vec<Blocker>,
) -> Result<Woken, Abort> {
    if wait.descriptors.is_empty() || !current.can_wait_for_tasks() {
        return current.block(wait);
    }
    let earlier = patience.0.take();
    let has_run_out = earlier.is_some_and(|until| until <= Instant::now());
    let until = earlier.filter(|_| !has_run_out).or_else(|| Instant::after(PATIENCE));
    // Others may have begun transactions by then.
    let short = Wait { deadline: wait.deadline.into_iter().chain(until).min(), ..*wait };
    let suspects = if has_run_out { suspects() } else { Vec::new() };
    let is_for_own_process = || wait.descriptors.iter().all(|wanted| descriptor::leads_to_own_process(wanted.fd));
    let woken = if !suspects.is_empty() {
        current.wait_for_tasks(&short, Terms { cancellable: wait.cancellable, is_atomic: true }, || suspects)?
    } else if has_run_out && current.can_switch() && is_for_own_process() {
        return current.park_in_atomic_code(wait);
    } else {
        current.block(&short)?
    };
    if woken == Woken::Notified || woken == Woken::TimedOut && short.deadline != wait.deadline {
        patience.0.set(until);
        return Ok(Woken::Notified);
    }
    Ok(woken)
}

/// An explicit wait for the futures with these identities, which only other tasks can end. In atomic
/// code that lets all others run; but only the awaited ones if they are its own, or if it is in a
/// transaction. **Suspends.**
pub fn wait_for_futures(
    current: &Current,
    wait: &Wait,
    futures: impl FnOnce() -> FxHashSet<usize>,
) -> Result<Woken, Abort> {
    if !current.can_switch() || may_park(current) {
        return current.park(wait);
    }
    let (futures, is_in_transaction) = (futures(), stretches::is_in_transaction(current));
    let tasks = if futures.is_empty() { Vec::new() } else { core::get().list_tasks() };
    let awaited = tasks
        .iter()
        .filter(|task| futures.contains(&task.ticket) && (is_in_transaction || task.spawner == current.task.id()));
    let awaited: Vec<_> = awaited.map(|task| task.id).collect();
    if awaited.is_empty() {
        return current.park_in_atomic_code(wait);
    }
    let terms = Terms { cancellable: wait.cancellable, is_atomic: true };
    current.wait_for_tasks(wait, terms, || vec![Blocker::with_tasks_since(&current.task, 0).and(awaited)])
}

/// See [`Current::step_aside`]. **Suspends.**
pub fn step_aside(is_done: bool) -> PhpResult {
    let current = core::get().is_excluding().then(Current::find).flatten();
    current
        .filter(|current| current.is_in_the_way() && may_park(current))
        .map_or(Ok(()), |current| current.step_aside(is_done))
}
