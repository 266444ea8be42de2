//! phpredis.

use super::call::DriverCall;
use super::declared::Declared;
use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use super::objects::Objects;
use crate::engine::drivers::objects::intercept_free;
use crate::engine::drivers::redis::{disconnect, is_client, is_cluster, is_single, stream_address};
use crate::engine::drivers::{State, persistent_addresses};
use crate::engine::key::Key;
use crate::engine::{Args, PhpResult, Thrown, Value, settings};
use crate::hooks::catalog::Kind;

/// Stands for all the sockets that several objects share: which one a call will get is not known.
const SHARED_SOCKETS: usize = usize::MAX;

pub struct Redis;

/// Without its pool, phpredis gives one persistent socket to many objects.
fn is_unpooled() -> bool {
    !settings::flag(const { Key::new("redis.pconnect.pooling_enabled") })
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
fn revive(&DriverCall { role, object, guard, .. }: &DriverCall) -> PhpResult {
    let connection = &guard.connection;
    if role == Role::Connects {
        connection.declared.take();
        connection.channels.forget();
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
        selected.and_then(|_| connection.channels.leave(object)).inspect_err(|_| _ = connection.sever())?;
    }
    Ok(())
}

impl Driver for Redis {
    fn names(&self) -> Names {
        Names { classes: &["redis", "redisarray", "rediscluster", "redissentinel"], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["redis"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            "__destruct" => return None,
            "__construct" | "connect" | "open" | "pconnect" | "popen" => Role::Connects,
            "psubscribe" | "ssubscribe" | "subscribe" => {
                return Some((Handling::As(Role::Subscribes), USUAL.with(Kind::BearsCallbacks)));
            }
            "discard" => Role::RollsBack,
            "close" => Role::Closes,
            "clearlasterror" | "getlasterror" | "getmode" | "getoption" | "isconnected" | "setoption" => Role::Uses,
            _ if name.starts_with('_') && name != "__call" => Role::Uses,
            _ => Role::Asks,
        }))
    }

    fn has_own_socket(&self) -> bool {
        true
    }

    fn owns(&self, object: &Value) -> bool {
        is_client(object)
    }

    fn is_root(&self, _: &Value) -> bool {
        true
    }

    fn roll_back(&self, root: &Value) -> PhpResult<Value> {
        root.call_method("discard", &[]).and_then(|_| root.call_method("unwatch", &[]))
    }

    fn second_lock(&self, object: &Value, args: &Args) -> Option<usize> {
        let may_share = is_unpooled()
            && match args.function_name() {
                b"pconnect" | b"popen" => true,
                b"connect" | b"open" => shares_socket(object) == Some(true),
                b"__construct" => !is_single(object),
                _ => shares_socket(object) != Some(false),
            };
        may_share.then_some(SHARED_SOCKETS)
    }

    fn result_of_rollback(&self, call: &DriverCall, _: &Args) -> Option<Value> {
        (call.role == Role::RollsBack).then(|| true.into())
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        static OBJECTS: Objects<Redis> = Objects(&Redis);
        intercept_free(call.object, &OBJECTS);
        revive(call)?;
        let own = &call.guard.connection;
        (call.role == Role::Subscribes).then(|| own.channels.note_start(args));
        let outcome = native(args);
        (outcome.is_err() && own.is_severed.get()).then(|| disconnect(call.object));
        let has_thrown = Thrown::is_pending();
        (outcome.is_ok() && !has_thrown).then(|| own.channels.note_end(args));
        (call.role == Role::Subscribes && has_thrown && own.closers.get() > 0).then(|| own.sever());
        let is_lost = has_thrown && is_single(call.object) && stream_address(call.object).is_none();
        // No reply tells of a transaction, so this follows the commands that go past.
        for guard in call.second.into_iter().chain([call.guard]) {
            let (connection, is_queued) = (&guard.connection, args.result().class().is_some());
            connection.declared.update(|before| match before.after_redis(args.function_name(), is_queued) {
                _ if is_lost || connection.is_severed.get() => Declared::Nothing,
                // It was cancelled before it had asked, or has failed to begin anything.
                after if outcome.is_err() || has_thrown && after != Declared::Nothing => before,
                after => after,
            });
            connection.observe(State::IDLE, Some((call.caller, &guard.usage)));
        }
        outcome
    }

    /// phpredis frees a socket that has failed, even under the other objects that share it.
    fn can_interrupt(&self, object: &Value) -> bool {
        shares_socket(object) != Some(true)
    }
}
