//! Calls that give an object its connection.

use super::call::objects;
use super::connection::{Connection, ConnectionGuard};
use super::driver::Driver;
use crate::engine::drivers::{State, persistent_addresses};
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::{Caller, atomic};

/// The object that a call connects, or would need to be connected.
fn root_of<'a>(driver: &'a dyn Driver, args: &'a Args) -> Option<&'a Value> {
    objects(driver, args).find(|object| driver.is_root(object))
}

/// No connection is at an odd address.
fn own_key(root: &Value) -> usize {
    root.identity() | 1
}

/// A subclass that connects on first use may be shared before it has a connection to lock, so the
/// object has a lock of its own. **Suspends.**
pub fn lock_object(driver: &dyn Driver, caller: &Caller, args: &Args) -> PhpResult<Option<ConnectionGuard>> {
    let object = root_of(driver, args).and_then(|root| Connection::for_call(caller, own_key(root)));
    object.map(|object| ConnectionGuard::enter(caller, object, || State::UNKNOWN)).transpose()
}

/// For a connect that has been interrupted.
#[cold]
pub fn give_up(driver: &dyn Driver, caller: &Caller, args: &Args) {
    root_of(driver, args).inspect(|link| atomic::forget_link(&caller.current, link));
}

/// Runs a call during which no other task may run, and returns true; or waits for a task that is using
/// a connection which it may touch. **Suspends.**
#[cold]
pub fn try_alone(driver: &dyn Driver, caller: &Caller, args: &Args, native: Native) -> PhpResult<bool> {
    let root = root_of(driver, args);
    let address = || root.and_then(|root| driver.address(root));
    let own = root.and_then(|root| Connection::find(address().unwrap_or(own_key(root))));
    // Waiting for all their locks at once, several such calls would pass those round for ever.
    let mut shared = driver.connects_alone(args).into_iter().flatten().filter_map(Connection::find);
    let busy = own
        .filter(|own| own.is_busy_for(&caller.current))
        .or_else(|| shared.find(|it| it.is_in_use_for(&caller.current)));
    if let Some(busy) = busy {
        let key = Some(busy.key);
        ConnectionGuard::enter(caller, busy, || {
            root.filter(|_| address() == key).map_or(State::UNKNOWN, |root| driver.state(root))
        })?;
        return Ok(false);
    }

    let earlier = address().and_then(Connection::find);
    native.run(args);
    // The new connection may well have the address of the old one.
    let is_replaced = |earlier: &Connection| address() != Some(earlier.key) || args.result().is_true();
    earlier
        .filter(|it| is_replaced(it) && !persistent_addresses().contains(&it.key))
        .inspect(|earlier| earlier.forget());
    Ok(true)
}
