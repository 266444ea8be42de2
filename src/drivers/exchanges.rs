//! Protocols written in PHP over a plain socket. Whoever writes to one keeps it, as it would any
//! connection, and so reads its own answer.

use super::connection::{Connection, ConnectionGuard, are_none};
use super::rollback;
use crate::engine::drivers::State;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::Access;
use crate::hooks::{Caller, Connections};
use crate::request_local;
use crate::sys::descriptor;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::os::fd::RawFd;
use std::rc::Rc;

request_local! {
    /// A server greets a client and then listens for ever, while other tasks write to it.
    static ACCEPTED: RefCell<FxHashSet<RawFd>>;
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

pub struct Exchanges;

impl Connections for Exchanges {
    fn are_in_use(&self) -> bool {
        !are_none()
    }

    fn around_stream_call(
        &self,
        caller: &Caller,
        args: &mut Args,
        call: &mut dyn FnMut(&mut Args) -> PhpResult,
    ) -> PhpResult {
        let Some(exchange) = Exchange::begin_on_stream(caller, args)? else { return call(args) };
        if args.get(0).and_then(StreamResource::of).is_none() {
            // It was closed while this call queued to write, which then fails as it would inside.
            args.set_result(if caller.row.name.ends_with("printf") { 0i64.into() } else { false.into() });
            return Ok(());
        }
        let outcome = call(args);
        exchange.end(&outcome, args);
        outcome
    }

    fn accepted(&self, fd: RawFd) {
        ACCEPTED.with_borrow_mut(|accepted| accepted.insert(fd));
    }

    fn closing(&self, fd: RawFd) {
        ACCEPTED.with_borrow_mut(|accepted| accepted.remove(&fd));
        Connection::find(fd as usize).inspect(|connection| connection.forget());
    }
}

/// A transaction ends with its socket, even if nobody closes that.
fn end_transaction(connection: &Rc<Connection>) {
    connection.declared.take();
    connection.observe(State::IDLE, None);
}

fn hang_up(connection: &Rc<Connection>) {
    descriptor::disconnect(connection.key as RawFd);
    end_transaction(connection);
}

/// A read or write by the task that holds the socket.
pub struct Exchange {
    guard: ConnectionGuard,
    interrupted: Step,
}

impl Exchange {
    /// As [`Self::begin`], if the first argument is a socket stream. **Suspends.**
    #[inline]
    fn begin_on_stream(caller: &Caller, args: &Args) -> PhpResult<Option<Self>> {
        let access = caller.row.access;
        let may_begin = access == Access::Write && caller.is_plain && caller.cooperates;
        if !may_begin && (are_none() || !matches!(access, Access::Read | Access::Write)) {
            return Ok(None);
        }
        let Some(resource) = args.get(0).and_then(StreamResource::of) else {
            return Ok(None);
        };
        resource
            .socket_descriptor()
            .map_or(Ok(None), |fd| Self::begin(caller, fd, args, || resource.discard_buffered_input()))
    }

    /// Waits for the socket if this is a plain write, and shuts it if the call would get it wrong.
    /// **Suspends.**
    pub fn begin(caller: &Caller, fd: RawFd, args: &Args, discard_input: impl FnOnce()) -> PhpResult<Option<Self>> {
        let (key, writes) = (fd as usize, caller.row.access == Access::Write);
        let is_addressed = args.function_name().ends_with(b"sendto") && args.len() > 3;
        let asks =
            writes && caller.is_plain && !is_addressed && !ACCEPTED.with_borrow(|accepted| accepted.contains(&fd));
        let Some(connection) =
            (if asks && caller.cooperates { Some(Connection::get(key)) } else { Connection::find(key) })
        else {
            return Ok(None);
        };
        let guard = match asks {
            true => Some(ConnectionGuard::enter(caller, connection.clone(), || State::IDLE)?),
            false => ConnectionGuard::resume(caller, &connection),
        };
        let task = caller.current.task.id();
        let step = match connection.step.get() {
            Step::Settled => return Ok(guard.map(|guard| Self::new(caller, guard, writes, args))),
            _ if !connection.is_known() => Step::Settled,
            Step::Unanswered(asker) | Step::Overtaken(asker) if writes && asker == task => Step::Overtaken(task),
            Step::Unanswered(_) if !writes => Step::Settled,
            Step::Torn if !writes => Step::Torn,
            _ => {
                hang_up(&connection);
                discard_input();
                Step::Settled
            }
        };
        connection.step.set(step);
        connection.keep(step != Step::Settled);
        Ok(guard.map(|guard| Self::new(caller, guard, writes, args)))
    }

    fn new(caller: &Caller, guard: ConnectionGuard, writes: bool, args: &Args) -> Self {
        let connection = &guard.connection;
        if let Some(bytes) = args.get(1).and_then(Value::as_bytes).filter(|_| writes && connection.is_known()) {
            let was_in_transaction = connection.is_in_transaction();
            connection.declared.update(|declared| declared.after_write(bytes));
            connection.observe(State::IDLE, Some((caller, &guard.usage)));
            connection.is_beginning.set(!was_in_transaction && connection.is_in_transaction());
            connection.is_beginning.get().then(|| rollback::note(&caller.current, connection, hang_up));
        }
        connection.waiting_on.set(Some(connection.key as RawFd));
        let interrupted = match (caller.is_plain, writes) {
            (false, _) => Step::Settled,
            (true, false) => Step::Unanswered(caller.current.task.id()),
            (true, true) => Step::Torn,
        };
        Self { guard, interrupted }
    }

    /// `outcome` fails only if the call was interrupted.
    pub fn end(&self, outcome: &PhpResult, args: &Args) {
        let connection = &self.guard.connection;
        let has_failed = connection.is_in_transaction() && !args.result().is_truthy() && connection.is_known();
        (has_failed && descriptor::has_hung_up(connection.key as RawFd)).then(|| end_transaction(connection));
        if outcome.is_err() && self.interrupted != Step::Settled && connection.is_known() {
            // Nobody will end a transaction whose beginning has thrown.
            connection.is_beginning.take().then(|| hang_up(connection));
            connection.step.set(self.interrupted);
            connection.keep(true);
        } else if matches!(self.interrupted, Step::Unanswered(_)) {
            connection.is_beginning.set(false);
        }
    }
}
