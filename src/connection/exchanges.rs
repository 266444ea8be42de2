//! Protocols written in PHP over a plain socket. Whoever writes to one keeps it, as it would any
//! connection, and so reads its own answer.

use super::driver::Key;
use super::guard::ConnectionGuard;
use super::record::{Connection, Step, are_any_in_use};
use super::rollback::hang_up;
use super::transaction::Undo;
use crate::engine::drivers::State;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, PhpResult, Value};
use crate::spec::{Access, Caller};
use crate::sys::descriptor;
use crate::{core, shims};
use std::os::fd::RawFd;

/// Runs a call whose first argument may be a socket stream, unless that is closed before it can. **Suspends.**
#[inline(never)] // Its locals would stay on the stack of every parked task.
pub fn around_stream_call(caller: &Caller, args: &mut Args, call: impl FnOnce(&mut Args) -> PhpResult) -> PhpResult {
    let Some(exchange) = Exchange::begin_on_stream(caller, args)? else { return call(args) };
    if args.get(0).and_then(StreamResource::of).is_none() {
        // It was closed while this call queued to write, which then fails as it would inside.
        args.set_result(if caller.spec.name.ends_with("printf") { 0i64.into() } else { false.into() });
        return Ok(());
    }
    let outcome = call(args);
    exchange.end(&outcome, args);
    outcome
}

/// A read or write by the task that holds the socket.
pub struct Exchange {
    guard: ConnectionGuard,
    interrupted: Step,
}

impl Exchange {
    /// As [`Self::begin`], if the first argument is a socket stream. **Suspends.**
    fn begin_on_stream(caller: &Caller, args: &Args) -> PhpResult<Option<Self>> {
        let access = caller.spec.access;
        let may_begin = access == Access::Write && caller.is_plain && caller.cooperates;
        if !may_begin && (!are_any_in_use() || !matches!(access, Access::Read | Access::Write)) {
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
        let (key, writes) = (Key::Socket(fd), caller.spec.access == Access::Write);
        let is_addressed = args.function_name().ends_with(b"sendto") && args.len() > 3;
        // A server greets a client and then listens for ever, while other tasks write to it.
        let asks = writes && caller.is_plain && !is_addressed && !shims::is_accepted(fd);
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
            connection.declare(connection.declared().after_write(bytes), caller);
            connection.is_beginning.set(!was_in_transaction && connection.is_in_transaction());
            if connection.is_beginning.get() && caller.cooperates && core::get().has_hard_deadlines() {
                connection.add_level(&caller.current, Undo::HangUp);
            }
        }
        connection.waiting_on.set(connection.socket());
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
        if has_failed && connection.socket().is_some_and(descriptor::has_hung_up) {
            connection.end_transaction();
        }
        if outcome.is_err() && self.interrupted != Step::Settled && connection.is_known() {
            // Nobody will end a transaction whose beginning has thrown.
            if connection.is_beginning.take() {
                hang_up(connection);
            }
            connection.step.set(self.interrupted);
            connection.keep(true);
        } else if matches!(self.interrupted, Step::Unanswered(_)) {
            connection.is_beginning.set(false);
        }
    }
}
