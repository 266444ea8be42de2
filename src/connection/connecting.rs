//! Calls that give an object its connection.

use super::driver::{Driver, Key};
use super::guard::ConnectionGuard;
use super::record::Connection;
use crate::atomic;
use crate::engine::drivers::State;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::spec::Caller;

/// The object that a call connects, or would need to be connected.
fn root_of(driver: &'static dyn Driver, args: &Args) -> Option<Value> {
    driver.objects(args).find(|object| driver.is_root(object)).cloned()
}

/// A subclass that connects on first use may be shared before it has a connection to lock, so the
/// object has a lock of its own. **Suspends.**
pub fn lock_object(driver: &'static dyn Driver, caller: &Caller, args: &Args) -> PhpResult<Option<ConnectionGuard>> {
    let object = root_of(driver, args).and_then(|root| Connection::for_call(caller, Key::Object(root.identity())));
    object.map(|object| ConnectionGuard::enter(caller, object, || State::UNKNOWN)).transpose()
}

/// For a connect that has been interrupted.
pub fn give_up(driver: &'static dyn Driver, caller: &Caller, args: &Args) {
    if let Some(link) = root_of(driver, args) {
        atomic::forget_link(&caller.current, &link);
    }
}

/// Runs a call during which no other task may run, and returns true; or waits for a task that is using
/// a connection which it may touch. **Suspends.**
pub fn try_alone(driver: &'static dyn Driver, caller: &Caller, args: &mut Args, native: Native) -> PhpResult<bool> {
    let root = root_of(driver, args);
    let root = root.as_ref();
    let key = || root.and_then(|root| driver.key(root));
    let own = root.and_then(|root| Connection::find(key().unwrap_or(Key::Object(root.identity()))));
    // Waiting for all their locks at once, several such calls would pass those round for ever.
    let mut shared = driver.connects_alone(args).into_iter().flatten().map(Key::Native).filter_map(Connection::find);
    let busy = own
        .filter(|own| own.is_busy_for(&caller.current))
        .or_else(|| shared.find(|it| it.is_in_use_for(&caller.current)));
    if let Some(busy) = busy {
        let busy_key = Some(busy.key);
        ConnectionGuard::enter(caller, busy, || {
            root.filter(|_| key() == busy_key).map_or(State::UNKNOWN, |root| driver.state(root))
        })?;
        return Ok(false);
    }

    let earlier = key().and_then(Connection::find);
    native.run(args);
    // The new connection may well have the address of the old one.
    let is_replaced = |earlier: &Connection| key() != Some(earlier.key) || args.result().is_true();
    if let Some(earlier) = earlier.filter(|it| is_replaced(it) && !it.is_persistent()) {
        earlier.forget();
    }
    Ok(true)
}
