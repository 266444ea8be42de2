//! The drivers' functions, and what each does with its connection.

use crate::engine::drivers::{KNOWS_MYSQLI, KNOWS_PDO, objects};
use crate::engine::function::Function;
use crate::hooks::catalog::{Access, Row, Trait, plain};
use crate::scheduler::Signals;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Needs the connection to itself, and may talk to the server.
    Uses,
    Connects,
    /// Connects, and makes the connection the one that `pg_*` functions use when given none.
    ConnectsDefault,
    ConnectsMysqli,
    /// Is sure to talk to the server.
    Asks,
    /// Asks, and replaces the rows of a prepared statement.
    Executes,
    Fetches,
    RollsBack,
    /// Waits for the server without having asked, so an interruption leaves the two in step.
    Listens,
    /// Asks, and runs a callback for each message.
    Subscribes,
    /// Waits on several connections.
    Polls,
    /// Reports on the last statement.
    Reports(Report),
    /// `curl_exec`
    Transfers,
    /// `curl_multi_select`
    Selects,
    /// Moves a curl multi handle's transfers on, without waiting.
    Drives,
    Socket(Access),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    InsertId,
    ErrorCode,
    ErrorInfo,
    Mysql,
}

impl Role {
    pub fn is_sure_to_ask(self) -> bool {
        matches!(self, Self::Asks | Self::Executes | Self::Subscribes)
    }

    /// Whether the native code can bear other tasks running from inside its callbacks.
    pub fn bears_callbacks(self) -> bool {
        matches!(self, Self::Transfers | Self::Subscribes)
    }
}

pub const fn row(role: Role) -> Row {
    let signals = match role {
        Role::Polls | Role::Socket(Access::None) => Signals::Interrupt,
        Role::Socket(_) => Signals::InterruptUnlessRestarting,
        _ => Signals::Ignored,
    };
    Row {
        waits: !matches!(role, Role::Drives),
        special: Trait::Driver(role),
        ..plain("", Access::None).on_signal(signals)
    }
}

fn pdo(name: &str) -> Option<Role> {
    Some(match name {
        "getavailabledrivers" => return None,
        "__construct" | "connect" => Role::Connects,
        "begintransaction" | "commit" | "exec" | "prepare" | "query" => Role::Asks,
        "rollback" => Role::RollsBack,
        "getnotify" | "pgsqlgetnotify" => Role::Listens,
        "lastinsertid" => Role::Reports(Report::InsertId),
        "errorcode" => Role::Reports(Report::ErrorCode),
        "errorinfo" => Role::Reports(Report::ErrorInfo),
        _ => Role::Uses,
    })
}

/// For a method that a PDO driver adds to its connection.
pub fn role_of_pdo_method(method: Function) -> Role {
    pdo(&lower_case_name(method)).unwrap_or(Role::Uses)
}

fn statement(name: &str) -> Option<Role> {
    Some(match name {
        "execute" => Role::Executes,
        "get_result" | "getiterator" | "nextrowset" | "rowcount" | "store_result" => Role::Fetches,
        _ if name.starts_with("fetch") => Role::Fetches,
        _ => Role::Uses,
    })
}

fn mysqli(name: &str) -> Option<Role> {
    Some(match name {
        "begin_transaction" | "commit" | "execute_query" | "multi_query" | "prepare" | "query" | "real_query" => {
            Role::Asks
        }
        "__construct" | "connect" | "real_connect" => Role::ConnectsMysqli,
        "execute" => Role::Executes,
        "rollback" => Role::RollsBack,
        "poll" => Role::Polls,
        "affected_rows" | "errno" | "error" | "insert_id" | "sqlstate" | "warning_count" => {
            Role::Reports(Report::Mysql)
        }
        _ => return name.strip_prefix("stmt_").map_or(Some(Role::Uses), statement),
    })
}

