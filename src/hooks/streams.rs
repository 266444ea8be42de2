//! What a call holds of the streams among its arguments.

use super::call::{Call, Caller};
use super::catalog::{Access, Trait};
use super::may_park;
use super::turns::{self, Lanes, Occupancy, Pass};
use crate::cache::Footprint;
use crate::engine::stream::{Socket, Stream, StreamResource};
use crate::engine::{Args, Array, PhpResult, Value};
use crate::scheduler::{self, Here};
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::os::fd::RawFd;

const STREAM_CLIENT_PERSISTENT: i64 = 1;

thread_local! {
    /// Sockets that were peeked into under a reader, each with the key of its turn.
    static PEEKED: RefCell<Vec<(RawFd, usize)>> = const { RefCell::new(Vec::new()) };
}

/// A turn on a stream, given back when this is dropped.
pub struct Held {
    pass: Pass,
    resource: StreamResource,
    /// Set if the call may park inside the stream, which then cannot be freed.
    pinned: Option<Stream>,
    /// If it is a socket: whether it was in blocking mode when the call began.
    socket: Option<(Socket, bool)>,
}

impl Held {
    #[inline]
    pub fn is_closing(&self) -> bool {
        self.pinned.is_some() && (self.resource.open().is_none() || self.pass.is_closing())
    }

    #[inline]
    pub fn socket(&self) -> Option<Socket> {
        self.socket.map(|(socket, _)| socket)
    }

    #[inline]
    pub fn leave_footprint(&self, footprint: &mut Footprint) {
        if let Some(stream) = self.pinned {
            (footprint.turn, footprint.stream) = (self.pass.address(), stream.addresses());
        }
    }

    pub fn put_back(&self, input: &[u8]) {
        self.pinned.filter(|_| !input.is_empty()).inspect(|stream| stream.unread(input));
    }
}

/// Takes the turns that a call needs. Returns false if that has done the call's work. **Suspends.**
#[inline]
pub fn take_turns(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    match caller.row.access {
        Access::None | Access::Peek => Ok(true),
        Access::Read => take_lane::<false>(caller, args, &mut held[0]).map(|()| true),
        Access::Write => take_lane::<true>(caller, args, &mut held[0]).map(|()| true),
        _ => take_each_turn(caller, args, held),
    }
}

/// For a call that reads or writes one stream. Nearly all do, so each lane gets code of its own.
#[inline(never)] // Its locals would stay on the stack of a parked task.
fn take_lane<const WRITES: bool>(caller: &Caller, args: &Args, place: &mut Option<Held>) -> PhpResult {
    let lanes = if WRITES { Lanes::Write } else { Lanes::Read };
    args.all().find_map(StreamResource::of).map_or(Ok(()), |resource| hold(caller, resource, lanes, place))
}

