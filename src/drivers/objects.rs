//! Keeping destructors, properties and `foreach` from barging into a connection.

use super::call::{self, DriverCall};
use super::connection::{Connection, are_none};
use super::driver::{self, Driver, Role, USUAL};
use super::usage::Usage;
use super::{DRIVERS, status};
use crate::core::{self, Current};
use crate::engine::drivers::objects::{self, Interceptor};
use crate::engine::drivers::{is_unreachable, persistent_addresses};
use crate::engine::function::Function;
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{PhpResult, Value};
use crate::hooks::{self, Caller, gate};
use std::rc::Rc;
use std::sync::Once;

pub struct Objects<D: 'static>(pub &'static D);

/// For start-up only.
pub fn install(driver: &'static dyn Driver) {
    driver::names_to_wrap(driver)
        .iterable
        .iter()
        .for_each(|class| objects::intercept_foreach(class, driver.interceptor()));
}

pub fn engage() {
    static ONCE: ModuleLocal<Once> = ModuleLocal::new();
    ONCE.get_or_init(Once::new).call_once(|| {
        for &driver in DRIVERS {
            driver::names_to_wrap(driver)
                .freed
                .iter()
                .for_each(|class| objects::intercept_class(class, driver.interceptor()));
        }
    });
}

impl<D: Driver> Objects<D> {
    #[inline]
    fn connection_of(&self, object: &Value) -> Option<Rc<Connection>> {
        if are_none() { None } else { Connection::find(self.0.address(object)?) }
    }
}

impl<D: Driver> Interceptor for Objects<D> {
    fn releasing(&self, object: &Value) {
        let Some(connection) = self.connection_of(object) else { return };
        let current = Current::anywhere();
        // Only one at a time, so that they cannot pile up in a loop that does not ask the server.
        let is_postponed = self.0.is_slow_to_free(object)
            && is_unreachable(object)
            && connection.is_kept_by(&current.task)
            && !connection.has_unread()
            && !connection.has_deferred();
        if is_postponed || connection.is_busy_for(&current) {
            connection.defer_freeing(self.0, object);
        } else if !self.0.is_root(object) {
            status::before_freeing(self.0, &connection, object, Usage::existing(&current));
        }
    }

    fn freeing(&self, object: &Value, free: &mut dyn FnMut()) {
        let Some(connection) = self.connection_of(object) else {
            return gate::shut(free);
        };
        connection.users.forget_statement(object);
        let is_root = self.0.is_root(object);
        if !is_root && gate::open_connection() == Some(connection.key) {
            free()
        } else {
            gate::shut(free)
        }
        if is_root && !persistent_addresses().contains(&connection.key) {
            connection.forget()
        } else {
            // That may have rolled a transaction back, which a task that has no handle yet could not tell.
            (is_root && !connection.is_entered()).then(|| connection.observe(self.0.state(object), None));
            connection.look_again()
        }
    }

    fn reading(&self, object: &Value, property: &[u8], read: &mut dyn FnMut()) {
        if are_none() { read() } else { self.0.read_property(object, property, read) }
    }

    fn fetching(&self, object: &Value, step: &mut dyn FnMut()) -> PhpResult {
        let caller = core::existing().map(|_| Caller::plain(&USUAL));
        let guard = caller.as_ref().map_or(Ok(None), |caller| call::enter(self.0, caller, object))?;
        let Some((caller, mut guard)) = caller.zip(guard) else {
            step();
            return Ok(());
        };
        let call = DriverCall { caller: &caller, role: Role::Fetches, object, guard: &guard, second: None };
        let outcome = call.converse(self.0, None, step);
        call.conclude(self.0);
        guard.make_way(&caller.current);
        drop(guard);
        hooks::after_call(outcome)
    }

    fn found_method(&self, method: Function) {
        let entry = || self.0.entry(self.0.names().classes.first().copied(), &driver::lower_case_name(method));
        hooks::wrap_late(method, || self.0.row(entry().unwrap_or(driver::usual(Role::Uses))));
    }
}
