//! What a pool asks about the objects of drivers.

use crate::connection::sql::{Dialect, Text};
use crate::connection::{Connection, Driver};
use crate::core::Current;
use crate::drivers::DRIVERS;
use crate::engine::{Args, PhpResult, Value};

fn driver_of(object: &Value) -> Option<&'static dyn Driver> {
    DRIVERS.iter().map(|spec| spec.driver).find(|driver| driver.key(object).is_some())
}

fn connection_of(object: &Value) -> Option<std::rc::Rc<Connection>> {
    Connection::find(driver_of(object)?.key(object)?)
}

/// Whether a call on the object would not have to wait for another task.
pub fn is_vacant(args: &Args) -> PhpResult<Value> {
    Ok(connection_of(args.any(0)).is_none_or(|connection| !connection.is_busy_for(&Current::anywhere())).into())
}

/// Whether the running task has not waited for anything else since its last call on the object.
pub fn is_kept(args: &Args) -> PhpResult<Value> {
    Ok(connection_of(args.any(0))
        .zip(Current::find())
        .is_some_and(|(connection, current)| connection.is_kept_by(&current.task))
        .into())
}

/// Whether the driver has found its connection broken.
pub fn is_dead(object: &Value) -> bool {
    // A call that is inside may have left its state half changed.
    !connection_of(object).is_some_and(|it| it.is_entered())
        && driver_of(object).is_some_and(|it| it.state(object).is_dead)
}

/// Of a connection and a string.
fn text(args: &Args) -> Text<'_> {
    let dialect = driver_of(args.any(0)).and_then(Driver::sql).map_or(Dialect::Other, |sql| sql.dialect(args.any(0)));
    Text(args.any(1).as_bytes().unwrap_or_default(), dialect)
}

pub fn may_insert(args: &Args) -> PhpResult<Value> {
    Ok(text(args).may_insert().into())
}

/// As one of the constants of `PdoRouter.php`.
pub fn session_effect(args: &Args) -> PhpResult<Value> {
    Ok((text(args).session_effect(args.flag(2)?, args.flag(3)?) as i64).into())
}
