//! phpredis.

mod subscriptions;

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::connection::{BeforeWait, Declared, Driver, DriverCall, Features, Handle, Key, Objects, Role};
use crate::engine::drivers::objects::intercept_free;
use crate::engine::drivers::persistent_addresses;
use crate::engine::drivers::redis::{disconnect, is_client, is_cluster, is_single, stream_address};
use crate::engine::{Args, Native, PhpResult, Thrown, Value, settings};
use crate::spec::{DRIVER_CALL, Kind};
use subscriptions::Subscriptions;

pub static SPEC: DriverSpec = DriverSpec {
    classes: &["redis", "redisarray", "rediscluster", "redissentinel"],
    extensions: &["redis"],
    inside,
    ..DriverSpec::of(&Redis, entry)
};

struct Redis;

/// Without its pool, phpredis gives one persistent socket to many objects.
fn is_unpooled() -> bool {
    !settings::flag(c"redis.pconnect.pooling_enabled")
}

/// Whether other objects may have its socket too. `None` if it has none now, or several.
fn shares_socket(object: &Value) -> Option<bool> {
    if is_unpooled() {
        stream_address(object).map(|stream| persistent_addresses().contains(&stream))
    } else {
        Some(false)
    }
}

/// phpredis connects again by itself, but some versions then forget which database was selected,
/// and others remember subscriptions that have ended.
fn revive(&DriverCall { role, object, connection, caller, .. }: &DriverCall) -> PhpResult {
    if role == Role::Connects {
        connection.declare(Declared::Nothing, caller);
        Subscriptions::of(connection).forget();
    }
    if !(role == Role::Connects || role.is_sure_to_ask()) || !connection.take_severed() {
        return Ok(());
    }
    if role != Role::Connects && is_cluster(object) {
        // That makes it try again the nodes that it has given up.
        object.call_method("close", &[])?;
    }
    if role != Role::Connects && is_single(object) {
        let selected = object.call_method("getdbnum", &[]).and_then(|database| match database.as_int() {
            Some(1..) => object.call_method("select", &[database]),
            _ => Ok(database),
        });
        selected.and_then(|_| Subscriptions::of(connection).leave(object)).inspect_err(|_| _ = connection.sever())?;
    }
    Ok(())
}

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        "__destruct" => return None,
        "__construct" | "connect" | "open" | "pconnect" | "popen" => Role::Connects,
        "psubscribe" | "ssubscribe" | "subscribe" => {
            return Some((Handling::As(Role::Subscribes), DRIVER_CALL.with(Kind::BearsCallbacks)));
        }
        "discard" => Role::RollsBack,
        "close" => Role::Closes,
        "clearlasterror" | "getlasterror" | "getmode" | "getoption" | "isconnected" | "setoption" => Role::Uses,
        _ if name.starts_with('_') && name != "__call" => Role::Uses,
        _ => Role::Asks,
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    static OBJECTS: Objects = Objects { driver: &Redis, wrap_method: &|_| {} };
    intercept_free(call.object, &OBJECTS);
    revive(call)?;
    let own = call.connection;
    if call.role == Role::Subscribes {
        Subscriptions::of(own).note_start(args);
    }
    let outcome = call.run(args, native);
    if outcome.is_err() && own.is_severed.get() {
        disconnect(call.object);
    }
    let has_thrown = Thrown::is_pending();
    if outcome.is_ok() && !has_thrown {
        Subscriptions::of(own).note_end(args);
    }
    if call.role == Role::Subscribes && has_thrown && own.closers.get() > 0 {
        own.sever();
    }
    let is_lost = has_thrown && is_single(call.object) && stream_address(call.object).is_none();
    // No reply tells of a transaction, so this follows the commands that go past.
    let is_queued = args.result().class().is_some();
    for connection in call.second.into_iter().chain([own]) {
        let before = connection.declared();
        let after = match before.after_redis(args.function_name(), is_queued) {
            _ if is_lost || connection.is_severed.get() => Declared::Nothing,
            // It was cancelled before it had asked, or has failed to begin anything.
            after if outcome.is_err() || has_thrown && after != Declared::Nothing => before,
            after => after,
        };
        connection.declare(after, call.caller);
    }
    outcome
}

impl Driver for Redis {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_client(value).then(|| Handle::alone(value, true))
    }

    fn features(&self) -> Features {
        Features { has_own_socket: true, ..Features::default() }
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("discard", &[]).and_then(|_| root.call_method("unwatch", &[]))
    }

    fn second_lock(&self, object: &Value, args: &Args) -> Option<Key> {
        let may_share = is_unpooled()
            && match args.function_name() {
                b"pconnect" | b"popen" => true,
                b"connect" | b"open" => shares_socket(object) == Some(true),
                b"__construct" => !is_single(object),
                _ => shares_socket(object) != Some(false),
            };
        may_share.then_some(Key::SharedSockets)
    }

    fn result_of_rollback(&self, _: &Value, role: Role, _: &Args) -> Option<Value> {
        (role == Role::RollsBack).then(|| true.into())
    }

    /// phpredis frees a socket that has failed, even under the other objects that share it.
    fn before_wait(&self, object: &Value, _: &dyn Fn() -> Value) -> BeforeWait {
        BeforeWait { is_uninterruptible: shares_socket(object) == Some(true), ..BeforeWait::default() }
    }
}
