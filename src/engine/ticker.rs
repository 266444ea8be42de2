//! Interrupting the VM at a set time, from a thread that lasts until the request ends.

use super::lifetimes::ModuleLocal;
use super::signals::{self, Interrupter};
use crate::request_local;
use crate::sys::{self, Instant, Job};
use std::cell::RefCell;
use std::sync::{Arc, Condvar, Mutex};

#[derive(Default)]
struct Shared {
    /// `None` ends the thread.
    interrupter: Option<Interrupter>,
    due: Option<Instant>,
    /// The first interrupt since [`take_interrupted_at`].
    interrupted_at: Option<Instant>,
}

struct Ticker {
    shared: Arc<(Mutex<Shared>, Condvar)>,
    forks: u32,
}

request_local! {
    static TICKER: RefCell<Option<Ticker>> = None;
}

fn keep_time((shared, changed): &(Mutex<Shared>, Condvar)) -> Option<()> {
    let mut shared = shared.lock().ok()?;
    loop {
        shared.interrupter.as_ref()?;
        if shared.due.take_if(|due| *due <= Instant::now()).is_some() {
            shared.interrupted_at.get_or_insert_with(Instant::now);
            shared.interrupter.as_ref()?.interrupt();
        }
        shared = match shared.due {
            Some(due) => changed.wait_timeout(shared, due.remaining()).ok()?.0,
            None => changed.wait(shared).ok()?,
        };
    }
}

impl Ticker {
    fn start() -> Option<Self> {
        // SAFETY: dropping the ticker, which the end of the request does, takes it from the thread.
        let interrupter = Some(unsafe { Interrupter::new() });
        let shared = Arc::new((Mutex::new(Shared { interrupter, ..Shared::default() }), Condvar::new()));
        let ticker = Self { shared: shared.clone(), forks: sys::fork_count() };
        Job::start(move || keep_time(&shared)).ok().map(|_| ticker)
    }

    /// A forked child has no such thread, and may have the lock as that left it.
    fn is_running(&self) -> bool {
        self.forks == sys::fork_count()
    }

    fn with_shared<T>(&self, act: impl FnOnce(&mut Shared, &Condvar) -> T) -> Option<T> {
        Some(act(&mut *self.is_running().then(|| self.shared.0.lock().ok())??, &self.shared.1))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.with_shared(|shared, changed| shared.interrupter.take().map(|_| changed.notify_one()));
    }
}

/// Has `listener` called whenever the VM is interrupted, for whatever reason: between two instructions,
/// or in the loop. For module start-up only.
pub fn listen(listener: fn()) {
    type Listeners = Mutex<Vec<fn()>>;
    static LISTENERS: ModuleLocal<Listeners> = ModuleLocal::new();
    fn tell_all() {
        let listeners = LISTENERS.get().and_then(|listeners| listeners.lock().ok().map(|it| it.clone()));
        listeners.into_iter().flatten().for_each(|listener| listener());
    }
    if LISTENERS.get().is_none() {
        signals::on_interrupt(tell_all);
    }
    _ = LISTENERS.get_or_init(Mutex::default).lock().map(|mut listeners| listeners.push(listener));
}

/// Only the earliest time is kept, so whoever is interrupted too soon must ask again.
pub fn interrupt_at(at: Instant) {
    TICKER.with_borrow_mut(|ticker| {
        *ticker = ticker.take().filter(Ticker::is_running).or_else(Ticker::start);
        ticker.as_ref()?.with_shared(|shared, changed| {
            if shared.due.is_none_or(|due| at < due) {
                shared.due = Some(at);
                changed.notify_one();
            }
        })
    });
}

pub fn take_interrupted_at() -> Option<Instant> {
    TICKER.with_borrow(|ticker| ticker.as_ref()?.with_shared(|shared, _| shared.interrupted_at.take())?)
}
