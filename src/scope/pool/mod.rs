//! The native half of `Pool.php`: who may borrow, and whether what comes back is fit for reuse.

use crate::core::classes::PhpClass;
use crate::core::{Component, Current, Semaphore};
use crate::engine::method::{Method, Type, register_class};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::hooks::{self, gate};
use crate::{drivers, method, php_class, request_local};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"lend", lend, [(c"pool", Type::OBJECT), (c"size", Type::INT), (c"callback", Type::CLOSURE)], [], Type::MIXED),
];

pub struct Pools;

impl Component for Pools {
    fn start_module(&self) {
        register_class("Phaenon\\Internal\\Pools", METHODS);
    }

    fn classes(&self) -> &'static [PhpClass] {
        &[php_class!("Phaenon\\Concurrent\\Pool", "Pool.php")]
    }
}

request_local! {
    /// Those of the pools that are in use, by their identity.
    static PERMITS: RefCell<FxHashMap<usize, Rc<Semaphore>>>;
}

/// Calls back with what the pool's `take()` gives, and hands that to its `keep()` if it is fit for reuse.
fn lend(args: &Args) -> PhpResult<Value> {
    let (pool, size, callback, current) =
        (args.any(0), args.int(1, "int")? as usize, args.closure(2)?, Current::anywhere());
    let permits = PERMITS.with_borrow_mut(|all| all.entry(pool.identity()).or_default().clone());
    let refreshed = || current.scope.as_ref().map_or(Ok(()), |scope| scope.refresh());
    let permit = refreshed().and_then(|()| {
        permits.acquire(&current, size, || gate::terms(&current, true)).map_err(|abort| abort.into_thrown(&current))
    });
    let result = permit.and_then(|_permit| {
        // One that is not reused must be closed before its successor is opened, so it goes before the permit.
        let connection = [pool.call_method("take", &[])?];
        let (result, is_fit) = drivers::lend(&current, &connection[0], || callback.call(&connection));
        if is_fit && !result.as_ref().is_err_and(Thrown::is_exit) {
            pool.call_method("keep", &connection).map_err(|late| late.superseding(&result))?;
        }
        result
    });
    (Rc::strong_count(&permits) == 2).then(|| PERMITS.with_borrow_mut(|all| all.remove(&pool.identity())));
    hooks::after_call(Thrown::check().map_err(|late| late.superseding(&result)).and(result))
}
