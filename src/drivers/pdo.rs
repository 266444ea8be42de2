//! PDO, on any of its drivers. Only those for MySQL, PostgreSQL and SQLite wait.

use super::spec::{DriverSpec, Entry, Handling, statement_role, usual};
use super::sqlite;
use crate::connection::HalfChanged;
use crate::connection::sql::Dialect;
use crate::connection::status::Reporters;
use crate::connection::{
    BeforeWait, Connection, Declared, Driver, DriverCall, Features, Handle, Key, Role, Sql, Status, status,
};
use crate::engine::drivers::pdo::{Client, PdoObject, disown_result};
use crate::engine::drivers::{State, persistent_addresses, persistent_addresses_named};
use crate::engine::{Args, Native, PhpResult, Thrown, Value};
use crate::sys::Job;
use std::rc::Rc;

const ATTR_PERSISTENT: i64 = 12;

const REPORTERS: Reporters = Reporters(&["pdo::errorcode", "pdo::errorinfo"]);

pub static SPEC: DriverSpec = DriverSpec {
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
    extensions: &["pdo_mysql", "pdo_pgsql", "pdo_sqlite"],
    inside,
    ..DriverSpec::of(&Pdo, entry)
};

struct Pdo;

fn client(object: &Value) -> Client<'_> {
    PdoObject::of(object).map_or(Client::Other, PdoObject::client)
}

fn is_postgres_statement(object: &Value) -> bool {
    PdoObject::of(object).is_some_and(|it| it.is_statement() && it.is_postgres())
}

fn entry(class: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        _ if class == Some("pdostatement") => statement_role(name),
        "getavailabledrivers" => return None,
        "__construct" | "connect" => return Some((Handling::As(Role::Connects), sqlite::WATCHING)),
        "exec" | "prepare" | "query" => return Some((Handling::As(Role::Asks), sqlite::WATCHING)),
        "begintransaction" | "commit" => Role::Asks,
        "rollback" => Role::RollsBack,
        "getnotify" | "pgsqlgetnotify" => Role::Listens,
        "lastinsertid" => Role::ReportsInsertId,
        _ => REPORTERS.role(name).unwrap_or(Role::Uses),
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let is_hung_up = call.connection.is_severed.get() && Pdo.state(call.object).is_dead;
    // PDO takes a dead connection for one in a transaction. Libraries reconnect only on its usual error.
    if is_hung_up && args.function_name() == b"beginTransaction" {
        return call.object.call_method("exec", &["BEGIN".into()]).map(|failed| args.set_result(failed));
    }
    let outcome = call.run(args, native);
    SPEC.driver.with_text(call.object, call.role, args, |sql| {
        if outcome.is_ok()
            && !Thrown::is_pending()
            && PdoObject::of(call.object).is_some_and(PdoObject::is_blind_to_sql)
        {
            call.declare(|before| {
                if sql.leaves_transaction(before != Declared::Nothing) {
                    Declared::Transaction
                } else {
                    Declared::Nothing
                }
            });
        }
        // MySQL's id is that of the last statement, whatever its kind.
        if matches!(sql.1, Dialect::Mysql { .. }) || sql.may_insert() {
            call.visit.note_insert();
        }
    });
    outcome
}

impl Driver for Pdo {
    fn handle(&self, value: &Value) -> Option<Handle> {
        PdoObject::of(value).map(|it| Handle { address: it.address(), is_root: !it.is_statement() })
    }

    fn features(&self) -> Features {
        Features { has_own_socket: true, has_status: true, ..Features::default() }
    }

    fn sql(&self) -> Option<&dyn Sql> {
        Some(self)
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(REPORTERS.copy(&self.root(object)?))
    }

    fn state(&self, object: &Value) -> State {
        PdoObject::of(object).map_or(State::UNKNOWN, PdoObject::state)
    }

    fn may_wait(&self, object: &Value, _: Role) -> bool {
        match client(object) {
            Client::Other => false,
            Client::Sqlite => sqlite::may_sleep(),
            _ => true,
        }
    }

