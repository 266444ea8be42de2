//! Keeping destructors, properties and `foreach` from barging into a connection.

use super::call::DriverCall;
use super::driver::{Driver, Role};
use super::record::{Connection, Deferred, are_any_in_use};
use super::{status, turn};
use crate::call::{after_call, gate};
use crate::core::{self, Current};
use crate::engine::drivers::is_unreachable;
use crate::engine::drivers::objects::Interceptor;
use crate::engine::function::Function;
use crate::engine::{PhpResult, Value};
use crate::spec::{Caller, DRIVER_CALL};
use std::rc::Rc;

pub struct Objects {
    pub driver: &'static dyn Driver,
    /// Wraps a native method that belongs to an object, and not to its class.
    pub wrap_method: &'static (dyn Fn(Function) + Sync),
}

impl Objects {
    fn connection_of(&self, object: &Value) -> Option<Rc<Connection>> {
        if are_any_in_use() { Connection::find(self.driver.key(object)?) } else { None }
    }
}

impl Interceptor for Objects {
    fn releasing(&self, object: &Value) {
        let Some(connection) = self.connection_of(object) else { return };
        let current = Current::anywhere();
        // Only one at a time, so that they cannot pile up in a loop that does not ask the server.
        let is_postponed = self.driver.sql().is_some_and(|sql| sql.is_slow_to_free(object))
            && is_unreachable(object)
            && connection.is_kept_by(&current.task)
            && !connection.has_unread.get()
            && !connection.has_deferred();
        if is_postponed || connection.is_busy_for(&current) {
            let driver = self.driver;
            let before_freeing =
                Box::new(move |connection: &_, object: &_| status::before_freeing(driver, connection, object, None));
            connection.defer_freeing(Deferred {
                object: object.clone(),
                is_root: driver.is_root(object),
                before_freeing,
            });
        } else if !self.driver.is_root(object) {
            status::before_freeing(self.driver, &connection, object, Some(&current));
        }
    }

    fn freeing(&self, object: &Value, free: &mut dyn FnMut()) {
        let Some(connection) = self.connection_of(object) else {
            return gate::shut(free);
        };
        status::forget_statement(&connection, object);
        let is_root = self.driver.is_root(object);
        if !is_root && gate::open_connection() == Some(Rc::as_ptr(&connection).addr()) {
            free()
        } else {
            gate::shut(free)
        }
        if is_root && !connection.is_persistent() {
            connection.forget()
        } else {
            // That may have rolled a transaction back, which a task that has no handle yet could not tell.
            if is_root && !connection.is_entered() {
                connection.observe(self.driver.state(object), None);
            }
            connection.look_again()
        }
    }

    fn reading(&self, object: &Value, property: &[u8], read: &mut dyn FnMut()) {
        match are_any_in_use().then(|| status::own_copy(self.driver, object)).flatten() {
            Some(status) => status.read_property(object, property, read),
            None => read(),
        }
    }

    fn fetching(&self, object: &Value, step: &mut dyn FnMut()) -> PhpResult {
        let caller = core::existing().map(|_| Caller::plain(&DRIVER_CALL));
        let guard = caller.as_ref().map_or(Ok(None), |caller| turn::enter(self.driver, caller, object))?;
        let Some((caller, mut guard)) = caller.zip(guard) else {
            step();
            return Ok(());
        };
        let call = DriverCall::new(self.driver, &caller, Role::Fetches, object, &guard);
        let outcome = call.converse(&Value::null, step);
        call.conclude();
        guard.make_way(&caller.current);
        drop(guard);
        after_call(outcome)
    }

    fn found_method(&self, method: Function) {
        (self.wrap_method)(method);
    }
}
