//! PDO, on any of its drivers. Only those for MySQL, PostgreSQL and SQLite wait.

use super::call::{DriverCall, only_rolls_back};
use super::connection::Connection;
use super::driver::{Driver, Entry, HalfChanged, Handling, Locks, Names, Role, statement_role, usual};
use super::{sqlite, status};
use crate::engine::drivers::pdo::{Client, PdoObject, disown_result};
use crate::engine::drivers::{State, persistent_addresses, persistent_addresses_named};
use crate::engine::function::{Function, Native};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::sys::Job;

const ATTR_PERSISTENT: i64 = 12;

pub struct Pdo;

fn client(object: &Value) -> Client<'_> {
    PdoObject::of(object).map_or(Client::Other, PdoObject::client)
}

fn is_postgres(object: &Value) -> bool {
    PdoObject::of(object).is_some_and(PdoObject::is_postgres)
}

fn is_postgres_statement(object: &Value) -> bool {
    PdoObject::of(object).is_some_and(|it| it.is_statement() && it.is_postgres())
}

impl Driver for Pdo {
    fn names(&self) -> Names {
        Names {
            classes: &[
                "pdo",
                "pdo\\dblib",
                "pdo\\firebird",
                "pdo\\mysql",
                "pdo\\odbc",
                "pdo\\pgsql",
                "pdo\\sqlite",
                "pdostatement",
            ],
            freed: &["pdo", "pdostatement"],
            iterable: &["pdostatement"],
            ..Names::default()
        }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pdo_mysql", "pdo_pgsql", "pdo_sqlite"]
    }

