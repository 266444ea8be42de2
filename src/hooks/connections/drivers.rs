//! One call on a connection of PDO, mysqli, pgsql, phpredis or curl.

use super::catalog::{Report, Role};
use super::connection::{Connection, Visit};
use super::line::Line;
use super::tenant::Tenant;
use super::{connecting, curl, redis, status};
use crate::engine::drivers::{Kind, State, Subject};
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::hooks::call::Caller;
use crate::scheduler::Abort;
use std::cell::RefCell;

thread_local! {
    /// What pgsql keeps to itself: the connection for calls that name none.
    static DEFAULT_LINK: RefCell<Value> = const { RefCell::new(Value::null()) };
}

pub fn note_default_link(link: &Value) {
    if link.class().is_some() {
        drop(DEFAULT_LINK.replace(link.clone()));
    }
}

pub fn forget_default_link() {
    DEFAULT_LINK.take();
}

pub fn subjects(args: &Args) -> impl Iterator<Item = Subject<'_>> {
    args.this().into_iter().chain(args.all()).filter_map(Subject::of).filter(|subject| subject.kind != Kind::CurlMulti)
}

fn is_on_default_link(role: Role, args: &Args) -> bool {
    role != Role::ConnectsDefault && args.function_name().starts_with(b"pg_") && subjects(args).next().is_none()
}

/// The first object that leads to a connection.
fn object_of(role: Role, args: &Args) -> Option<Value> {
    if is_on_default_link(role, args) {
        return Some(DEFAULT_LINK.with_borrow(Clone::clone));
    }
    subjects(args).find(|subject| subject.key().is_some()).map(|subject| subject.object.clone())
}

/// Waits for the connection, which may have been closed or replaced by then. **Suspends.**
pub fn enter(caller: &Caller, subject: Subject) -> PhpResult<Option<Visit>> {
    while let Some(key) = subject.key() {
        let Some(connection) = Connection::for_call(caller, key) else { break };
        let is_same = || subject.key() == Some(key);
        let visit = Visit::begin(caller, connection, || if is_same() { subject.state() } else { State::UNKNOWN })?;
        if is_same() && visit.connection.is_known() {
            return Ok(Some(visit));
        }
    }
    Ok(None)
}

/// Runs `native` inside the connection, and notes what that has begun or ended. **Suspends.**
pub fn converse(
    caller: &Caller,
    role: Role,
    visit: &Visit,
    subject: Subject,
    args: Option<&Args>,
    native: impl FnOnce(),
) -> PhpResult {
    let connection = &visit.connection;
    let is_curl = subject.kind == Kind::Curl;
    let line = || {
        if is_curl || role == Role::Listens {
            Line::Listening
        } else {
            Line::asking(Some(connection), Some(subject), args)
        }
    };
    let may_wait = subject.cooperates() && (!is_curl || role == Role::Transfers);
    let run = |work: &mut dyn FnMut()| {
        if may_wait {
            return caller.gated(Some(&line()), work);
        }
        work();
        Ok(())
    };
    if role == Role::Fetches {
        status::check_rows(visit, subject)?;
    }
    // Interrupting it a moment later would cost the connection.
    if role.is_sure_to_ask() && may_wait && caller.cooperates && caller.is_cancellable() && caller.here.is_cancelled() {
        return Err(Abort::Cancelled.into_thrown(&caller.here));
    }
    run(&mut || {
        status::take_over(visit, subject, role);
        if role.is_sure_to_ask() {
            connection.sweep();
        }
    })?;
    Thrown::check()?;
    let mut native = Some(native);
    run(&mut || _ = native.take().map(|native| native()))
}

/// Notes what a call has begun or ended.
pub fn conclude(caller: &Caller, visit: &Visit, subject: Subject) {
    if subject.key() != Some(visit.connection.key) {
        return if subject.is_root() { visit.connection.forget() } else { visit.connection.look_again() };
    }
    let state = subject.state();
    visit.connection.observe(state, Some(&visit.tenant).filter(|_| caller.cooperates));
    if state.is_dead {
        Tenant::spoil_loans();
    }
}

