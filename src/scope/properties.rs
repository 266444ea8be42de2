//! `Phaenon\Internal\Tasks`, through which the framework packages keep the state of tasks apart.

use crate::atomic::{loans, magic};
use crate::core::{Current, Task, per_task};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, Class, PhpResult, Thrown, Value};
use crate::method;

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"id", id, [], [], Type::INT),
    method!(c"separate", separate, [(c"object", Type::OBJECT), (c"properties", Type::ARRAY)], [(c"overlaps", Type::BOOL)], Type::VOID),
    method!(c"share", share, [(c"object", Type::OBJECT), (c"properties", Type::ARRAY)], [], Type::VOID),
    method!(c"unshare", unshare, [(c"object", Type::OBJECT)], [], Type::VOID),
        method!(c"own", own, [(c"object", Type::OBJECT)], [(c"replaced", Type::MIXED)], Type::VOID),
        method!(c"rememberMakers", remember_makers, [(c"class", Type::STRING)], [], Type::VOID),
    method!(c"runForMaker", run_for_maker, [(c"object", Type::MIXED), (c"callback", Type::MIXED)], [], Type::BOOL),
        method!(c"recast", recast, [(c"object", Type::OBJECT), (c"class", Type::STRING)], [], Type::VOID),
    method!(c"waitInGetters", wait_in_getters, [(c"class", Type::STRING)], [], Type::VOID),
];

/// 0 outside any spawned task.
fn id(_: &Args) -> PhpResult<Value> {
    Ok(Task::spawned().map_or(0, |task| task.id() as i64).into())
}

fn object(args: &Args) -> PhpResult<&Value> {
    args.any(0).class().map(|_| args.any(0)).ok_or_else(|| args.wrong_type(0, "object"))
}

fn names(args: &Args) -> Vec<Value> {
    args.any(1).entries().map(|(_, name)| name).collect()
}

/// With `$overlaps`, the list's `object` entries spare the object, unless the task shares it.
fn separate(args: &Args) -> PhpResult<Value> {
    per_task::separate(object(args)?, &names(args), args.flag(2)?).map(|()| Value::null())
}

fn share(args: &Args) -> PhpResult<Value> {
    per_task::share(object(args)?, &names(args));
    Thrown::check().map(|()| Value::null())
}

fn unshare(args: &Args) -> PhpResult<Value> {
    per_task::unshare(object(args)?);
    Thrown::check().map(|()| Value::null())
}

/// The object counts as a pool's that is lent to the running task.
fn own(args: &Args) -> PhpResult<Value> {
    let (object, replaced) = (object(args)?, args.get(1).cloned().unwrap_or_default());
    Current::find().filter(|_| Task::spawned().is_some()).inspect(|current| loans::keep(current, object, &replaced));
    Thrown::check().map(|()| Value::null())
}

fn class(args: &Args, index: usize) -> PhpResult<Class> {
    let name = args.any(index).as_bytes().ok_or_else(|| args.wrong_type(index, "string"))?;
    Class::load_named(&String::from_utf8_lossy(name))
}

/// For one class at a time.
fn remember_makers(args: &Args) -> PhpResult<Value> {
    class(args, 0).map(per_task::remember_makers).map(|()| Value::null())
}

fn run_for_maker(args: &Args) -> PhpResult<Value> {
    per_task::run_for_maker(args.any(0), args.any(1)).map(Value::from)
}

fn wait_in_getters(args: &Args) -> PhpResult<Value> {
    class(args, 0).map(magic::allow_magic).map(|()| Value::null())
}

/// Makes the object one of a subclass that adds only methods.
fn recast(args: &Args) -> PhpResult<Value> {
    let class = class(args, 1)?;
    if object(args)?.recast(class) {
        Ok(Value::null())
    } else {
        Err(Thrown::error(&format!("The object cannot become a {}", class.name())))
    }
}
