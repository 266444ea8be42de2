//! Taking the locks of the streams among a call's arguments.

use super::held::Held;
use super::stream_lock::{self, Key, Need, Occupancy, StreamGuard};
use super::wrapped::Call;
use crate::atomic::may_park;
use crate::core::{self, Current};
use crate::engine::file_object::FileObject;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Array, PhpResult, Value};
use crate::request_local;
use crate::spec::{Access, Caller, Kind};
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::os::fd::RawFd;

const STREAM_CLIENT_PERSISTENT: i64 = 1;

request_local! {
    /// Sockets that were peeked into under a reader, each with the key of its lock.
    static PEEKED: RefCell<Vec<(RawFd, usize)>> = Vec::new();
}

/// Takes the locks that a call needs. Returns false if that has done the call's work. **Suspends.**
#[inline(never)]
pub fn take_locks(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    match caller.spec.access {
        Access::None | Access::Peek => Ok(true),
        Access::Read => take_direction(caller, args, Need::Read, &mut held[0]).map(|()| true),
        Access::Write => take_direction(caller, args, Need::Write, &mut held[0]).map(|()| true),
        _ => take_each_lock(caller, args, held),
    }
}

/// For a call that reads or writes one stream.
#[inline(never)] // Its locals would stay on the stack of a parked task.
fn take_direction(caller: &Caller, args: &Args, need: Need, slot: &mut Option<Held>) -> PhpResult {
    args.all()
        .find_map(StreamResource::of)
        .or_else(|| stream_of_this(args))
        .map_or(Ok(()), |resource| hold(caller, resource, need, slot))
}

fn stream_of_this(args: &Args) -> Option<StreamResource> {
    FileObject::of(args.this()?)?.stream()
}

fn take_each_lock(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    let (current, spec) = (&caller.current, caller.spec);
    if let Some(resource) = args.this().and_then(|_| stream_of_this(args)) {
        let need = if spec.access == Access::Shared { Need::Shared } else { Need::Both };
        return hold(caller, resource, need, &mut held[0]).map(|()| true);
    }
    let (mut index, mut slots) = (0, held.iter_mut());
    while let Some(argument) = args.get(index) {
        index += 1;
        let Some(resource) = StreamResource::of(argument) else { continue };
        let need = match spec.access {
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

fn report_closed(caller: &Caller, args: &mut Args) -> PhpResult<bool> {
    args.set_result(if caller.spec.name == "pclose" { (-1i64).into() } else { true.into() });
    Ok(false)
}

fn hold(caller: &Caller, resource: StreamResource, need: Need, slot: &mut Option<Held>) -> PhpResult {
    let (current, key) = (&caller.current, resource.identity());
    // Only calls that might have waited give way, so code that works on files never does.
    if caller.spec.waits && need != Need::Close && resource.may_block() {
        caller.give_way()?;
    }
    // A filter or wrapper that uses its own stream is inside already. A signal handler is not.
    if is_held_further_out(key) && (need == Need::Close || !current.task.is_waiting()) {
        return Ok(());
    }
    let mut guard = stream_lock::take(caller, Key::Object(key), need)?;
    if caller.spec.waits && need != Need::Close {
        guard.pin(&resource);
    }
    let socket =
        guard.with_pin(|pin| pin.socket().map(|socket| (socket.descriptor(), socket.flags().blocking))).flatten();
    *slot = Some(Held { guard, resource, socket });
    Ok(())
}

/// PHP lists a persistent socket before it has connected, and a second call for the same address
/// would free it as dead. **Suspends.**
#[inline(never)]
pub fn lock_to_connect(caller: &Caller, args: &Args) -> PhpResult<Option<StreamGuard>> {
    let is_asked = |flags: &Value| flags.as_int().is_none_or(|flags| flags & STREAM_CLIENT_PERSISTENT != 0);
    let kind = caller.spec.kind;
    if !(kind == Kind::Persists || kind == Kind::MayPersist && args.get(4).is_some_and(is_asked)) {
        return Ok(None);
    }
    let key = Key::Persistent(rustc_hash::FxBuildHasher.hash_one(args.get(0).and_then(Value::as_bytes)));
    stream_lock::take(caller, key, Need::Both).map(Some)
}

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
#[inline(never)]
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

/// Enters a stream that native code holds by other means than an argument, and keeps it from being freed. **Suspends.**
pub fn pin(caller: &Caller, resource: &StreamResource, need: Need) -> PhpResult<StreamGuard> {
    let mut guard = stream_lock::take(caller, Key::Object(resource.identity()), need)?;
    guard.pin(resource);
    Ok(guard)
}
