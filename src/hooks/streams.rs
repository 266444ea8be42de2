//! What a call holds of the streams among its arguments.

use super::Caller;
use super::call::Call;
use super::catalog::{Access, Kind};
use super::gate::may_park;
use super::stream_lock::{self, Need, Occupancy, StreamGuard};
use crate::core::{self, Current};
use crate::engine::file_object::FileObject;
use crate::engine::stream::{Socket, StreamResource};
use crate::engine::{Args, Array, PhpResult, Value};
use crate::request_local;
use crate::sys::descriptor;
use crate::sys::prefetch::WorkingSet;
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::os::fd::RawFd;

const STREAM_CLIENT_PERSISTENT: i64 = 1;

request_local! {
    /// Sockets that were peeked into under a reader, each with the key of its lock.
    static PEEKED: RefCell<Vec<(RawFd, usize)>> = Vec::new();
}

/// A stream that a call is inside. It is pinned if the call may park there.
pub struct Held {
    guard: StreamGuard,
    resource: StreamResource,
    /// If it is a pinned socket: its descriptor, and whether it was in blocking mode when the call began.
    socket: Option<(RawFd, bool)>,
}

impl Held {
    #[inline]
    pub fn is_closing(&self) -> bool {
        (!self.resource.is_open() || self.guard.is_closing()) && self.guard.with_pin(|_| ()).is_some()
    }

    #[inline]
    pub fn is_socket(&self, fd: RawFd) -> bool {
        self.socket.is_some_and(|(own, _)| own == fd)
    }

    #[inline(always)]
    fn with_socket<T>(&self, act: impl FnOnce(Socket) -> T) -> Option<T> {
        self.guard.with_pin(|pin| pin.socket().map(act))?
    }

    #[inline]
    pub fn describe(&self, working_set: &mut WorkingSet) {
        self.guard
            .with_pin(|pin| (working_set.lock, working_set.stream) = (self.guard.address(), pin.stream().addresses()));
    }

    pub fn try_hold_whole(&self) -> bool {
        self.guard.try_hold_both()
    }

    pub fn put_back(&self, input: &[u8]) {
        self.guard.with_pin(|pin| (!input.is_empty()).then(|| pin.stream().unread(input)));
    }
}

/// Takes the locks that a call needs. Returns false if that has done the call's work. **Suspends.**
#[inline]
pub fn take_locks(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    match caller.row.access {
        Access::None | Access::Peek => Ok(true),
        Access::Read => take_direction::<false>(caller, args, &mut held[0]).map(|()| true),
        Access::Write => take_direction::<true>(caller, args, &mut held[0]).map(|()| true),
        _ => take_each_lock(caller, args, held),
    }
}

/// For a call that reads or writes one stream. Nearly all do, so each direction gets code of its own.
#[inline(never)] // Its locals would stay on the stack of a parked task.
fn take_direction<const WRITES: bool>(caller: &Caller, args: &Args, slot: &mut Option<Held>) -> PhpResult {
    let need = if WRITES { Need::Write } else { Need::Read };
    args.all()
        .find_map(StreamResource::of)
        .or_else(|| stream_of_this(args))
        .map_or(Ok(()), |resource| hold(caller, resource, need, slot))
}

#[cold]
fn stream_of_this(args: &Args) -> Option<StreamResource> {
    FileObject::of(args.this()?)?.stream()
}

#[inline(never)]
fn take_each_lock(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    let (current, row) = (&caller.current, caller.row);
    if let Some(resource) = args.this().and_then(|_| stream_of_this(args)) {
        let need = if row.access == Access::Shared { Need::Shared } else { Need::Both };
        return hold(caller, resource, need, &mut held[0]).map(|()| true);
    }
    let (mut index, mut slots) = (0, held.iter_mut());
    while let Some(argument) = args.get(index) {
        index += 1;
        let Some(resource) = StreamResource::of(argument) else { continue };
        let need = match row.access {
            Access::Copy if index > 1 => Need::Write,
            Access::Copy => Need::Read,
            Access::Shared => Need::Shared,
            Access::Close if close_under_others(current, &resource) => return report_closed(caller, args),
            Access::Close => Need::Close,
            _ => Need::Both,
        };
        let Some(slot) = slots.next() else { break };
        hold(caller, resource, need, slot)?;
        // It was open when this call began, as its caller may have checked.
        if need == Need::Close && slot.as_ref().is_some_and(|held| !held.resource.is_open()) {
            return report_closed(caller, args);
        }
    }
    Ok(true)
}

#[cold]
fn report_closed(caller: &Caller, args: &mut Args) -> PhpResult<bool> {
    args.set_result(if caller.row.name == "pclose" { (-1i64).into() } else { true.into() });
    Ok(false)
}

