//! mysqli, on mysqlnd.

use super::spec::{DriverSpec, Entry, Handling, statement_role, usual};
use crate::call::Call;
use crate::connection;
use crate::connection::sql::Dialect;
use crate::connection::{Driver, Features, Handle, Listening, Role, Sql, Status};
use crate::core::Signals;
use crate::engine::drivers::State;
use crate::engine::drivers::mysql::{Mysql, MysqlStatus, MysqliObject, pooled_addresses};
use crate::engine::{Args, Native, PhpResult, Value, settings};
use crate::spec::{Caller, DRIVER_CALL};
use std::rc::Rc;

/// As properties, and as functions.
const STATUS: [&str; 6] = ["affected_rows", "errno", "error", "insert_id", "sqlstate", "warning_count"];

const CLASSES: &[&str] = &["mysqli", "mysqli_result", "mysqli_stmt"];

pub static SPEC: DriverSpec = DriverSpec {
    function_prefix: Some("mysqli_"),
    classes: CLASSES,
    freed: CLASSES,
    iterable: &["mysqli_result"],
    extensions: &["mysqli"],
    ..DriverSpec::of(&Mysqli, entry)
};

struct Mysqli;

fn mysql(object: &Value) -> Option<Mysql<'_>> {
    MysqliObject::of(object)?.connection()
}

fn may_name_persistent_host(args: &Args) -> bool {
    let is_persistent = |host: &[u8]| host.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(b"p:"));
    let host = args.all().find(|value| !SPEC.driver.is_root(value));
    match host.and_then(Value::as_bytes) {
        Some(host @ [_, ..]) => is_persistent(host),
        // Converting an object would run its code.
        _ if host.is_some_and(|host| host.class().is_some()) => true,
        // `new mysqli()` only prepares.
        _ if args.len() == 0 && args.function_name() == b"__construct" => false,
        _ => settings::text(c"mysqli.default_host").as_bytes().is_some_and(is_persistent),
    }
}

fn link(object: &Value) -> Option<Mysql<'_>> {
    MysqliObject::of(object).filter(|it| it.is_link())?.connection()
}

impl Status for MysqlStatus {
    fn answer(&self, object: &Value, args: &mut Args, native: Native) -> bool {
        link(object).map(|link| link.showing(self, || native.run(args))).is_some()
    }

    fn read_property(&self, object: &Value, name: &[u8], read: &mut dyn FnMut()) {
        match link(object).filter(|_| STATUS.iter().any(|known| known.as_bytes() == name)) {
            Some(link) => link.showing(self, read),
            None => read(),
        }
    }
}

/// `mysqli_poll` points into all the connections that it is given.
fn poll(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    args.with_private_references(None, |args| {
        let links: Vec<_> = (0..2)
            .filter_map(|index| args.copy(index))
            .flat_map(|links| links.entries())
            .map(|(_, link)| link)
            .collect();
        let guards =
            links.iter().filter(|link| SPEC.driver.owns(link)).map(|link| connection::enter(&Mysqli, caller, link));
        let _inside = guards.collect::<PhpResult<Vec<_>>>()?;
        Call::of_driver(caller, &Listening, || native.run(args))
    })
}

fn entry(class: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        _ if class.is_some_and(|class| class != "mysqli") => statement_role(name),
        "begin_transaction" | "commit" | "execute_query" | "multi_query" | "prepare" | "query" | "real_query" => {
            Role::Asks
        }
        "__construct" | "connect" | "real_connect" => Role::Connects,
        "execute" => Role::Executes,
        "rollback" => Role::RollsBack,
        "poll" => return Some((Handling::By(poll), DRIVER_CALL.on_signal(Signals::Interrupt))),
        _ if STATUS.contains(&name) => Role::Reports,
        _ => name.strip_prefix("stmt_").map_or(Role::Uses, statement_role),
    }))
}

impl Driver for Mysqli {
    fn handle(&self, value: &Value) -> Option<Handle> {
        MysqliObject::of(value).map(|it| Handle { address: it.connection().map(Mysql::address), is_root: it.is_link() })
    }

    fn features(&self) -> Features {
        Features { has_own_socket: true, has_status: true, ..Features::default() }
    }

    fn sql(&self) -> Option<&dyn Sql> {
        Some(self)
    }

    fn state(&self, object: &Value) -> State {
        mysql(object).map_or(State::IDLE, Mysql::state)
    }

    /// Connecting a link again swaps its connection, and its properties take no lock.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        let is_used = || SPEC.driver.objects(args).filter_map(MysqliObject::of).any(MysqliObject::is_used_link);
        may_name_persistent_host(args).then(pooled_addresses).or_else(|| is_used().then(Vec::new))
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("rollback", &[])
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(Rc::new(mysql(object)?.status()))
    }
}

impl Sql for Mysqli {
    fn dialect(&self, object: &Value) -> Dialect {
        Dialect::Mysql { backslashes: mysql(object).is_none_or(Mysql::has_backslash_escapes) }
    }

    fn mark_dead(&self, object: &Value) {
        if let Some(mysql) = mysql(object) {
            mysql.mark_dead();
        }
    }
}
