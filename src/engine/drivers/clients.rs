//! Finding the connection behind the objects of memcached, MongoDB and FTP.

use super::{container, first_field, index_among};
use crate::engine::{Value, ffi};
use std::os::fd::RawFd;

fn address(pointer: *mut ()) -> Option<usize> {
    (!pointer.is_null()).then_some(pointer.addr())
}

/// The client of a `Memcached`. Objects with one persistent id have the same.
pub fn memcached(object: &Value) -> Option<usize> {
    index_among(object, &["Memcached"])?;
    // SAFETY: the struct starts with the client, which is not read.
    address(unsafe { first_field::<(), ()>(container(object)) })
}

/// The client under a manager, or under a server, cursor or session of one. Equal managers have the same.
pub fn mongodb(object: &Value) -> Option<usize> {
    const CLASSES: [&str; 4] =
        ["MongoDB\\Driver\\Manager", "MongoDB\\Driver\\Server", "MongoDB\\Driver\\Cursor", "MongoDB\\Driver\\Session"];
    // SAFETY: a manager starts with its client, and a server with its manager, which may be undefined. The
    // other two have one pointer before that.
    unsafe {
        match index_among(object, &CLASSES)? {
            0 => address(first_field::<(), ()>(container(object))),
            1 => mongodb(Value::view(container::<ffi::zval>(object))),
            _ => mongodb(Value::view(container::<usize>(object).add(1).cast())),
        }
    }
}

/// The socket on which an open `FTP\Connection` sends its commands.
pub fn ftp_control(object: &Value) -> Option<RawFd> {
    index_among(object, &["FTP\\Connection"])?;
    // SAFETY: the struct starts with the connection, which is null or starts with the socket.
    unsafe { first_field::<(), RawFd>(container(object)).as_ref().copied() }
}
