//! What phpredis needs besides its object's turn.

use super::catalog::Role;
use super::connection::{Connection, Visit};
use crate::engine::PhpResult;
use crate::engine::drivers::{State, Subject, redis};
use crate::hooks::call::Caller;
use std::rc::Rc;

/// Stands for all the sockets that several objects share: which one a call will get is not known.
const SHARED_SOCKETS: usize = usize::MAX;

/// Takes the turn of the shared sockets, if the method may use one. **Suspends.**
pub fn enter_shared_socket(caller: &Caller, subject: Subject, method: &[u8]) -> PhpResult<Option<Visit>> {
    let may_share = redis::is_unpooled(subject)
        && match method {
            b"pconnect" | b"popen" => true,
            b"connect" | b"open" => redis::shares_socket(subject) == Some(true),
            b"__construct" => !redis::is_single(subject),
            _ => redis::shares_socket(subject) != Some(false),
        };
    let shared = may_share.then(|| Connection::for_call(caller, SHARED_SOCKETS)).flatten();
    shared.map(|shared| Visit::begin(caller, shared, || State::IDLE)).transpose()
}

/// Follows the transactions that go past.
pub fn note_command(caller: &Caller, visit: &Visit, method: &[u8], is_queued: bool) {
    let connection = &visit.connection;
    connection.declared.update(|declared| declared.after_redis(method, is_queued));
    if connection.is_severed.get() {
        connection.declared.take();
    }
    connection.observe(State::IDLE, Some(&visit.tenant).filter(|_| caller.cooperates));
}

/// phpredis connects again by itself, but some versions then forget which database was selected.
pub fn revive(connection: &Rc<Connection>, role: Role, subject: Subject) -> PhpResult {
    if role == Role::Connects {
        connection.declared.take();
    }
    if !(role == Role::Connects || role.is_sure_to_ask()) || !connection.is_severed.replace(false) {
        return Ok(());
    }
    connection.keep(false);
    if role != Role::Connects && redis::is_single(subject) {
        let selected = subject.object.call_method("getdbnum", &[]).and_then(|database| match database.as_int() {
            Some(1..) => subject.object.call_method("select", &[database]),
            _ => Ok(database),
        });
        if selected.is_err() {
            connection.is_severed.set(true);
            connection.keep(true);
        }
        selected?;
    }
    Ok(())
}
