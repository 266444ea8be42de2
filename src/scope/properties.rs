//! `Phaenon\Internal\Tasks`, through which the framework packages keep the state of tasks apart.

use crate::atomic::{magic, properties};
use crate::core::Task;
use crate::engine::method::{Method, Type};
use crate::engine::weak::WeakObject;
use crate::engine::{Args, Class, PhpResult, Thrown, Value};
use crate::method;

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"id", id, [], [], Type::INT),
    method!(c"separate", separate, [(c"object", Type::OBJECT), (c"properties", Type::ARRAY)], [(c"isTransaction", Type::BOOL)], Type::VOID),
    method!(c"endTransaction", end_transaction, [(c"object", Type::OBJECT)], [], Type::VOID),
    method!(c"waitInGetters", wait_in_getters, [(c"class", Type::STRING)], [], Type::VOID),
];

/// 0 outside any spawned task.
fn id(_: &Args) -> PhpResult<Value> {
    Ok(Task::spawned().map_or(0, |task| task.id() as i64).into())
}

/// A property that this version of the class lacks is left out, but for a transaction's depth.
fn separate(args: &Args) -> PhpResult<Value> {
    let (object, is_transaction) = (args.any(0), args.optional(2).is_some_and(Value::is_true));
    let class = object.class().ok_or_else(|| args.wrong_type(0, "object"))?;
    let find = |(_, name): (Value, Value)| {
        class.and_parents().find_map(|class| class.property(str::from_utf8(name.as_bytes()?).ok()?))
    };
    let found: Vec<_> = args.any(1).entries().map(find).collect();
    if is_transaction && found.first().is_none_or(Option::is_none) {
        return Err(Thrown::error(&format!("{} does not count its transactions as expected", class.name())));
    }
    properties::separate(object, WeakObject::to(object)?, found.into_iter().flatten().collect(), is_transaction);
    Ok(Value::null())
}

fn end_transaction(args: &Args) -> PhpResult<Value> {
    properties::end_transaction(args.any(0));
    Ok(Value::null())
}

fn wait_in_getters(args: &Args) -> PhpResult<Value> {
    let name = args.any(0).as_bytes().ok_or_else(|| args.wrong_type(0, "string"))?;
    magic::allow_magic(Class::load_named(&String::from_utf8_lossy(name))?);
    Ok(Value::null())
}
