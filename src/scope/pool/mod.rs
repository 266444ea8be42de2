//! The native half of `Pool` and `PooledPdo`.

use crate::atomic;
use crate::call::after_call;
mod connections;

use super::permits::{self, with_permit};
use crate::call::liveness;
use crate::connection::{self, vacancy};
use crate::core::PhpClass;
use crate::core::{self, Component, Current, Wait};
use crate::engine::method::{Method, Type, register_class};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::{method, php_class};

const CONNECTION: (&std::ffi::CStr, Type) = (c"connection", Type::OBJECT);
const SQL: (&std::ffi::CStr, Type) = (c"sql", Type::STRING);

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"lend", lend, [(c"pool", Type::OBJECT), (c"size", Type::INT), (c"callback", Type::CLOSURE)], [], Type::MIXED),
    method!(c"watch", watch, [(c"entry", Type::OBJECT), (c"open", Type::CLOSURE)], [], Type::MIXED),
    method!(c"hasHungUp", has_hung_up, [(c"entry", Type::OBJECT)], [], Type::BOOL),
    method!(c"isVacant", connections::is_vacant, [CONNECTION], [], Type::BOOL),
    method!(c"isKept", connections::is_kept, [CONNECTION], [], Type::BOOL),
    method!(c"mayInsert", connections::may_insert, [CONNECTION, SQL], [], Type::BOOL),
    method!(c"sessionEffect", connections::session_effect, [CONNECTION, SQL, (c"inTransaction", Type::BOOL), (c"hasParameters", Type::BOOL)], [], Type::INT),
    method!(c"inTurn", in_turn, [(c"pool", Type::OBJECT), (c"attempt", Type::CLOSURE)], [], Type::MIXED),
    method!(c"notify", notify, [], [], Type::VOID),
];

pub struct Pools;

impl Component for Pools {
    fn start_module(&self) {
        register_class("Phaenon\\Internal\\Pools", METHODS);
    }

    #[rustfmt::skip]
    fn classes(&self) -> &'static [PhpClass] {
        &[
            php_class!("Phaenon\\Concurrent\\Pool", "Pool.php"),
            php_class!("Phaenon\\Concurrent\\PooledPdo", "PooledPdo.php"),
            php_class!("Phaenon\\Internal\\PdoRouter", "PdoRouter.php"),
            php_class!("Phaenon\\Internal\\PdoTransaction", "PdoTransaction.php"),
            php_class!("Phaenon\\Internal\\PdoUser", "PdoUser.php"),
            php_class!("Phaenon\\Internal\\PoolEntry", "PoolEntry.php"),
            php_class!("Phaenon\\Internal\\PooledStatement", "PooledStatement.php"),
        ]
    }
}

fn entry(value: &Value) -> PhpResult<&Value> {
    let is_entry =
        value.class().is_some_and(|class| class.is_supplied() && class.is_named("Phaenon\\Internal\\PoolEntry"));
    is_entry.then_some(value).ok_or_else(|| Thrown::error("Only a pool may call this"))
}

/// Calls back with the connection of the entry that the pool's `take()` gives, and hands that to its `keep()`
/// if it is fit for reuse.
fn lend(args: &Args) -> PhpResult<Value> {
    let (pool, size, callback) = (args.any(0), args.int(1, "int")? as usize, args.closure(2)?);
    with_permit(pool, size, |current| {
        // One that is not reused must be closed before its successor is opened, so it goes before the permit.
        let taken = [pool.call_method("take", &[])?];
        let connection = [entry(&taken[0])?.property("connection")];
        let borrow = || connection::lend(current, &connection[0], || callback.call(&connection));
        let (result, is_fit) = liveness::watching(current, &taken[0], borrow);
        if is_fit && !result.as_ref().is_err_and(Thrown::is_exit) {
            pool.call_method("keep", &taken).map_err(|late| late.superseding(&result))?;
        }
        result
    })
}

fn watch(args: &Args) -> PhpResult<Value> {
    let open = args.closure(1)?;
    liveness::watching(&Current::anywhere(), entry(args.any(0))?, || open.call(&[]))
}

fn has_hung_up(args: &Args) -> PhpResult<Value> {
    let entry = entry(args.any(0))?;
    Ok((connections::is_dead(&entry.property("connection")) || liveness::has_lost_one(&entry.property("sockets")))
        .into())
}

fn notify(_: &Args) -> PhpResult<Value> {
    vacancy().notify();
    Ok(Value::null())
}

/// Repeats the attempt, in order of arrival and whenever a connection has become free, until it gives
/// something other than null. Where no other task may run, it is made only once. **Suspends.**
fn in_turn(args: &Args) -> PhpResult<Value> {
    let (pool, attempt) = (args.any(0), args.closure(1)?);
    let can_wait =
        |current: &Current| current.scope.is_some() && !core::get().is_excluding() && atomic::may_park(current);
    let found = if permits::is_in_use(pool) { Value::null() } else { attempt.call(&[])? };
    if !found.is_null() {
        return Ok(found);
    }
    let Some(mut current) = Current::find().filter(can_wait) else { return attempt.call(&[]) };
    current.is_plain = true;
    let outcome = permits::with_permit_as(&current, pool, 1, |current| {
        loop {
            match attempt.call(&[])? {
                none if none.is_null() => {
                    _ = current.wait(&Wait { condition: Some(&vacancy()), cancellable: true, ..Wait::default() })?
                }
                found => return Ok(found),
            }
        }
    });
    after_call(outcome)
}
