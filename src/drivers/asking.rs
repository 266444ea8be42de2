//! How a call waits for an answer, and what interrupting it does to its socket.

use super::connection::Connection;
use super::driver::{Driver, Role};
use crate::core::{Abort, Blocker, Wait, Woken};
use crate::engine::{Args, Value};
use crate::hooks::{Caller, DriverWait, Park, atomic, liveness};
use crate::sys::{Instant, descriptor};
use std::cell::{Cell, OnceCell};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::Duration;

/// How long a cancelled call still waits for its answer, since the alternative costs the connection.
const GRACE: Duration = Duration::from_millis(20);
/// The same for a connect that a library cannot give up, which takes several round trips.
const GRACE_TO_CONNECT: Duration = Duration::from_millis(500);

/// A library that cleans up after a failed wait by itself.
pub struct Listening;

impl DriverWait for Listening {
    /// Before 7.84 libcurl ignores a failed wait, and only this stops it.
    fn fails_every_poll(&self) -> bool {
        true
    }

    /// libcurl's is there for another thread to wake it, which PHP never does.
    fn only_awaits_answer(&self) -> bool {
        true
    }
}

/// Questions and answers. No driver can give up on an answer and stay in step, so an interrupted one
/// is shown what it does know how to handle: a server that has hung up.
pub struct Asking<'a, D: ?Sized = dyn Driver> {
    caller: &'a Caller,
    connection: Option<&'a Rc<Connection>>,
    subject: Option<(&'a D, &'a Value, Option<&'a Args>)>,
    role: Role,
    grace: Cell<Option<Instant>>,
    borrowed: OnceCell<Vec<Value>>,
}

impl<'a> Asking<'a> {
    /// There is no connection yet while one is being opened.
    pub fn on(caller: &'a Caller, connection: Option<&'a Rc<Connection>>) -> Self {
        Self { caller, connection, subject: None, role: Role::Uses, grace: None.into(), borrowed: OnceCell::new() }
    }

    pub fn through<D>(self, driver: &'a D, object: &'a Value, args: Option<&'a Args>) -> Asking<'a, D> {
        let Self { caller, connection, role, grace, borrowed, .. } = self;
        Asking { caller, connection, subject: Some((driver, object, args)), role, grace, borrowed }
    }
}

impl<D: ?Sized> Asking<'_, D> {
    pub fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// **Suspends.**
    #[cold]
    fn finish_in_step(&self, wait: &Wait, park: Park, grace: Duration) -> Result<Woken, Abort> {
        let end = self.grace.get().or_else(|| Instant::after(grace));
        self.grace.set(end);
        let deadline = wait.deadline.into_iter().chain(end).min();
        match park(&Wait { deadline, cancellable: false, ..*wait })? {
            Woken::TimedOut if deadline == end => Err(Abort::Cancelled),
            woken => Ok(woken),
        }
    }
}

impl<D: Driver + ?Sized> DriverWait for Asking<'_, D> {
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        let Some(connection) = self.connection else {
            std::hint::cold_path();
            return match park(wait) {
                Err(Abort::Cancelled) if atomic::is_in_whole_step(&self.caller.current) => {
                    self.finish_in_step(wait, park, GRACE_TO_CONNECT)
                }
                woken => woken,
            };
        };
        let mut cancellable = wait.cancellable;
        if let Some((driver, object, args)) = self.subject {
            self.borrowed.get_or_init(|| driver.borrowed(object));
            cancellable &= driver.can_interrupt(object);
            connection.half_changed.set(driver.half_changed(object, args));
        }
        connection.waiting_on.set(wait.descriptors.first().map(|wanted| wanted.fd));
        connection.waiting_on.get().inspect(|&fd| liveness::note(fd, false));
        connection.is_subscribed.set(self.role == Role::Subscribes);
        if self.role == Role::Subscribes && connection.closers.get() > 0 {
            connection.waiting_on.get().inspect(|&fd| descriptor::disconnect(fd));
        }
        let woken = match park(&Wait { cancellable, ..*wait }) {
            // A mysqli link has its connection before it connects.
            Err(Abort::Cancelled) if self.role == Role::Connects && atomic::is_in_whole_step(&self.caller.current) => {
                self.finish_in_step(wait, park, GRACE_TO_CONNECT)
            }
            Err(Abort::Cancelled) => self.finish_in_step(wait, park, GRACE),
            woken => woken,
        };
        connection.waiting_on.set(None);
        connection.half_changed.take();
        woken
    }

    fn hang_up(&self, fd: RawFd) -> bool {
        if self.connection.is_some_and(Connection::sever) {
            self.subject.inspect(|(driver, object, _)| driver.hanging_up(object));
        }
        descriptor::disconnect(fd);
        true
    }

    fn connection(&self) -> Option<usize> {
        self.connection.map(|connection| connection.key)
    }

    fn suspects(&self) -> Vec<Blocker> {
        let locks = self.subject.and_then(|(driver, object, _)| driver.locks(object));
        self.connection.zip(locks).map(|(own, locks)| own.suspects(&self.caller.current, locks)).unwrap_or_default()
    }

    fn has_own_socket(&self) -> bool {
        self.connection.is_some() && self.subject.is_some_and(|(driver, ..)| driver.has_own_socket())
    }

    fn blocks_in_kernel(&self) -> bool {
        true
    }
}
