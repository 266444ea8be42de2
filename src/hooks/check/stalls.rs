//! Finding calls that keep all tasks waiting.
//!
//! A thread asks the VM, again and again, to stop at its next instruction. If that takes long, one native
//! call has taken that long. So any function is covered, and none is slowed while the checker is off.

use super::warn_once;
use crate::core::{self, Current};
use crate::engine::signals::{self, Interrupter};
use crate::engine::{Frame, Site};
use crate::hooks::atomic::Cause;
use crate::request_local;
use crate::sys::{self, Instant, Job};
use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const LIMIT: Duration = Duration::from_millis(20);
const INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
struct Shared {
    /// `None` ends the thread.
    interrupter: Option<Interrupter>,
    /// When the VM was asked, if it has not answered since.
    asked_at: Option<Instant>,
}

struct Watchdog {
    shared: Arc<Mutex<Shared>>,
    forks: u32,
}

request_local! {
    static WATCHDOG: RefCell<Option<Watchdog>> = None;
    /// Why the gate has refused to park, since the VM last answered.
    static CAUSE: RefCell<Option<String>> = None;
}

impl Watchdog {
    fn start() -> Option<Self> {
        // SAFETY: dropping the watchdog, which the end of the request does, takes it from the thread.
        let shared = Arc::new(Mutex::new(Shared { interrupter: Some(unsafe { Interrupter::new() }), asked_at: None }));
        let watchdog = Self { shared: shared.clone(), forks: sys::fork_count() };
        let ask = move || {
            let mut shared = shared.lock().ok()?;
            shared.asked_at.get_or_insert_with(Instant::now);
            shared.interrupter.as_ref().map(Interrupter::interrupt)
        };
        Job::start(move || {
            while ask().is_some() {
                std::thread::sleep(INTERVAL)
            }
        })
        .ok()
        .map(|_| watchdog)
    }

    /// A forked child has no such thread, and may have the lock as that left it.
    fn with_shared<T>(&self, act: impl FnOnce(&mut Shared) -> Option<T>) -> Option<T> {
        act(&mut *(self.forks == sys::fork_count()).then(|| self.shared.lock().ok())??)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.with_shared(|shared| shared.interrupter.take());
    }
}

pub fn start_module() {
    signals::on_interrupt(answer);
}

pub fn switch(is_on: bool) {
    WATCHDOG.with_borrow_mut(|watchdog| *watchdog = is_on.then(|| watchdog.take().or_else(Watchdog::start)).flatten());
    core::existing().inspect(|scheduler| scheduler.turned_at.set(is_on.then(Instant::now)));
}

pub fn note_cause(cause: &Cause) {
    CAUSE.set(Some(cause.to_string()));
}

fn answer() {
    let asked_at = WATCHDOG.with_borrow(|watchdog| watchdog.as_ref()?.with_shared(|shared| shared.asked_at.take()));
    let Some((asked_at, scheduler)) = asked_at.zip(core::existing()) else { return };
    let stalled = Instant::now().since(asked_at.max(scheduler.turned_at.get().unwrap_or(asked_at)));
    let cause = CAUSE.take();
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