    /// Which of the persistent connections it will be is not known beforehand, unless a pool has named it.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        let (_, name) =
            args.get(3)?.entries().find(|(key, value)| key.as_int() == Some(ATTR_PERSISTENT) && value.is_truthy())?;
        match name.as_bytes().filter(|name| name.starts_with(b"phaenon:")) {
            Some(name) => Some(persistent_addresses_named(name))
                .filter(|all| all.iter().any(|&it| Connection::find(Key::Native(it)).is_some())),
            None => Some(persistent_addresses()),
        }
    }

    /// Hanging up has undone the savepoints too.
    fn result_of_rollback(&self, object: &Value, role: Role, args: &Args) -> Option<Value> {
        let is_by_sql = args.function_name() == b"exec"
            && SPEC.driver.with_text(object, role, args, |sql| sql.only_rolls_back())?;
        let result = if is_by_sql { 0i64.into() } else { true.into() };
        ((is_by_sql || role == Role::RollsBack) && self.state(object).is_dead).then_some(result)
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        // Some drivers do not know of a transaction that SQL has begun.
        root.call_method("rollback", &[]).or_else(|_| root.call_method("exec", &["ROLLBACK".into()]))
    }

    fn hanging_up(&self, object: &Value) {
        if let Client::Postgres(postgres) = client(object) {
            _ = Job::start(postgres.canceller());
        }
    }

    fn before_wait(&self, object: &Value, result: &dyn Fn() -> Value) -> BeforeWait {
        let disown: fn(&Value, bool) = |statement, _| disown_result(statement);
        let half_changed: Option<HalfChanged> = match client(object) {
            Client::Sqlite => Some((object.clone(), |object, is_own| {
                PdoObject::of(object).filter(|_| is_own).into_iter().for_each(PdoObject::unlock_sqlite)
            })),
            // `PDO::query()` makes its statement in the call's result.
            Client::Postgres(_) => {
                [object.clone(), result()].into_iter().find(is_postgres_statement).map(|it| (it, disown as _))
            }
            _ => return BeforeWait::default(),
        };
        BeforeWait {
            borrowed: PdoObject::of(object).map(PdoObject::bound_strings).unwrap_or_default(),
            half_changed,
            ..BeforeWait::default()
        }
    }
}

impl Sql for Pdo {
    fn dialect(&self, object: &Value) -> Dialect {
        match client(object) {
            #[cfg(php_mysqlnd)]
            Client::Mysql(mysql) => Dialect::Mysql { backslashes: mysql.has_backslash_escapes() },
            Client::Postgres(postgres) => Dialect::Postgres { backslashes: postgres.has_backslash_escapes() },
            Client::Sqlite => Dialect::Sqlite,
            Client::Other => Dialect::Other,
        }
    }

    fn text(&self, object: &Value, role: Role, args: &Args) -> Option<Value> {
        match role {
            Role::Executes => PdoObject::of(object)?.sql(),
            Role::Asks if args.function_name() != b"prepare" => args.get(0).cloned(),
            _ => None,
        }
    }

    fn root(&self, object: &Value) -> Option<Value> {
        PdoObject::of(object)?.root()
    }

    fn last_insert_id(&self, object: &Value) -> Option<Value> {
        match client(object) {
            Client::Postgres(postgres) => postgres.last_insert_id(),
            _ => status::ask("pdo::lastinsertid", &self.root(object)?),
        }
    }

    #[cfg(php_mysqlnd)]
    fn has_buffered_rows(&self, object: &Value, args: &Args) -> bool {
        args.function_name().starts_with(b"fetch") && matches!(client(object), Client::Mysql(_))
    }

    fn is_slow_to_free(&self, object: &Value) -> bool {
        is_postgres_statement(object)
    }

    #[cfg(php_mysqlnd)]
    fn mark_dead(&self, object: &Value) {
        if let Client::Mysql(mysql) = client(object) {
            mysql.mark_dead();
        }
    }
}