fn pgsql(name: &str) -> Option<Role> {
    // What only reads a result needs no turn.
    const LOCAL: [&str; 7] = ["affected_rows", "fetch_", "field", "free", "last_oid", "num", "result"];
    Some(match name {
        "connect" | "pconnect" => Role::ConnectsDefault,
        "exec" | "execute" | "prepare" | "query" | "query_params" => Role::Asks,
        "socket_poll" => return None,
        "field_table" | "field_type" | "fieldtype" => Role::Uses,
        _ if LOCAL.iter().any(|start| name.starts_with(start)) => return None,
        _ => Role::Uses,
    })
}

fn redis(name: &str) -> Option<Role> {
    Some(match name {
        "__destruct" => return None,
        "__construct" | "connect" | "open" | "pconnect" | "popen" => Role::Connects,
        "psubscribe" | "ssubscribe" | "subscribe" => Role::Subscribes,
        "discard" => Role::RollsBack,
        "clearlasterror" | "close" | "getlasterror" | "getmode" | "getoption" | "isconnected" | "setoption" => {
            Role::Uses
        }
        _ if name.starts_with('_') && name != "__call" => Role::Uses,
        _ => Role::Asks,
    })
}

fn curl(name: &str) -> Option<Role> {
    Some(match name {
        "exec" => Role::Transfers,
        "multi_select" => Role::Selects,
        "multi_exec" | "multi_remove_handle" => Role::Drives,
        "close" | "copy_handle" | "errno" | "error" | "getinfo" | "multi_add_handle" | "reset" | "setopt"
        | "setopt_array" | "upkeep" => Role::Uses,
        _ => return None,
    })
}

fn sockets(name: &str) -> Option<Role> {
    Some(Role::Socket(match name {
        "read" | "recv" | "recvfrom" | "recvmsg" => Access::Read,
        "send" | "sendmsg" | "sendto" | "write" => Access::Write,
        "accept" | "addrinfo_connect" | "addrinfo_lookup" | "connect" => Access::Shared,
        "select" => Access::None,
        _ => return None,
    }))
}

type Classify = fn(&str) -> Option<Role>;

/// Functions, by the start of their names.
const FUNCTIONS: &[(&str, Classify, bool)] =
    &[("mysqli_", mysqli, KNOWS_MYSQLI), ("pg_", pgsql, true), ("curl_", curl, true), ("socket_", sockets, true)];

/// A native class has its own copy of each method that it inherits.
#[rustfmt::skip]
const CLASSES: &[(&[&str], Classify, bool)] = &[
    (&["pdo", "pdo\\dblib", "pdo\\firebird", "pdo\\mysql", "pdo\\odbc", "pdo\\pgsql", "pdo\\sqlite"], pdo, KNOWS_PDO),
    (&["pdostatement"], statement, KNOWS_PDO),
    (&["mysqli"], mysqli, KNOWS_MYSQLI),
    (&["mysqli_result", "mysqli_stmt"], statement, KNOWS_MYSQLI),
    (&["redis", "redisarray", "rediscluster", "redissentinel"], redis, true),
];

fn lower_case_name(function: Function) -> String {
    String::from_utf8_lossy(function.name()).to_ascii_lowercase()
}

/// Hands each function of the drivers that are loaded to `wrap`. For start-up only.
pub fn install(functions: &[Function], wrap: impl Fn(Function, Row)) {
    for &function in functions {
        for (start, classify, _) in FUNCTIONS.iter().filter(|(.., is_known)| *is_known) {
            let name = function.name().strip_prefix(start.as_bytes()).and_then(|name| str::from_utf8(name).ok());
            name.and_then(classify).inspect(|&role| wrap(function, row(role)));
        }
    }
    for (classes, classify, _) in CLASSES.iter().filter(|(.., is_known)| *is_known) {
        for method in classes.iter().flat_map(|class| Function::methods_of(class)) {
            classify(&lower_case_name(method)).inspect(|&role| wrap(method, row(role)));
        }
    }
    objects::guard_iterators::<super::objects::Objects>();
}
