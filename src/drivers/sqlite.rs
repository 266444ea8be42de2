//! ext-sqlite3. Its only wait is the sleep between two tries at a locked file.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::connection::sql::{Dialect, Text};
use crate::connection::status::Reporters;
use crate::connection::{BeforeWait, Driver, DriverCall, Features, Handle, Key, Role, Sql, Status, status};
use crate::engine::drivers::State;
use crate::engine::drivers::pdo::PdoObject;
use crate::engine::drivers::sqlite::SqliteObject;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::request_local;
use crate::spec::{DRIVER_CALL, HookSpec};
use std::cell::Cell;
use std::rc::Rc;

request_local! {
    static SHARES_CACHE: Cell<bool> = false;
}

/// For the calls that can open a database, which SQL can too.
pub const WATCHING: HookSpec = DRIVER_CALL.around(|args, native| {
    native.run(args);
    note_shared_cache(args);
    Ok(())
});

/// Connections that share a cache sleep with its mutex held, on which the next task would hang.
fn note_shared_cache(args: &Args) {
    const OPEN_SHAREDCACHE: i64 = 0x20000;
    const ATTR_OPEN_FLAGS: i64 = 1000;
    if SHARES_CACHE.get() || !is_sqlite(args.this().unwrap_or(args.result())) {
        return;
    }
    let text = args.get(0).and_then(Value::as_bytes).unwrap_or_default();
    let option = || args.get(3)?.entries().find(|(key, _)| key.as_int() == Some(ATTR_OPEN_FLAGS))?.1.as_int();
    let flags = args.get(1).and_then(Value::as_int).or_else(option).unwrap_or(0);
    SHARES_CACHE.set(flags & OPEN_SHAREDCACHE != 0 || text.windows(12).any(|part| part == b"cache=shared"));
}

fn is_sqlite(object: &Value) -> bool {
    PdoObject::of(object).map_or_else(|| SPEC.driver.owns(object), PdoObject::is_sqlite)
}

pub fn may_sleep() -> bool {
    !SHARES_CACHE.get()
}

const CLASSES: &[&str] = &["sqlite3", "sqlite3result", "sqlite3stmt"];
const REPORTERS: Reporters = Reporters(&[
    "sqlite3::changes",
    "sqlite3::lasterrorcode",
    "sqlite3::lasterrormsg",
    "sqlite3::lastextendederrorcode",
]);

pub static SPEC: DriverSpec =
    DriverSpec { classes: CLASSES, freed: CLASSES, extensions: &["sqlite3"], inside, ..DriverSpec::of(&Sqlite, entry) };

struct Sqlite;

fn entry(class: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        "escapestring" | "version" => return None,
        "__construct" | "open" if class == Some("sqlite3") => {
            return Some((Handling::As(Role::Uses), WATCHING));
        }
        "exec" | "prepare" | "query" | "querysingle" => return Some((Handling::As(Role::Asks), WATCHING)),
        "execute" => Role::Executes,
        "lastinsertrowid" => Role::ReportsInsertId,
        _ => REPORTERS.role(name).unwrap_or(Role::Uses),
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let outcome = call.run(args, native);
    let sql = match call.role {
        Role::Executes if args.result().class().is_some() => SqliteObject::of(call.object).and_then(SqliteObject::sql),
        role => Sqlite.text(call.object, role, args),
    };
    if sql.as_ref().and_then(Value::as_bytes).is_some_and(|sql| Text(sql, Dialect::Sqlite).may_insert()) {
        call.visit.note_insert();
    }
    outcome
}

impl Driver for Sqlite {
    fn handle(&self, value: &Value) -> Option<Handle> {
        SqliteObject::of(value).map(|it| Handle { address: it.address(), is_root: it.is_root() })
    }

    fn features(&self) -> Features {
        Features { has_status: true, ..Features::default() }
    }

    fn sql(&self) -> Option<&dyn Sql> {
        Some(self)
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(REPORTERS.copy(&self.root(object)?))
    }

    fn state(&self, object: &Value) -> State {
        State { in_transaction: SqliteObject::of(object).map(SqliteObject::is_in_transaction), ..State::IDLE }
    }

    fn may_wait(&self, _: &Value, _: Role) -> bool {
        may_sleep()
    }

    /// The destination of a backup.
    fn second_lock(&self, _: &Value, args: &Args) -> Option<Key> {
        SPEC.driver.key(args.get(0).filter(|other| SPEC.driver.is_root(other))?)
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("exec", &["ROLLBACK".into()])
    }

    fn before_wait(&self, object: &Value, _: &dyn Fn() -> Value) -> BeforeWait {
        let unlock = |object: &Value, is_own| {
            SqliteObject::of(object).filter(|_| is_own).into_iter().for_each(SqliteObject::unlock)
        };
        BeforeWait { half_changed: Some((object.clone(), unlock)), ..BeforeWait::default() }
    }
}

impl Sql for Sqlite {
    fn dialect(&self, _: &Value) -> Dialect {
        Dialect::Sqlite
    }

    fn text(&self, _: &Value, role: Role, args: &Args) -> Option<Value> {
        args.get(0).filter(|_| role == Role::Asks && args.function_name() != b"prepare").cloned()
    }

    fn root(&self, object: &Value) -> Option<Value> {
        SqliteObject::of(object)?.root_object()
    }

    fn last_insert_id(&self, object: &Value) -> Option<Value> {
        status::ask("sqlite3::lastinsertrowid", &self.root(object)?)
    }
}
