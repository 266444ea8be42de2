//! phpredis's objects.

use super::{container, first_field, index_among};
use crate::engine::{Value, symbol};
use std::ffi::c_int;

pub fn is_client(object: &Value) -> bool {
    index_among(object, &["Redis", "RedisArray", "RedisCluster", "RedisSentinel"]).is_some()
}

/// Whether this is a `Redis`, which has one socket, and no array, cluster or sentinel.
pub fn is_single(object: &Value) -> bool {
    index_among(object, &["Redis"]).is_some()
}

/// The address of the stream of a `Redis` that is connected.
pub fn stream_address(object: &Value) -> Option<usize> {
    // SAFETY: the struct starts with phpredis's connection, and that with its stream, which is not read.
    let stream =
        is_single(object).then(|| unsafe { first_field::<(), ()>(first_field::<(), _>(container(object))) })?;
    (!stream.is_null()).then_some(stream.addr())
}

pub fn is_cluster(object: &Value) -> bool {
    index_among(object, &["RedisCluster"]).is_some()
}

/// Closes the socket of a `Redis` or a `RedisSentinel`, so that its next command connects again. phpredis
/// gives a connection up for good that it loses in mid-reply, and then refuses `close()` too.
pub fn disconnect(object: &Value) {
    // SAFETY: both structs start with phpredis's connection, which may be null. That is the function's
    // type; before version 6 it has no third parameter, and ignores the argument.
    unsafe {
        let disconnect = symbol::<unsafe extern "C" fn(*mut (), c_int, c_int) -> c_int>(c"redis_sock_disconnect");
        if let Some((disconnect, _)) = disconnect.zip(index_among(object, &["Redis", "RedisSentinel"])) {
            disconnect(first_field::<(), ()>(container(object)), 1, 1);
        }
    }
}
