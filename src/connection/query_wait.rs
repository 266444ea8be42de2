//! How a call waits for an answer, and what interrupting it does to its socket.

use super::driver::{Driver, Role};
use super::record::Connection;
use crate::atomic;
use crate::call::{DriverWait, Park, liveness};
use crate::core::{Abort, Blocker, Wait, Woken};
use crate::engine::Value;
use crate::spec::Caller;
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
    fn ignores_wake_up_descriptor(&self) -> bool {
        true
    }
}

/// The driver, the object that is called, and what copies the call's result.
pub type Subject<'a> = (&'static dyn Driver, &'a Value, &'a dyn Fn() -> Value);

/// Questions and answers. No driver can give up on an answer and stay in step, so an interrupted one
/// is shown what it does know how to handle: a server that has hung up.
pub struct QueryWait<'a> {
    caller: &'a Caller,
    connection: Option<&'a Rc<Connection>>,
    subject: Option<Subject<'a>>,
    role: Role,
    grace: Cell<Option<Instant>>,
    borrowed: OnceCell<Vec<Value>>,
}

impl<'a> QueryWait<'a> {
    /// There is no connection yet while one is being opened.
    pub fn on(caller: &'a Caller, connection: Option<&'a Rc<Connection>>) -> Self {
        Self { caller, connection, subject: None, role: Role::Uses, grace: None.into(), borrowed: OnceCell::new() }
    }

    pub fn of(self, subject: Subject<'a>, role: Role) -> Self {
        Self { subject: Some(subject), role, ..self }
    }

    /// **Suspends.**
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

impl DriverWait for QueryWait<'_> {
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        let Some(connection) = self.connection else {
            return match park(wait) {
                Err(Abort::Cancelled) if atomic::is_in_uninterruptible_step(&self.caller.current) => {
                    self.finish_in_step(wait, park, GRACE_TO_CONNECT)
                }
                woken => woken,
            };
        };
        let mut cancellable = wait.cancellable;
        if let Some((driver, object, result)) = self.subject {
            let before = driver.before_wait(object, result);
            self.borrowed.get_or_init(|| before.borrowed);
            cancellable &= !before.is_uninterruptible;
            connection.half_changed.set(before.half_changed);
        }
        connection.waiting_on.set(wait.descriptors.first().map(|wanted| wanted.fd));
        if let Some(fd) = connection.waiting_on.get() {
            liveness::note(fd, false);
        }
        connection.is_subscribed.set(self.role == Role::Subscribes);
        if self.role == Role::Subscribes
            && connection.closers.get() > 0
            && let Some(fd) = connection.waiting_on.get()
        {
            descriptor::disconnect(fd);
        }
        let woken = match park(&Wait { cancellable, ..*wait }) {
            // A mysqli link has its connection before it connects.
            Err(Abort::Cancelled)
                if self.role == Role::Connects && atomic::is_in_uninterruptible_step(&self.caller.current) =>
            {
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
        if self.connection.is_some_and(Connection::sever)
            && let Some((driver, object, _)) = self.subject
        {
            driver.hanging_up(object);
        }
        descriptor::disconnect(fd);
        true
    }

    fn connection(&self) -> Option<usize> {
        self.connection.map(|connection| Rc::as_ptr(connection).addr())
    }

    fn suspects(&self) -> Vec<Blocker> {
        let locks = self.subject.and_then(|(driver, object, _)| driver.locks(object));
        self.connection.zip(locks).map(|(own, locks)| own.suspects(&self.caller.current, locks)).unwrap_or_default()
    }

    fn has_own_socket(&self) -> bool {
        self.connection.is_some() && self.subject.is_some_and(|(driver, ..)| driver.features().has_own_socket)
    }

    fn blocks_in_kernel(&self) -> bool {
        true
    }
}
