//! How atomic code waits: in place, with no switch, but still obeying its deadline.

use crate::core::{self, Abort, Blocker, Current, Terms, Wait, Woken};
use crate::engine::PhpResult;
use crate::engine::ambient::Ambient;
use crate::hooks::gate;
use crate::sys::{Instant, caught, descriptor};
use rustc_hash::FxHashSet;
use std::time::Duration;

/// After this long, a wait may be one that only a task that is being held back can end: for a row that
/// its transaction has locked, say. Nothing tells, so it is given the benefit of the doubt.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often a `Cancellation` that was given to the scope is asked.
const ASKING_INTERVAL: Duration = Duration::from_millis(10);

/// Whether [`wait`] could end in any way in which the native call could not.
pub fn is_better_than_blocking(current: &Current, wait: &Wait) -> bool {
    // Such code runs from the loop itself, and has no deadline of its own.
    let Some(scope) = current.scope.as_ref().filter(|_| !current.task.is_waiting()) else { return false };
    let can_be_cancelled = scope.deadline().is_some() || scope.has_source || scope.reason().is_some();
    wait.cancellable && can_be_cancelled
        || scope.can_expire()
        || !wait.descriptors.is_empty()
        || core::get().catches_dump_signal()
}

/// Whether a signal that has just arrived ends the wait. One that the extension catches itself does not.
fn is_interrupted(wait: &Wait, is_ours: bool) -> bool {
    core::get().note_signal().or((!is_ours).then_some(true)).is_some_and(|restarts| wait.signals.ends_wait(restarts))
}

/// As [`Current::park`]. **Suspends**, but only for `suspects`, or for the other end of its socket.
pub fn wait(current: &Current, wait: &Wait, suspects: &dyn Fn() -> Vec<Blocker>) -> Result<Woken, Abort> {
    let (mut descriptors, _of_the_calling_c_code) = (wait.descriptors.to_vec(), Ambient::set_aside());
    let scope = current.scope.as_ref().filter(|scope| wait.cancellable || scope.can_expire());
    let mut patient_until =
        Instant::after(PATIENCE).filter(|_| !descriptors.is_empty() && current.can_wait_for_tasks());
    loop {
        scope.map_or(Ok(()), |scope| scope.refresh())?;
        current.check_cancellation(wait)?;
        if wait.yields {
            return Ok(Woken::Notified);
        }
        let next_asking = scope.filter(|scope| scope.has_source).and_then(|_| Instant::after(ASKING_INTERVAL));
        let ends = [wait.deadline, scope.and_then(|scope| scope.next_deadline()), next_asking, patient_until];
        let signals = caught::total();
        core::dump_if_asked();
        core::release_messages();
        match descriptor::poll(&mut descriptors, ends.into_iter().flatten().min()) {
            Ok(0) if wait.deadline.is_some_and(|deadline| deadline <= Instant::now()) => return Ok(Woken::TimedOut),
            Ok(0) => {}
            Ok(_) => return Ok(Woken::Ready(descriptors.iter().fold(0, |all, it| all | it.revents as u16).into())),
            Err(nix::Error::EINTR) if is_interrupted(wait, caught::total() != signals) => return Ok(Woken::Signalled),
            Err(nix::Error::EINTR) => {}
            Err(error) => return Err(Abort::Failed(error.into())),
        }
        if patient_until.is_some_and(|until| until <= Instant::now()) {
            let suspects = suspects();
            if !suspects.is_empty() {
                // Others may have begun transactions by then.
                let deadline = wait.deadline.into_iter().chain(Instant::after(PATIENCE)).min();
                match current.wait_for_tasks(
                    &Wait { deadline, ..*wait },
                    Terms { cancellable: wait.cancellable, is_atomic: true },
                    || suspects,
                )? {
                    Woken::TimedOut if deadline != wait.deadline => continue,
                    woken => return Ok(woken),
                }
            }
            if current.can_switch() && descriptors.iter().all(|wanted| descriptor::leads_to_own_process(wanted.fd)) {
                return current.park_in_atomic_code(wait);
            }
            patient_until = Instant::after(PATIENCE);
        }
    }
}

/// An explicit wait for the futures with these identities, which only other tasks can end. In atomic
/// code that lets all others run; but only the awaited ones if they are its own, or if it is in a
/// transaction. **Suspends.**
pub fn wait_for_futures(
    current: &Current,
    wait: &Wait,
    futures: impl FnOnce() -> FxHashSet<usize>,
) -> Result<Woken, Abort> {
    if !current.can_switch() || gate::may_park(current) {
        return current.park(wait);
    }
    let (futures, is_in_transaction) = (futures(), super::spans::is_in_transaction(current));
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
        .filter(|current| current.is_in_the_way() && gate::may_park(current))
        .map_or(Ok(()), |current| current.step_aside(is_done))
}
