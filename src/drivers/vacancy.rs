//! Waiting for whichever of several connections is free first.

use super::DRIVERS;
use super::connection::Connection;
use crate::core::{self, Abort, Current, Wait};
use crate::engine::Value;
use crate::request_local;
use std::cell::Cell;
use std::rc::Rc;

/// No object is at an odd address.
const KEY: usize = usize::MAX - 4;

request_local! {
    static WAITERS: Cell<usize> = 0;
}

fn connection_of(object: &Value) -> Option<Rc<Connection>> {
    Connection::find(DRIVERS.iter().find(|driver| driver.owns(object))?.address(object)?)
}

/// Whether a call on `object` would not have to wait for another task.
pub fn is_vacant(object: &Value) -> bool {
    connection_of(object).is_none_or(|connection| !connection.is_busy_for(&Current::anywhere()))
}

/// Whether the running task has not waited for anything else since its last call on `object`.
pub fn is_kept(object: &Value) -> bool {
    connection_of(object).zip(Current::find()).is_some_and(|(connection, current)| connection.is_kept_by(&current.task))
}

/// Whether the driver has found its connection broken.
pub fn is_dead(object: &Value) -> bool {
    let driver = DRIVERS.iter().find(|driver| driver.owns(object) && driver.address(object).is_some());
    // A call that is inside may have left its state half changed.
    !connection_of(object).is_some_and(|it| it.is_entered()) && driver.is_some_and(|it| it.state(object).is_dead)
}

/// Some connection may have become free.
#[inline]
pub fn notify() {
    if WAITERS.get() > 0 {
        core::existing().inspect(|scheduler| scheduler.notify_key(KEY));
    }
}

/// Until the next [`notify`]. **Suspends.**
pub fn wait(current: &Current) -> Result<(), Abort> {
    WAITERS.set(WAITERS.get() + 1);
    let woken = current.park(&Wait { key: KEY, cancellable: true, ..Wait::default() });
    WAITERS.set(WAITERS.get() - 1);
    woken.map(drop)
}
