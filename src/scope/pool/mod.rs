//! The native half of `Pool.php`: whether what comes back is fit for reuse.

use super::permits::with_permit;
use crate::core::Component;
use crate::core::classes::PhpClass;
use crate::engine::method::{Method, Type, register_class};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::{drivers, method, php_class};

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

/// Calls back with what the pool's `take()` gives, and hands that to its `keep()` if it is fit for reuse.
fn lend(args: &Args) -> PhpResult<Value> {
    let (pool, size, callback) = (args.any(0), args.int(1, "int")? as usize, args.closure(2)?);
    with_permit(pool, size, |current| {
        // One that is not reused must be closed before its successor is opened, so it goes before the permit.
        let connection = [pool.call_method("take", &[])?];
        let (result, is_fit) = drivers::lend(current, &connection[0], || callback.call(&connection));
        if is_fit && !result.as_ref().is_err_and(Thrown::is_exit) {
            pool.call_method("keep", &connection).map_err(|late| late.superseding(&result))?;
        }
        result
    })
}
