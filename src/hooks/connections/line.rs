//! How a driver's call waits, and what interrupting it does to its socket.

use super::connection::Connection;
use crate::engine::drivers::{Kind, Subject, Wire, redis};
use crate::engine::{Args, Value};
use crate::hooks::shims::sever;
use crate::reactor::{Instant, Job};
use crate::scheduler::{Abort, Here, Wait, Woken};
use std::cell::{Cell, OnceCell};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::Duration;

/// How long a cancelled call still waits for its answer, since the alternative costs the connection.
const GRACE: Duration = Duration::from_millis(20);

pub enum Line<'a> {
    /// Questions and answers. No driver can give up on an answer and stay in step, so an
    /// interrupted one is shown what it does know how to handle: a server that has hung up.
    Asking {
        connection: Option<&'a Rc<Connection>>,
        subject: Option<Subject<'a>>,
        /// `PDO::query()` makes its statement in the call's result.
        args: Option<&'a Args>,
        wire: Wire,
        grace: Cell<Option<Instant>>,
        /// Keeps alive the strings that the driver points into, and other tasks may replace.
        borrowed: OnceCell<Vec<Value>>,
    },
    /// A library that cleans up after a failed wait by itself.
    Listening,
    /// `curl_multi_select` on the handle with this key.
    Selecting(usize),
    /// `curl_multi_exec`, and whether any transfer has got on.
    Driving(Cell<bool>),
    /// One of ext-sockets' calls, on this descriptor.
    Socket(Option<RawFd>),
}

impl<'a> Line<'a> {
    pub(super) fn asking(
        connection: Option<&'a Rc<Connection>>,
        subject: Option<Subject<'a>>,
        args: Option<&'a Args>,
    ) -> Self {
        let wire = subject.map_or(Wire::Unknown, Subject::wire);
        Self::Asking { connection, subject, args, wire, grace: None.into(), borrowed: OnceCell::new() }
    }

    pub(super) fn is_inside(&self, key: usize) -> bool {
        matches!(self, Self::Asking { connection: Some(connection), .. } if connection.key == key)
    }

    /// Notes that the call has found a socket ready, or has read from, opened or closed one.
    pub fn note_progress(&self) {
        if let Self::Driving(has_progressed) = self {
            has_progressed.set(true);
        }
    }

    /// As [`Here::park`]. **Suspends.**
    pub fn park(&self, here: &Here, wait: &Wait) -> Result<Woken, Abort> {
        let tenant = here.strand.tenant.borrow().clone();
        let mark = |is_parked| tenant.as_ref().inspect(|tenant| tenant.is_parked.set(is_parked));
        mark(true);
        let woken = self.wait(here, wait);
        mark(false);
        woken
    }

    fn wait(&self, here: &Here, wait: &Wait) -> Result<Woken, Abort> {
        match self {
            // Another task may have taken what this one was woken for, so it must look at its transfers.
            Self::Selecting(key) => here.park_on(*key, wait).map(|_| Woken::TimedOut),
            Self::Asking { connection, subject, args, wire, grace, borrowed } => {
                if let (Some(subject), Wire::Postgres(_)) = (subject, wire) {
                    borrowed.get_or_init(|| subject.bound_strings());
                }
                // phpredis frees a socket that has failed, even under the other objects that share it.
                let cancellable = wait.cancellable && subject.and_then(redis::shares_socket) != Some(true);
                let mark = |fd, statement| {
                    connection.inspect(|connection| connection.waiting_on.set(fd));
                    connection.map(|connection| connection.waiting_statement.replace(statement));
                };
                let made =
                    args.filter(|_| matches!(wire, Wire::Postgres(_))).and_then(|args| Subject::of(args.result()));
                let statement = subject.iter().chain(&made).find(|subject| subject.kind == Kind::PdoStatement);
                let statement = statement.map(|statement| statement.object.clone()).unwrap_or_default();
                mark(wait.descriptors.first().map(|wanted| wanted.fd), statement);
                let woken = match here.park(&Wait { cancellable, ..*wait }) {
                    Err(Abort::Cancelled) if connection.is_some() => finish_in_step(here, wait, grace),
                    woken => woken,
                };
                mark(None, Value::null());
                woken
            }
            _ => here.park(wait),
        }
    }

    /// Shuts `fd`, which an interrupted call is about to use, if that is how this call ends.
    pub fn hang_up(&self, fd: RawFd) -> bool {
        let Self::Asking { connection, wire, .. } = self else {
            return false;
        };
        if let Some(connection) = connection.filter(|connection| !connection.is_severed.replace(true)) {
            connection.keep(true);
            if let Wire::Postgres(postgres) = wire {
                _ = Job::start(postgres.canceller());
            }
        }
        sever(fd);
        true
    }
}

/// **Suspends.**
#[cold]
fn finish_in_step(here: &Here, wait: &Wait, grace: &Cell<Option<Instant>>) -> Result<Woken, Abort> {
    let end = grace.get().or_else(|| Instant::after(GRACE));
    grace.set(end);
    let deadline = wait.deadline.into_iter().chain(end).min();
    match here.park(&Wait { deadline, cancellable: false, ..*wait })? {
        Woken::TimedOut if deadline == end => Err(Abort::Cancelled),
        woken => Ok(woken),
    }
}
