//! Finding calls that keep all tasks waiting.
//!
//! A thread asks the VM, again and again, to stop at its next instruction. If that takes long, one native
//! call has taken that long. So any function is covered, and none is slowed while the checker is off.

use super::warnings::warn_once;
use crate::atomic::verdict::take_last_cause;
use crate::core::{self, Current};
use crate::engine::{Frame, Site, ticker};
use crate::request_local;
use crate::sys::Instant;
use std::cell::Cell;
use std::time::Duration;

const LIMIT: Duration = Duration::from_millis(20);
const INTERVAL: Duration = Duration::from_millis(1);

request_local! {
    static IS_ON: Cell<bool> = false;
}

/// Returns when the VM was last asked, if it is answering that.
fn ask() -> Option<Instant> {
    let asked_at = ticker::take_interrupted_at();
    ticker::interrupt_at(Instant::after(INTERVAL)?);
    asked_at
}

pub fn switch(is_on: bool) {
    IS_ON.set(is_on);
    if is_on {
        ask();
    }
    if let Some(scheduler) = core::existing() {
        scheduler.turned_at.set(is_on.then(Instant::now));
    }
}

pub fn answer_interrupt() {
    let asked_at = IS_ON.get().then(ask).flatten();
    let Some((asked_at, scheduler)) = asked_at.zip(core::existing()) else { return };
    let stalled = Instant::now().since(asked_at.max(scheduler.turned_at.get().unwrap_or(asked_at)));
    let cause = take_last_cause();
    let keeps_others_waiting = |current: Current| {
        current.scope.is_some() && !current.task.is_waiting() && scheduler.has_tasks_besides(&current.task)
    };
    if stalled > LIMIT - INTERVAL
        && let Some(call) = Frame::with_current(|top| top.latest_call())
        && Current::find().is_some_and(keeps_others_waiting)
    {
        let (site, why) = (Site::current(), cause.as_deref().unwrap_or("it does not cooperate"));
        let message = format!(
            "Stall: {call}() at {site} kept all tasks waiting for {} ms, because {why}",
            (stalled + INTERVAL).as_millis()
        );
        warn_once(site.to_string(), &message);
    }
}