pub fn run(caller: &Caller, role: Role, args: &mut Args, native: Native) -> PhpResult {
    if status::is_copying() {
        native.run(args);
        return Ok(());
    }
    if connecting::must_block(role, args) {
        connecting::wait_until_alone(caller, role, args)?;
        // Another task may have closed the object meanwhile.
        if connecting::must_block(role, args) {
            connecting::run_blocking(args, native);
            return Ok(());
        }
    }
    let object = object_of(role, args).unwrap_or_default();
    let Some(subject) = Subject::of(&object) else {
        return run_unconnected(caller, role, args, native);
    };
    if let Role::Reports(report) = role {
        if report == Report::Mysql && status::show_mysql(subject, || native.run(args)) {
            return Ok(());
        }
        if let Some(noted) = status::recall(subject, report, args)? {
            args.set_result(noted);
            return Ok(());
        }
    }
    let visit = enter(caller, subject)?;
    // Another task has connected or closed the object meanwhile.
    let is_closed = subject.key().is_none() && connecting::root_of(args).is_some();
    if is_closed || role == Role::ConnectsMysqli && connecting::must_block(role, args) {
        drop(visit);
        return run(caller, role, args, native);
    }
    let shared_socket = redis::enter_shared_socket(caller, subject, args.function_name())?;
    let Some(visit) = visit else {
        native.run(args);
        return Ok(());
    };
    let connection = &visit.connection;
    // Hanging up has rolled it back, and a failure here would hide the cancellation.
    if role == Role::RollsBack
        && connection.is_severed.get()
        && (subject.state().is_dead || subject.kind == Kind::Redis)
    {
        args.set_result(true.into());
        return Ok(());
    }
    if role.is_sure_to_ask() {
        visit.tenant.sweep(caller)?;
    }
    // Another task has opened a connection meanwhile, and pgsql will use that one.
    if is_on_default_link(role, args) && DEFAULT_LINK.with_borrow(Value::identity) != object.identity() {
        drop(visit);
        return run(caller, role, args, native);
    }
    if subject.kind == Kind::Redis {
        redis::revive(connection, role, subject)?;
    }
    let _streams =
        if role == Role::Transfers && caller.cooperates { curl::hold_streams(caller, subject)? } else { Vec::new() };
    let outcome = converse(caller, role, &visit, subject, Some(args), || native.run(args));

    let sql = sql_of(role, subject, args);
    let sql = sql.as_ref().and_then(Value::as_bytes);
    let has_failed = outcome.is_err() || Thrown::is_pending();
    if subject.kind == Kind::Redis {
        for visit in shared_socket.iter().chain([&visit]) {
            redis::note_command(caller, visit, args.function_name(), args.result().class().is_some());
        }
    } else if let Some(sql) = sql.filter(|_| !has_failed && subject.is_blind_to_sql()) {
        connection.declared.update(|declared| declared.after_sql(sql));
    }
    status::record(&visit, subject, role, sql);
    conclude(caller, &visit, subject);
    outcome
}

fn run_unconnected(caller: &Caller, role: Role, args: &mut Args, native: Native) -> PhpResult {
    let visit = connecting::root_of(args).map_or(Ok(None), |root| connecting::visit_object(caller, root))?;
    let is_connected = connecting::root_of(args).and_then(Subject::key).is_some();
    if visit.is_some() && (is_connected || connecting::must_block(role, args)) {
        drop(visit);
        return run(caller, role, args, native);
    }
    caller.gated(Some(&Line::asking(None, None, None)), || native.run(args))
}

/// What a call runs through PDO.
fn sql_of(role: Role, subject: Subject, args: &Args) -> Option<Value> {
    match role {
        Role::Executes => subject.sql(),
        Role::Asks if subject.kind == Kind::Pdo && args.function_name() != b"prepare" => args.get(0).cloned(),
        _ => None,
    }
}

/// `mysqli_poll`, which points into all the connections that it is given.
pub fn poll(caller: &Caller, args: &Args, native: Native) -> PhpResult {
    args.with_private_references(|| {
        let links: Vec<_> = args.all().take(2).flat_map(Value::entries).map(|(_, link)| link).collect();
        let visits = links.iter().filter_map(Subject::of).map(|link| enter(caller, link));
        let _inside = visits.collect::<PhpResult<Vec<_>>>()?;
        caller.gated(Some(&Line::Listening), || native.run(args))
    })
}
