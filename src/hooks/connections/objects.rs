//! Keeping destructors, properties and `foreach` from barging into a connection.

use super::catalog::{Role, role_of_pdo_method, row};
use super::connection::{Connection, are_none};
use super::tenant::Tenant;
use super::{drivers, status};
use crate::engine::PhpResult;
use crate::engine::drivers::objects::{self, Guard};
use crate::engine::drivers::{Kind, Subject, Wire, persistent_keys};
use crate::engine::function::Function;
use crate::hooks::call::Caller;
use crate::hooks::catalog::Row;
use crate::hooks::{gate, wrap_late};
use crate::scheduler;
use std::rc::Rc;

/// The row for work on a connection that is no call of a function.
pub static UNSEEN: Row = row(Role::Uses);

pub struct Objects;

pub fn engage() {
    objects::guard::<Objects>();
}

fn connection_of(subject: Subject) -> Option<Rc<Connection>> {
    if are_none() { None } else { Connection::find(subject.key()?) }
}

impl Guard for Objects {
    fn releasing(subject: Subject) {
        let Some(connection) = connection_of(subject) else { return };
        let tenant = Tenant::current();
        // Freeing one of these takes a round trip, for which a destructor could only block.
        let is_worth_postponing = subject.kind == Kind::PdoStatement
            && matches!(subject.wire(), Wire::Postgres(_))
            && subject.is_unreachable()
            && tenant.as_ref().is_some_and(|tenant| connection.is_held_by(tenant))
            && !connection.is_entered()
            && !connection.has_unread();
        // Only one at a time, so that they cannot pile up in a loop that does not ask the server.
        let is_postponed = is_worth_postponing && connection.litter.borrow().is_empty();
        if is_postponed || connection.is_busy_for(tenant.as_ref()) {
            connection.litter.borrow_mut().push(subject.object.clone());
        }
    }

    fn freeing(subject: Subject, free: &mut dyn FnMut()) {
        let Some(connection) = connection_of(subject) else {
            return gate::shut(free);
        };
        connection.users.forget_statement(subject);
        let is_inside = gate::open().and_then(|call| call.line).is_some_and(|line| line.is_inside(connection.key));
        if is_inside && !subject.is_root() {
            free()
        } else {
            gate::shut(free)
        }
        if subject.is_root() && !persistent_keys().contains(&connection.key) {
            connection.forget();
        } else {
            connection.look_again();
        }
    }

    fn reading_status(subject: Subject, read: &mut dyn FnMut()) {
        if are_none() || !status::show_mysql(subject, &mut *read) {
            read();
        }
    }

    fn fetching(subject: Subject, step: &mut dyn FnMut()) -> PhpResult {
        let caller = scheduler::existing().map(|_| Caller::plain(&UNSEEN));
        let visit = caller.as_ref().map_or(Ok(None), |caller| drivers::enter(caller, subject))?;
        let Some((caller, visit)) = caller.zip(visit) else {
            step();
            return Ok(());
        };
        let outcome = drivers::converse(&caller, Role::Fetches, &visit, subject, None, step);
        drivers::conclude(&caller, &visit, subject);
        outcome
    }

    fn found_method(method: Function) {
        wrap_late(method, || row(role_of_pdo_method(method)));
    }
}
