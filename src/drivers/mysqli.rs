//! mysqli, on mysqlnd.

use super::asking::Listening;
use super::driver::{Driver, Entry, Handling, Locks, Names, Role, USUAL, statement_role, usual};
use super::{call, status};
use crate::core::Signals;
use crate::engine::drivers::State;
use crate::engine::drivers::mysql::{Mysql, MysqlStatus, MysqliObject, pooled_addresses};
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Value, settings};
use crate::hooks::Caller;
use std::any::Any;
use std::rc::Rc;

/// As properties, and as functions.
const STATUS: [&str; 6] = ["affected_rows", "errno", "error", "insert_id", "sqlstate", "warning_count"];

pub struct Mysqli;

fn connection(object: &Value) -> Option<Mysql<'_>> {
    MysqliObject::of(object)?.connection()
}

fn may_name_persistent_host(args: &Args) -> bool {
    let is_persistent = |host: &[u8]| host.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(b"p:"));
    let host = args.all().find(|value| !Mysqli.is_root(value));
    match host.and_then(Value::as_bytes) {
        Some(host @ [_, ..]) => is_persistent(host),
        // Converting an object would run its code.
        _ if host.is_some_and(|host| host.class().is_some()) => true,
        // `new mysqli()` only prepares.
        _ if args.len() == 0 && args.function_name() == b"__construct" => false,
        _ => settings::text(c"mysqli.default_host").as_bytes().is_some_and(is_persistent),
    }
}

/// Runs `read` so that it sees this task's own status, if another task has replaced that.
fn show_own_status(link: &Value, read: impl FnOnce()) -> bool {
    let status = status::noted(Mysqli.address(link), |notes, _| notes.status.clone()?.downcast::<MysqlStatus>().ok());
    connection(link)
        .filter(|_| Mysqli.is_root(link))
        .zip(status)
        .map(|(mysql, status)| mysql.showing(&status, read))
        .is_some()
}

/// `mysqli_poll` points into all the connections that it is given.
fn poll(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    args.with_private_references(None, || {
        let links: Vec<_> = args.all().take(2).flat_map(Value::entries).map(|(_, link)| link).collect();
        let guards = links.iter().filter(|link| Mysqli.owns(link)).map(|link| call::enter(&Mysqli, caller, link));
        let _inside = guards.collect::<PhpResult<Vec<_>>>()?;
        caller.gated(&Listening, || native.run(args))
    })
}

impl Driver for Mysqli {
    fn names(&self) -> Names {
        const CLASSES: &[&str] = &["mysqli", "mysqli_result", "mysqli_stmt"];
        Names { function_prefix: Some("mysqli_"), classes: CLASSES, freed: CLASSES, iterable: &["mysqli_result"] }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["mysqli"]
    }

    fn entry(&self, class: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            _ if class.is_some_and(|class| class != "mysqli") => statement_role(name),
            "begin_transaction" | "commit" | "execute_query" | "multi_query" | "prepare" | "query" | "real_query" => {
                Role::Asks
            }
            "__construct" | "connect" | "real_connect" => Role::Connects,
            "execute" => Role::Executes,
            "rollback" => Role::RollsBack,
            "poll" => return Some((Handling::By(poll), USUAL.on_signal(Signals::Interrupt))),
            _ if STATUS.contains(&name) => Role::Reports,
            _ => name.strip_prefix("stmt_").map_or(Role::Uses, statement_role),
        }))
    }

    fn has_own_socket(&self) -> bool {
        true
    }

    fn owns(&self, object: &Value) -> bool {
        MysqliObject::of(object).is_some()
    }

    fn address(&self, object: &Value) -> Option<usize> {
        connection(object).map(Mysql::address)
    }

    fn is_root(&self, object: &Value) -> bool {
        MysqliObject::of(object).is_some_and(MysqliObject::is_link)
    }

    fn state(&self, object: &Value) -> State {
        connection(object).map_or(State::IDLE, Mysql::state)
    }

    fn locks(&self, _: &Value) -> Option<Locks> {
        Some(Locks::Rows)
    }

    /// Connecting a link again swaps its connection, and its properties take no lock.
    fn connects_alone(&self, args: &Args) -> Option<Vec<usize>> {
        let is_used = || call::objects(self, args).filter_map(MysqliObject::of).any(MysqliObject::is_used_link);
        may_name_persistent_host(args).then(pooled_addresses).or_else(|| is_used().then(Vec::new))
    }

    fn after_hanging_up(&self, object: &Value) {
        connection(object).inspect(|mysql| mysql.mark_dead());
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("rollback", &[])
    }

    fn sql(&self, _: &Value, role: Role, args: &Args) -> Option<Value> {
        args.all().find(|value| role == Role::Asks && value.as_bytes().is_some()).cloned()
    }

    fn has_status(&self) -> bool {
        true
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Any>> {
        Some(Rc::new(connection(object)?.status()))
    }

    fn report(&self, link: &Value, args: &mut Args, native: Native) -> PhpResult<bool> {
        Ok(show_own_status(link, || native.run(args)))
    }

    fn read_property(&self, object: &Value, name: &[u8], read: &mut dyn FnMut()) {
        if !(STATUS.iter().any(|known| known.as_bytes() == name) && show_own_status(object, &mut *read)) {
            read();
        }
    }
}
