//! Protocols written in PHP over a plain socket. Whoever writes to one keeps it, as it would any
//! connection, and so reads its own answer.

use super::connection::{Connection, Visit, are_none};
use super::tenant::Tenant;
use crate::engine::drivers::State;
use crate::engine::stream::{Stream, StreamResource};
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::call::Caller;
use crate::hooks::catalog::Access;
use crate::hooks::shims::sever;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::os::fd::RawFd;

thread_local! {
    /// A server greets a client and then listens for ever, while other tasks write to it.
    static ACCEPTED: RefCell<FxHashSet<RawFd>> = RefCell::default();
}

/// What an interruption has left on the socket.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Step {
    #[default]
    /// Every question has had its answer.
    Settled,
    /// This task's question is still open. Reading on puts that right.
    Unanswered(u64),
    /// That task has written again, perhaps a farewell, so no answer can be trusted.
    Overtaken(u64),
    /// Half a question has been sent.
    Torn,
}

pub fn note_accepted(fd: RawFd) {
    ACCEPTED.with_borrow_mut(|accepted| accepted.insert(fd));
}

#[inline]
pub fn note_closing(fd: RawFd) {
    ACCEPTED.with_borrow_mut(|accepted| accepted.remove(&fd));
    Connection::find(fd as usize).inspect(|connection| connection.forget());
}

pub fn reset() {
    ACCEPTED.take();
}

/// A read or write by the task that holds the socket.
pub struct Exchange {
    visit: Visit,
    interrupted: Step,
}

impl Exchange {
    /// As [`Self::begin`], if the first argument is a socket stream. **Suspends.**
    #[inline]
    pub fn begin_on_stream(caller: &Caller, args: &Args) -> PhpResult<Option<Self>> {
        let access = caller.row.access;
        let may_begin = access == Access::Write && caller.is_plain && caller.cooperates;
        if !may_begin && (are_none() || !matches!(access, Access::Read | Access::Write)) {
            return Ok(None);
        }
        let Some(resource) = args.get(0).and_then(StreamResource::of) else {
            return Ok(None);
        };
        let discard_input = || _ = resource.open().map(Stream::discard_buffered_input);
        let socket = resource.open().and_then(Stream::socket);
        socket.map_or(Ok(None), |socket| Self::begin(caller, socket.descriptor(), access, args, discard_input))
    }

    /// Waits for the socket if this is a plain write, and shuts it if the call would get it wrong.
    /// **Suspends.**
    pub fn begin(
        caller: &Caller,
        fd: RawFd,
        access: Access,
        args: &Args,
        discard_input: impl FnOnce(),
    ) -> PhpResult<Option<Self>> {
        let (key, writes) = (fd as usize, access == Access::Write);
        let is_addressed = args.function_name().ends_with(b"sendto") && args.len() > 3;
        let asks =
            writes && caller.is_plain && !is_addressed && !ACCEPTED.with_borrow(|accepted| accepted.contains(&fd));
        let Some(connection) =
            (if asks && caller.cooperates { Some(Connection::get(key)) } else { Connection::find(key) })
        else {
            return Ok(None);
        };
        let visit = match Tenant::current() {
            _ if asks => Some(Visit::begin(caller, connection.clone(), || State::IDLE)?),
            tenant => tenant.and_then(|tenant| Visit::resume(&connection, &tenant)),
        };
        let task = caller.here.strand.id();
        let step = match connection.step.get() {
            Step::Settled => return Ok(visit.map(|visit| Self::new(caller, visit, writes, args))),
            _ if !connection.is_known() => Step::Settled,
            Step::Unanswered(asker) | Step::Overtaken(asker) if writes && asker == task => Step::Overtaken(task),
            Step::Unanswered(_) if !writes => Step::Settled,
            Step::Torn if !writes => Step::Torn,
            _ => {
                sever(fd);
                discard_input();
                Step::Settled
            }
        };
        connection.step.set(step);
        connection.keep(step != Step::Settled);
        Ok(visit.map(|visit| Self::new(caller, visit, writes, args)))
    }

    fn new(caller: &Caller, visit: Visit, writes: bool, args: &Args) -> Self {
        let connection = &visit.connection;
        if let Some(bytes) = args.get(1).and_then(Value::as_bytes).filter(|_| writes) {
            connection.declared.update(|declared| declared.after_write(bytes));
            connection.observe(State::IDLE, Some(&visit.tenant).filter(|_| caller.cooperates));
        }
        connection.waiting_on.set(Some(connection.key as RawFd));
        let interrupted = match (caller.is_plain, writes) {
            (false, _) => Step::Settled,
            (true, false) => Step::Unanswered(caller.here.strand.id()),
            (true, true) => Step::Torn,
        };
        Self { visit, interrupted }
    }

    /// `outcome` fails only if the call was interrupted.
    pub fn end(&self, outcome: &PhpResult) {
        let connection = &self.visit.connection;
        if outcome.is_err() && self.interrupted != Step::Settled && Connection::find(connection.key).is_some() {
            connection.step.set(self.interrupted);
            connection.keep(true);
        }
    }
}