#[inline(always)]
fn hold(caller: &Caller, resource: StreamResource, need: Need, slot: &mut Option<Held>) -> PhpResult {
    let (current, key) = (&caller.current, resource.identity());
    // Only calls that might have waited give way, so code that works on files never does.
    if caller.row.waits && need != Need::Close && resource.may_block() {
        caller.give_way()?;
    }
    // A filter or wrapper that uses its own stream is inside already. A signal handler is not.
    if is_held_further_out(key) && (need == Need::Close || !current.task.is_waiting()) {
        return Ok(());
    }
    let mut guard = stream_lock::take(caller, key, need)?;
    (caller.row.waits && need != Need::Close).then(|| guard.pin(&resource));
    let socket =
        guard.with_pin(|pin| pin.socket().map(|socket| (socket.descriptor(), socket.flags().blocking))).flatten();
    *slot = Some(Held { guard, resource, socket });
    Ok(())
}

/// PHP lists a persistent socket before it has connected, and a second call for the same address
/// would free it as dead. **Suspends.**
#[cold]
pub fn lock_to_connect(caller: &Caller, args: &Args) -> PhpResult<Option<StreamGuard>> {
    let is_asked = |flags: &Value| flags.as_int().is_none_or(|flags| flags & STREAM_CLIENT_PERSISTENT != 0);
    if caller.row.kind == Kind::MayPersist && !args.get(4).is_some_and(is_asked) {
        return Ok(None);
    }
    // No object is at an odd address.
    let key = rustc_hash::FxBuildHasher.hash_one(args.get(0).and_then(Value::as_bytes)) as usize | 1;
    stream_lock::take(caller, key, Need::Both).map(Some)
}

#[inline]
fn is_held_further_out(key: usize) -> bool {
    Call::with_innermost(|call| {
        call.is_some_and(|call| {
            call.and_outer_calls().any(|call| call.held.iter().flatten().any(|held| held.resource.identity() == key))
        })
    })
}

/// Wakes the tasks parked in a stream that is about to be closed. If the closer cannot wait for
/// them to leave, the stream is closed in name now, and in fact by the last to leave; or it is left
/// to the closer that is waiting already.
fn close_under_others(current: &Current, resource: &StreamResource) -> bool {
    let key = resource.identity();
    let Occupancy { has_others, is_pinned, has_earlier_closer } = stream_lock::announce_close(&current.task, key);
    if has_others && has_earlier_closer && !is_pinned && !may_park(current) {
        return true;
    }
    let is_deferred = is_pinned
        && if has_others && !is_held_further_out(key) { !may_park(current) } else { !resource.refuses_close() };
    if is_deferred {
        resource.close();
    }
    is_deferred
}

/// Takes out of a list of resources the streams that only C code knows, if a call is parked that may
/// be using one. Closing it would free it under that call.
pub fn hide_private_streams(args: &mut Args) {
    if args.result().is_array() && core::get().has_parked_calls() {
        let is_private = |value: &Value| StreamResource::of(value).is_some_and(|it| it.is_private());
        let mut listed = Array::new();
        args.result().entries().filter(|(_, value)| !is_private(value)).for_each(|(id, value)| listed.set(&id, &value));
        args.set_result(listed.into());
    }
}

/// Wakes the reader of a stream whose next TLS record a call may have taken off the socket.
pub fn nudge_reader(args: &Args) {
    let Some(resource) = args.get(0).and_then(StreamResource::of) else { return };
    let key = resource.identity();
    if let Some((reader, socket)) = stream_lock::reader(key).zip(resource.socket_descriptor()) {
        core::get().notify(&reader);
        PEEKED.with_borrow_mut(|peeked| {
            peeked.retain(|&(_, other)| other != key && stream_lock::reader(other).is_some());
            peeked.push((socket, key));
        });
    }
}

/// Whether the record that OpenSSL holds for this socket is due to a task that is waiting.
pub fn is_peeked_for_reader(socket: impl Fn() -> RawFd) -> bool {
    let is_waiting = |key| stream_lock::reader(key).is_some_and(|reader| reader.is_waiting());
    core::existing().is_some()
        && PEEKED.with_borrow(|peeked| peeked.iter().any(|&(fd, key)| fd == socket() && is_waiting(key)))
}

/// Runs `park` with each held socket looking as it does between calls, so that a reader and a
/// writer can share it. A TLS call turns blocking mode off while it lasts, and either kind of call
/// takes the timeout flag for its own.
#[inline(always)]
pub fn lending<T>(held: &[Option<Held>; 2], park: impl FnOnce() -> T) -> T {
    let lend = |held: &Held| {
        let (_, was_blocking) = held.socket?;
        held.with_socket(|socket| (socket.flags(), socket.set_blocking_flag(was_blocking)).0)
    };
    let during = held.each_ref().map(|held| held.as_ref().and_then(lend));
    let result = park();
    for (held, during) in held.iter().zip(during) {
        let Some((held @ &Held { socket: Some((fd, was_blocking)), .. }, during)) = held.as_ref().zip(during) else {
            continue;
        };
        held.with_socket(|socket| {
            socket.set_timed_out(during.timed_out);
            if was_blocking && !during.blocking {
                socket.set_blocking_flag(false);
                descriptor::set_nonblocking(fd, true);
            }
        });
    }
    result
}
