//! phpredis without its pool, which gives one persistent socket to many objects.

use super::{Kind, Subject, first_field, persistent_keys};
use crate::engine::ini_flag;

/// Whether this is a `Redis`, which has one socket, and no array, cluster or sentinel.
pub fn is_single(subject: Subject) -> bool {
    subject.object.class().is_some_and(|class| class.ancestor().is_named("Redis"))
}

pub fn is_unpooled(subject: Subject) -> bool {
    subject.kind == Kind::Redis && !ini_flag(c"redis.pconnect.pooling_enabled")
}

/// Whether other objects may have its socket too. `None` if it has none now, or several.
pub fn shares_socket(subject: Subject) -> Option<bool> {
    if !is_unpooled(subject) {
        return Some(false);
    }
    // SAFETY: the struct starts with phpredis's connection, and that with its stream, which is not read.
    let stream =
        is_single(subject).then(|| unsafe { first_field::<(), ()>(first_field::<(), _>(subject.container())) })?;
    (!stream.is_null()).then(|| persistent_keys().contains(&stream.addr()))
}