    fn entry(&self, class: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            _ if class == Some("pdostatement") => statement_role(name),
            "getavailabledrivers" => return None,
            "__construct" | "connect" => return Some((Handling::As(Role::Connects), sqlite::WATCHING)),
            "exec" | "prepare" | "query" => return Some((Handling::As(Role::Asks), sqlite::WATCHING)),
            "begintransaction" | "commit" => Role::Asks,
            "rollback" => Role::RollsBack,
            "getnotify" | "pgsqlgetnotify" => Role::Listens,
            "errorcode" | "errorinfo" | "lastinsertid" => Role::Reports,
            _ => Role::Uses,
        }))
    }

    #[cfg(php_mysqlnd)]
    fn has_buffered_rows(&self, object: &Value, args: &Args) -> bool {
        args.function_name().starts_with(b"fetch") && matches!(client(object), Client::Mysql(_))
    }

    fn has_own_socket(&self) -> bool {
        true
    }

    fn owns(&self, object: &Value) -> bool {
        PdoObject::of(object).is_some()
    }

    fn address(&self, object: &Value) -> Option<usize> {
        PdoObject::of(object)?.address()
    }

    fn is_root(&self, object: &Value) -> bool {
        PdoObject::of(object).is_some_and(|object| !object.is_statement())
    }

    fn state(&self, object: &Value) -> State {
        PdoObject::of(object).map_or(State::UNKNOWN, PdoObject::state)
    }

    fn may_wait(&self, object: &Value, _: Role) -> bool {
        self.locks(object).is_some_and(|locks| locks == Locks::Rows || sqlite::may_sleep())
    }

    fn locks(&self, object: &Value) -> Option<Locks> {
        match client(object) {
            Client::Other => None,
            Client::Sqlite => Some(Locks::File),
            _ => Some(Locks::Rows),
        }
    }

    /// Which of the persistent connections it will be is not known beforehand, unless a pool has named it.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        let (_, name) =
            args.get(3)?.entries().find(|(key, value)| key.as_int() == Some(ATTR_PERSISTENT) && value.is_truthy())?;
        match name.as_bytes().filter(|name| name.starts_with(b"phaenon:")) {
            Some(name) => Some(persistent_addresses_named(name))
                .filter(|all| all.iter().any(|&it| Connection::find(it).is_some())),
            None => Some(persistent_addresses()),
        }
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let is_hung_up = call.guard.connection.is_severed.get() && self.state(call.object).is_dead;
        // PDO takes a dead connection for one in a transaction. Libraries reconnect only on its usual error.
        if is_hung_up && args.function_name() == b"beginTransaction" {
            std::hint::cold_path();
            return call.object.call_method("exec", &["BEGIN".into()]).map(|failed| args.set_result(failed));
        }
        let outcome = native(args);
        if let Some(sql) = self.sql(call.object, call.role, args).as_ref().and_then(Value::as_bytes) {
            if outcome.is_ok()
                && !Thrown::is_pending()
                && PdoObject::of(call.object).is_some_and(PdoObject::is_blind_to_sql)
            {
                call.guard.connection.declared.update(|declared| declared.after_sql(sql));
            }
            // MySQL's id is that of the last statement, whatever its kind.
            if !matches!(client(call.object), Client::Postgres(_) | Client::Sqlite | Client::Other)
                || status::may_insert(sql)
            {
                status::note_insert(call.guard);
            }
        }
        outcome
    }

    /// Hanging up has undone the savepoints too.
    fn result_of_rollback(&self, call: &DriverCall, args: &Args) -> Option<Value> {
        let by_sql = (args.function_name() == b"exec" && only_rolls_back(args.get(0))).then(|| 0i64.into());
        by_sql.or((call.role == Role::RollsBack).then(|| true.into())).filter(|_| self.state(call.object).is_dead)
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        // Some drivers do not know of a transaction that SQL has begun.
        root.call_method("rollback", &[]).or_else(|_| root.call_method("exec", &["ROLLBACK".into()]))
    }

    fn sql(&self, object: &Value, role: Role, args: &Args) -> Option<Value> {
        match role {
            Role::Executes => PdoObject::of(object)?.sql(),
            Role::Asks if args.function_name() != b"prepare" => args.get(0).cloned(),
            _ => None,
        }
    }

    fn root(&self, object: &Value) -> Option<Value> {
        PdoObject::of(object)?.root()
    }

    fn reporters(&self) -> &'static [&'static str] {
        &["pdo::errorcode", "pdo::errorinfo"]
    }

    fn last_insert_id(&self, object: &Value) -> Option<Value> {
        match client(object) {
            Client::Postgres(postgres) => postgres.last_insert_id(),
            _ => status::ask(Function::find("pdo::lastinsertid")?, &self.root(object)?),
        }
    }

    fn report(&self, object: &Value, args: &mut Args, _: Native) -> PhpResult<bool> {
        let noted = match args.function_name() {
            // The value of a named sequence cannot be kept.
            b"lastInsertId" if args.optional(0).is_some() && is_postgres(object) => {
                status::noted(self.address(object), |notes, usage| notes.is_insert_displaced(usage).then_some(None))
            }
            b"lastInsertId" => status::noted(self.address(object), |notes, _| notes.insert_id.clone()?.map(Some)),
            _ => status::noted_answer(self, object, args).map(Some),
        };
        let Some(noted) = noted else { return Ok(false) };
        args.set_result(noted.ok_or_else(|| {
            Thrown::error("PDO::lastInsertId(): another task has inserted since this task did; call it without a name, or before waiting")
        })?);
        Ok(true)
    }

    fn is_slow_to_free(&self, object: &Value) -> bool {
        is_postgres_statement(object)
    }

    #[cfg(php_mysqlnd)]
    fn after_hanging_up(&self, object: &Value) {
        if let Client::Mysql(mysql) = client(object) {
            mysql.mark_dead();
        }
    }

    fn hanging_up(&self, object: &Value) {
        if let Client::Postgres(postgres) = client(object) {
            _ = Job::start(postgres.canceller());
        }
    }

    fn borrowed(&self, object: &Value) -> Vec<Value> {
        let points_into = |it: &PdoObject| it.is_statement() && (it.is_postgres() || it.is_sqlite());
        PdoObject::of(object).filter(points_into).map(PdoObject::bound_strings).unwrap_or_default()
    }

    /// `PDO::query()` makes its statement in the call's result.
    fn half_changed(&self, object: &Value, args: Option<&Args>) -> Option<HalfChanged> {
        let pdo = PdoObject::of(object)?;
        if pdo.is_sqlite() {
            return Some((object.clone(), |object, is_own| {
                _ = PdoObject::of(object).filter(|_| is_own).map(PdoObject::unlock_sqlite)
            }));
        }
        if !pdo.is_postgres() {
            return None;
        }
        let statement =
            [object].into_iter().chain(args.map(Args::result)).find(|object| is_postgres_statement(object))?;
        Some((statement.clone(), |statement, _| disown_result(statement)))
    }
}
