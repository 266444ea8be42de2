//! ext-sqlite3. Its only wait is the sleep between two tries at a locked file.

use super::call::DriverCall;
use super::driver::{Driver, Entry, HalfChanged, Handling, Locks, Names, Role, USUAL, usual};
use super::status;
use crate::engine::drivers::State;
use crate::engine::drivers::pdo::PdoObject;
use crate::engine::drivers::sqlite::SqliteObject;
use crate::engine::function::{Function, Native};
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::Row;
use crate::request_local;
use std::cell::Cell;

request_local! {
    static SHARES_CACHE: Cell<bool> = false;
}

/// For the calls that can open a database, which SQL can too.
pub const WATCHING: Row = Row { after_any_call: Some(note_shared_cache), ..USUAL };

/// Connections that share a cache sleep with its mutex held, on which the next task would hang.
fn note_shared_cache(args: &Args) {
    const OPEN_SHAREDCACHE: i64 = 0x20000;
    const ATTR_OPEN_FLAGS: i64 = 1000;
    if SHARES_CACHE.get() || !is_sqlite(args.this().unwrap_or(args.result())) {
        return;
    }
    std::hint::cold_path();
    let text = args.get(0).and_then(Value::as_bytes).unwrap_or_default();
    let option = || args.get(3)?.entries().find(|(key, _)| key.as_int() == Some(ATTR_OPEN_FLAGS))?.1.as_int();
    let flags = args.get(1).and_then(Value::as_int).or_else(option).unwrap_or(0);
    SHARES_CACHE.set(flags & OPEN_SHAREDCACHE != 0 || text.windows(12).any(|part| part == b"cache=shared"));
}

fn is_sqlite(object: &Value) -> bool {
    PdoObject::of(object).map_or_else(|| Sqlite.owns(object), PdoObject::is_sqlite)
}

pub fn may_sleep() -> bool {
    !SHARES_CACHE.get()
}

pub struct Sqlite;

impl Driver for Sqlite {
    fn names(&self) -> Names {
        const CLASSES: &[&str] = &["sqlite3", "sqlite3result", "sqlite3stmt"];
        Names { classes: CLASSES, freed: CLASSES, ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sqlite3"]
    }

    fn entry(&self, class: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            "escapestring" | "version" => return None,
            "__construct" | "open" if class == Some("sqlite3") => {
                return Some((Handling::As(Role::Uses), WATCHING));
            }
            "exec" | "prepare" | "query" | "querysingle" => return Some((Handling::As(Role::Asks), WATCHING)),
            "execute" => Role::Executes,
            "lastinsertrowid" => Role::Reports,
            _ => self.reporting(name).unwrap_or(Role::Uses),
        }))
    }

    fn owns(&self, object: &Value) -> bool {
        SqliteObject::of(object).is_some()
    }

    fn address(&self, object: &Value) -> Option<usize> {
        SqliteObject::of(object)?.address()
    }

    fn is_root(&self, object: &Value) -> bool {
        SqliteObject::of(object).is_some_and(SqliteObject::is_root)
    }

    fn root(&self, object: &Value) -> Option<Value> {
        SqliteObject::of(object)?.root_object()
    }

    fn state(&self, object: &Value) -> State {
        State { in_transaction: SqliteObject::of(object).map(SqliteObject::is_in_transaction), ..State::IDLE }
    }

    fn may_wait(&self, _: &Value, _: Role) -> bool {
        may_sleep()
    }

    fn locks(&self, _: &Value) -> Option<Locks> {
        Some(Locks::File)
    }

    /// The destination of a backup.
    fn second_lock(&self, _: &Value, args: &Args) -> Option<usize> {
        self.address(args.get(0).filter(|other| self.is_root(other))?)
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let outcome = native(args);
        let sql = match call.role {
            Role::Executes if args.result().class().is_some() => {
                SqliteObject::of(call.object).and_then(SqliteObject::sql)
            }
            role => self.sql(call.object, role, args),
        };
        if sql.as_ref().and_then(Value::as_bytes).is_some_and(status::may_insert) {
            status::note_insert(call.guard);
        }
        outcome
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("exec", &["ROLLBACK".into()])
    }

    fn sql(&self, _: &Value, role: Role, args: &Args) -> Option<Value> {
        args.get(0).filter(|_| role == Role::Asks && args.function_name() != b"prepare").cloned()
    }

    fn half_changed(&self, object: &Value, _: Option<&Args>) -> Option<HalfChanged> {
        Some((object.clone(), |object, is_own| {
            _ = SqliteObject::of(object).filter(|_| is_own).map(SqliteObject::unlock)
        }))
    }

    fn reporters(&self) -> &'static [&'static str] {
        &["sqlite3::changes", "sqlite3::lasterrorcode", "sqlite3::lasterrormsg", "sqlite3::lastextendederrorcode"]
    }

    fn last_insert_id(&self, object: &Value) -> Option<Value> {
        status::ask(Function::find("sqlite3::lastinsertrowid")?, &self.root(object)?)
    }

    fn report(&self, object: &Value, args: &mut Args, _: Native) -> PhpResult<bool> {
        let noted = match args.function_name() {
            b"lastInsertRowID" => status::noted(self.address(object), |notes, _| notes.insert_id.clone()?),
            _ => status::noted_answer(self, object, args),
        };
        Ok(noted.map(|answer| args.set_result(answer)).is_some())
    }
}
