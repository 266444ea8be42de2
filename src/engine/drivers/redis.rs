//! phpredis's objects.

use super::{container, first_field, index_among};
use crate::engine::Value;

#[inline]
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
