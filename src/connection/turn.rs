//! Finding the connection of a call, and waiting for its turn there.

use super::driver::{Driver, Role};
use super::guard::ConnectionGuard;
use super::record::Connection;
use super::{connecting, deferred, status};
use crate::engine::drivers::State;
use crate::engine::{Args, Native, PhpResult, Thrown, Value};
use crate::spec::Caller;

pub enum Turn {
    /// The call has its answer.
    Over,
    /// It has no connection, but may make one, under the lock of its object if it has that.
    Unconnected(Option<ConnectionGuard>),
    /// No task is using its connection, and it does not cooperate.
    Unguarded,
    /// With the guards of its connection and of [`Driver::second_lock`].
    Inside { object: Value, guard: ConnectionGuard, second: Option<ConnectionGuard>, sets_savepoint: bool },
}

/// The first object that leads to a connection.
fn object_of(driver: &'static dyn Driver, role: Role, args: &Args) -> Option<Value> {
    let mut handles =
        args.this().into_iter().chain(args.all()).filter_map(|it| Some((it, driver.handle(it)?))).peekable();
    if handles.peek().is_none() && role != Role::Connects {
        return driver.sql()?.default_object().filter(|object| driver.key(object).is_some());
    }
    handles.find(|(_, handle)| handle.address.is_some()).map(|(object, _)| object.clone())
}

/// Waits for the connection, which may have been closed or replaced by then. **Suspends.**
pub fn enter(driver: &'static dyn Driver, caller: &Caller, object: &Value) -> PhpResult<Option<ConnectionGuard>> {
    while let Some(connection) = driver.key(object).and_then(|key| Connection::for_call(caller, key)) {
        let key = connection.key;
        let is_same = || driver.key(object) == Some(key);
        let state = || if is_same() { driver.state(object) } else { State::UNKNOWN };
        let guard = ConnectionGuard::enter(caller, connection, state)?;
        if is_same() && guard.connection.is_known() {
            return Ok(Some(guard));
        }
    }
    Ok(None)
}

/// A library that counts its transactions has taken another task's for this one's, and wants to nest in it.
fn refuse_nesting(connection: &Connection, caller: &Caller, args: &Args) -> PhpResult {
    if connection.transaction().is_some_and(|it| it.is_atomic.get()) && !connection.admits(&caller.current) {
        let function = args.frame().name();
        return Err(Thrown::error(&format!(
            "{function}(): cannot begin a transaction while another task waits for other tasks inside its own, on the same connection"
        )));
    }
    Ok(())
}

/// Any wait may find the object closed, connected or replaced by another task, so each is followed by
/// deciding anew. **Suspends.**
pub fn take(
    driver: &'static dyn Driver,
    caller: &Caller,
    role: Role,
    args: &mut Args,
    native: Native,
) -> PhpResult<Turn> {
    let must_connect_alone = |args: &Args| role == Role::Connects && driver.connects_alone(args).is_some();
    loop {
        if must_connect_alone(args) {
            if connecting::try_alone(driver, caller, args, native)? {
                return Ok(Turn::Over);
            }
            continue;
        }
        let Some(object) = object_of(driver, role, args) else {
            let guard = connecting::lock_object(driver, caller, args)?;
            if guard.is_none() || object_of(driver, role, args).is_none() && !must_connect_alone(args) {
                return Ok(Turn::Unconnected(guard));
            }
            continue;
        };
        if status::report(driver, &object, role, args, native)? {
            return Ok(Turn::Over);
        }
        let sets_savepoint = driver.with_text(&object, role, args, |sql| sql.starts_with_savepoint()) == Some(true);
        let known = || Connection::find(driver.key(&object)?);
        if sets_savepoint && let Some(connection) = known() {
            refuse_nesting(&connection, caller, args)?;
        }
        let guard = if role == Role::Closes
            && let Some(connection) = known()
        {
            connection.ending_subscriptions(|| enter(driver, caller, &object))?
        } else {
            enter(driver, caller, &object)?
        };
        let second = driver.second_lock(&object, args).and_then(|key| Connection::for_call(caller, key));
        let second = second.map(|second| ConnectionGuard::enter(caller, second, || State::IDLE)).transpose()?;
        if role.is_sure_to_ask() && guard.is_some() {
            deferred::free(caller)?;
        }
        let is_replaced = object_of(driver, role, args).is_none_or(|now| now.identity() != object.identity());
        if !(is_replaced && driver.is_root(&object) || must_connect_alone(args)) {
            return Ok(guard.map_or(Turn::Unguarded, |guard| Turn::Inside { object, guard, second, sets_savepoint }));
        }
    }
}
