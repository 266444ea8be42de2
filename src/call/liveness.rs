//! Telling whether a pooled object's server has hung up, by the sockets that the object has used.

use crate::core::{Current, TaskState};
use crate::engine::{Array, Value};
use crate::request_local;
use crate::sys::descriptor::{file_id, has_hung_up};
use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;

/// A borrower may make any number of other connections.
const MOST_SOCKETS: usize = 16;

/// A descriptor, and the inode that tells whether it is still the same socket.
type Socket = (RawFd, u64);

/// Those of the innermost object that the task is using.
#[derive(Default)]
struct Watched(RefCell<Option<Vec<Socket>>>);

impl TaskState for Watched {}

request_local! {
    static WATCHERS: Cell<usize> = 0;
}

fn is_open(&(fd, inode): &Socket) -> bool {
    file_id(fd).is_some_and(|(_, found)| found == inode)
}

fn from_array(sockets: &Value) -> Vec<Socket> {
    sockets.entries().filter_map(|(fd, inode)| Some((fd.as_int()? as RawFd, inode.as_int()? as u64))).collect()
}

/// The running code is connecting `fd`, or waiting for an answer on it.
pub fn note(fd: RawFd, is_new: bool) {
    if WATCHERS.get() > 0 {
        add(fd, is_new);
    }
}

fn add(fd: RawFd, is_new: bool) {
    let Some(watched) = Current::anywhere().locals().get::<Watched>() else { return };
    let Some(sockets) = &mut *watched.0.borrow_mut() else { return };
    if is_new {
        sockets.retain(is_open);
    }
    if sockets.len() < MOST_SOCKETS && sockets.iter().all(|&(known, _)| known != fd) {
        sockets.extend(file_id(fd).map(|(_, inode)| (fd, inode)));
    }
}

/// Runs `body`, and adds the sockets that it uses to the property `$sockets` of `holder`. **Suspends.**
pub fn watching<T>(current: &Current, holder: &Value, body: impl FnOnce() -> T) -> T {
    let watched = current.locals().get_or_insert(Watched::default);
    let outer = watched.0.replace(Some(from_array(&holder.property("sockets"))));
    WATCHERS.set(WATCHERS.get() + 1);
    let result = body();
    WATCHERS.set(WATCHERS.get() - 1);
    let mut sockets = Array::new();
    for (fd, inode) in watched.0.replace(outer).into_iter().flatten() {
        sockets.set(&i64::from(fd).into(), &(inode as i64).into());
    }
    holder.set_property("sockets", sockets.into());
    result
}

pub fn has_lost_one(sockets: &Value) -> bool {
    from_array(sockets).iter().any(|socket| has_hung_up(socket.0) && is_open(socket))
}
