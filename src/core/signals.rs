//! The signals that the extension catches itself: those that a cancellation waits for, and the one that
//! prints the tasks.

use super::{Listener, Scheduler, get};
use crate::engine::signals::Interrupter;
use crate::request_local;
use crate::sys::Event;
use crate::sys::caught::{self, Catcher, Signal};
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

/// The descriptor is never read, so that each thread's reactor sees each signal.
const EACH_SIGNAL: u32 = (libc::EPOLLIN | libc::EPOLLET) as u32;

request_local! {
    static DUMP_SIGNAL: Cell<Option<Signal>> = None;
    /// Only while a scope is open. Elsewhere calls block natively, and a handler would cut them short.
    static DUMPER: RefCell<Option<Rc<Dumper>>> = None;
}

struct Dumper(RefCell<Catcher>);

impl Listener for Dumper {
    fn hear(self: Rc<Self>, _: Event) {
        dump_if_asked();
    }
}

/// Runs no PHP code.
pub fn dump_if_asked() {
    let dumper = DUMPER.with_borrow(Clone::clone);
    if dumper.is_some_and(|dumper| dumper.0.borrow_mut().take()) {
        _ = io::stderr().write_all(get().describe_tasks().as_bytes());
    }
}

impl Scheduler {
    /// Tells `listener` of each signal that is caught from now on.
    pub fn await_signals(&self, listener: Rc<dyn Listener>) -> io::Result<()> {
        self.watch(caught::descriptor()?, EACH_SIGNAL, listener)?;
        self.signal_waits.update(|count| count + 1);
        self.alert_event_loop();
        Ok(())
    }

    pub fn stop_awaiting_signals(&self, listener: Rc<dyn Listener>) {
        _ = caught::descriptor().map(|fd| self.unwatch(fd, listener));
        self.signal_waits.update(|count| count.saturating_sub(1));
        self.alert_event_loop();
    }

    pub fn catches_dump_signal(&self) -> bool {
        DUMPER.with_borrow(Option::is_some)
    }

    pub fn set_dump_signal(&self, signal: Option<Signal>) {
        if DUMP_SIGNAL.replace(signal) != signal {
            self.stop_dumper();
            if let Some(signal) = signal {
                _ = caught::ignore(signal);
            }
            self.update_dumper();
        }
    }

    /// For when a scope has opened or closed.
    pub(super) fn update_dumper(&self) {
        match DUMP_SIGNAL.get() {
            Some(_) if self.top().child_count() == 0 => self.stop_dumper(),
            Some(signal) if !self.catches_dump_signal() => _ = self.start_dumper(signal),
            _ => {}
        }
    }

    fn start_dumper(&self, signal: Signal) -> io::Result<()> {
        // SAFETY: the catcher ends with the scheduler, at the end of the request.
        let flag = unsafe { Interrupter::new() }.into_flag();
        let dumper = Rc::new(Dumper(Catcher::new(signal)?.raising(flag).into()));
        self.watch(caught::descriptor()?, EACH_SIGNAL, dumper.clone())?;
        DUMPER.replace(Some(dumper));
        Ok(())
    }

    fn stop_dumper(&self) {
        if let Some((dumper, fd)) = DUMPER.take().and_then(|it| Some((it, caught::descriptor().ok()?))) {
            self.unwatch(fd, dumper);
        }
    }
}
