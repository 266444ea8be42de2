//! The signals that the extension catches itself: those that a cancellation waits for, and the one that
//! prints the tasks.

use super::{Listener, Scheduler, existing, get};
use crate::engine::signals::Interrupter;
use crate::sys::Event;
use crate::sys::caught::{self, Catcher, Signal};
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

/// The descriptor is never read, so that each thread's reactor sees each signal.
const EACH_SIGNAL: u32 = (libc::EPOLLIN | libc::EPOLLET) as u32;

#[derive(Default)]
pub(super) struct CaughtSignals {
    /// How many listeners wait for a signal, which can therefore still end a wait.
    pub awaited: Cell<usize>,
    dump_signal: Cell<Option<Signal>>,
    /// Only while a scope is open. Elsewhere calls block natively, and a handler would cut them short.
    dumper: RefCell<Option<Rc<Dumper>>>,
}

struct Dumper(RefCell<Catcher>);

impl Listener for Dumper {
    fn hear(self: Rc<Self>, _: Event) {
        dump_if_asked();
    }
}

/// Runs no PHP code.
pub fn dump_if_asked() {
    let dumper = existing().and_then(|scheduler| scheduler.signals.dumper.borrow().clone());
    if dumper.is_some_and(|dumper| dumper.0.borrow_mut().take()) {
        _ = io::stderr().write_all(get().describe_tasks().as_bytes());
    }
}

impl Scheduler {
    /// Tells `listener` of each signal that is caught from now on.
    pub fn await_signals(&self, listener: Rc<dyn Listener>) -> io::Result<()> {
        self.watch(caught::descriptor()?, EACH_SIGNAL, listener)?;
        self.signals.awaited.update(|count| count + 1);
        self.alert_event_loop();
        Ok(())
    }

    pub fn stop_awaiting_signals(&self, listener: Rc<dyn Listener>) {
        _ = caught::descriptor().map(|fd| self.unwatch(fd, listener));
        self.signals.awaited.update(|count| count.saturating_sub(1));
        self.alert_event_loop();
    }

    pub fn catches_dump_signal(&self) -> bool {
        self.signals.dumper.borrow().is_some()
    }

    pub fn set_dump_signal(&self, signal: Option<Signal>) {
        if self.signals.dump_signal.replace(signal) != signal {
            self.stop_dumper();
            signal.inspect(|&signal| _ = caught::ignore(signal));
            self.update_dumper();
        }
    }

    /// For when a scope has opened or closed.
    #[inline]
    pub(super) fn update_dumper(&self) {
        match self.signals.dump_signal.get() {
            Some(_) if self.top.child_count() == 0 => self.stop_dumper(),
            Some(signal) if !self.catches_dump_signal() => _ = self.start_dumper(signal),
            _ => {}
        }
    }

    #[cold]
    fn start_dumper(&self, signal: Signal) -> io::Result<()> {
        // SAFETY: the catcher ends with the scheduler, at the end of the request.
        let flag = unsafe { Interrupter::new() }.into_flag();
        let dumper = Rc::new(Dumper(Catcher::new(signal)?.raising(flag).into()));
        self.watch(caught::descriptor()?, EACH_SIGNAL, dumper.clone())?;
        self.signals.dumper.replace(Some(dumper));
        Ok(())
    }

    #[cold]
    fn stop_dumper(&self) {
        if let Some((dumper, fd)) = self.signals.dumper.take().and_then(|it| Some((it, caught::descriptor().ok()?))) {
            self.unwatch(fd, dumper);
        }
    }
}