#[inline(never)]
fn take_each_turn(caller: &Caller, args: &mut Args, held: &mut [Option<Held>; 2]) -> PhpResult<bool> {
    let (here, row) = (&caller.here, caller.row);
    let (mut index, mut places) = (0, held.iter_mut());
    while let Some(argument) = args.get(index) {
        index += 1;
        let Some(resource) = StreamResource::of(argument) else { continue };
        let lanes = match row.access {
            Access::Copy if index > 1 => Lanes::Write,
            Access::Copy => Lanes::Read,
            Access::Shared => Lanes::Shared,
            Access::Close if close_under_others(here, &resource) => return report_closed(caller, args),
            Access::Close => Lanes::All,
            _ => Lanes::Both,
        };
        let Some(place) = places.next() else { break };
        hold(caller, resource, lanes, place)?;
        // It was open when this call began, as its caller may have checked.
        if lanes == Lanes::All && place.as_ref().is_some_and(|held| held.resource.open().is_none()) {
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
fn hold(caller: &Caller, resource: StreamResource, lanes: Lanes, place: &mut Option<Held>) -> PhpResult {
    let (here, key) = (&caller.here, resource.identity());
    // Only calls that might have waited give way, so code that works on files never does.
    if caller.row.waits && lanes != Lanes::All && resource.open().is_some_and(Stream::may_block) {
        caller.give_way()?;
    }
    // A filter or wrapper that uses its own stream is inside already. A signal handler is not.
    if is_held_further_out(key) && (lanes == Lanes::All || !here.strand.is_waiting()) {
        return Ok(());
    }
    let mut pass = turns::take(caller, key, lanes)?;
    let stream = resource.open().filter(|_| caller.row.waits);
    let pinned = stream.filter(|_| lanes != Lanes::All).inspect(|&stream| pass.pin(&resource, stream));
    let socket = pinned.and_then(Stream::socket).map(|socket| (socket, socket.flags().blocking));
    *place = Some(Held { pass, resource, pinned, socket });
    Ok(())
}

/// PHP lists a persistent socket before it has connected, and a second call for the same address
/// would free it as dead. **Suspends.**
#[cold]
pub fn take_turn_to_connect(caller: &Caller, args: &Args) -> PhpResult<Option<Pass>> {
    let is_asked = |flags: &Value| flags.as_int().is_none_or(|flags| flags & STREAM_CLIENT_PERSISTENT != 0);
    if caller.row.special == Trait::MayPersist && !args.get(4).is_some_and(is_asked) {
        return Ok(None);
    }
    // No object is at an odd address.
    let key = rustc_hash::FxBuildHasher.hash_one(args.get(0).and_then(Value::as_bytes)) as usize | 1;
    turns::take(caller, key, Lanes::Both).map(Some)
}

#[inline]
fn is_held_further_out(key: usize) -> bool {
    Call::innermost().is_some_and(|call| {
        call.and_outer_calls().any(|call| call.held.iter().flatten().any(|held| held.resource.identity() == key))
    })
}

/// Wakes the tasks parked in a stream that is about to be closed. If the closer cannot wait for
/// them to leave, the stream is closed in name now, and in fact by the last to leave; or it is left
/// to the closer that is waiting already.
fn close_under_others(here: &Here, resource: &StreamResource) -> bool {
    let key = resource.identity();
    let Occupancy { has_others, is_pinned, has_earlier_closer } = turns::announce_close(&here.strand, key);
    if has_others && has_earlier_closer && !is_pinned && !may_park(here) {
        return true;
    }
    let is_deferred = is_pinned
        && if has_others && !is_held_further_out(key) {
            !may_park(here)
        } else {
            !resource.open().is_some_and(Stream::refuses_close)
        };
    if is_deferred {
        resource.close();
    }
    is_deferred
}

/// Takes out of a list of resources the streams that only C code knows, if a call is parked that may
/// be using one. Closing it would free it under that call.
pub fn hide_private_streams(args: &mut Args) {
    if args.result().is_array() && scheduler::get().has_parked_calls() {
        let is_private =
            |value: &Value| StreamResource::of(value).and_then(|it| it.open()).is_some_and(Stream::is_private);
        let mut listed = Array::new();
        args.result().entries().filter(|(_, value)| !is_private(value)).for_each(|(id, value)| listed.set(&id, &value));
        args.set_result(listed.into());
    }
}

/// Wakes the reader of a stream whose next TLS record a call may have taken off the socket.
pub fn nudge_reader(args: &Args) {
    let Some(resource) = args.get(0).and_then(StreamResource::of) else { return };
    let key = resource.identity();
    if let Some((reader, socket)) = turns::reader(key).zip(resource.open().and_then(Stream::socket)) {
        scheduler::get().notify(&reader);
        PEEKED.with_borrow_mut(|peeked| {
            peeked.retain(|&(_, other)| other != key && turns::reader(other).is_some());
            peeked.push((socket.descriptor(), key));
        });
    }
}

/// Whether the record that OpenSSL holds for this socket is due to a task that is waiting.
pub fn is_peeked_for_reader(socket: impl Fn() -> RawFd) -> bool {
    let is_waiting = |key| turns::reader(key).is_some_and(|reader| reader.is_waiting());
    scheduler::existing().is_some()
        && PEEKED.with_borrow(|peeked| peeked.iter().any(|&(fd, key)| fd == socket() && is_waiting(key)))
}

/// Runs `park` with each held socket looking as it does between calls, so that a reader and a
/// writer can share it. A TLS call turns blocking mode off while it lasts, and either kind of call
/// takes the timeout flag for its own.
#[inline(always)]
pub fn lending<T>(held: &[Option<Held>; 2], park: impl FnOnce() -> T) -> T {
    let lent = held.each_ref().map(|held| {
        let (socket, was_blocking) = held.as_ref()?.socket?;
        let during = socket.flags();
        socket.set_blocking_flag(was_blocking);
        Some((socket, during, was_blocking))
    });
    let result = park();
    for (socket, during, was_blocking) in lent.into_iter().flatten() {
        socket.set_timed_out(during.timed_out);
        if was_blocking && !during.blocking {
            socket.set_blocking_flag(false);
            super::shims::set_nonblocking(socket.descriptor(), true);
        }
    }
    result
}
