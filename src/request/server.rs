//! What PHP takes for its SAPI while a request is served.

use super::serving::Request;
use crate::atomic;
use crate::core::Current;
use crate::engine::fiber::{self, Stack, without_switching};
use crate::engine::request::server::{self, Head, Server};
use crate::engine::request::{RequestGlobals, output};
use crate::engine::{Frame, PhpResult, Thrown};
use std::rc::Rc;

/// More output than this is not queued, even if delivering it has to block.
const QUEUE_LIMIT: usize = 16 << 20;

/// Functions that may write without end, and keep no pointer that another task could free.
const STREAMING: [&[u8]; 8] =
    [b"readfile", b"fpassthru", b"fwrite", b"fputs", b"stream_copy_to_stream", b"passthru", b"system", b"flush"];

/// Whether a server that has to wait would park here, or has no other tasks to hold up.
fn is_good_moment() -> bool {
    let is_failing = server::is_throwing() || RequestGlobals::has_fatal_error();
    if is_failing || !output::is_at_rest() || fiber::switching_is_forbidden() {
        return false;
    }
    // A server with an event loop of its own suspends whatever Fiber it is called in.
    let current = Current::find().or_else(|| Stack::with_current(|top| top.fiber().is_some()).then(Current::anywhere));
    current.is_none_or(|current| atomic::may_park(&current))
}

/// Delivers what the current request has queued, if this is a good moment. **Suspends.**
pub fn catch_up() -> PhpResult {
    match Request::current() {
        Some(request) if request.client.is_due() && is_good_moment() => request.client.deliver_for_page(),
        Some(request) => request.client.stop_if_gone(),
        None => Ok(()),
    }
}

/// What PHP takes for its SAPI.
pub struct Sapi;

fn current() -> Rc<Request> {
    Request::current().expect("PHP only calls while a request is served")
}

fn is_streaming() -> bool {
    output::is_from_echo()
        || Frame::with_current(|top| top.function().is_some_and(|it| !it.is_user() && STREAMING.contains(&it.name())))
}

impl Server for Sapi {
    fn is_serving() -> bool {
        Request::current().is_some()
    }

    fn send_headers(head: Head) {
        let client = &current().client;
        // PHP sends them a second time if the header callback has made output.
        if !client.has_head.replace(true) {
            client.head.set(Some(head));
        }
    }

    fn write(bytes: &[u8]) -> PhpResult {
        let client = &current().client;
        if client.is_shut.get() {
            return if is_streaming() { client.stop_if_gone() } else { Ok(()) };
        }
        let is_full = client.queue.borrow().len() > QUEUE_LIMIT;
        client.queue.borrow_mut().extend(bytes);
        if client.is_due() && is_streaming() && is_good_moment() {
            return client.deliver_for_page();
        }
        if is_full && !server::is_throwing() {
            return without_switching(|| client.deliver(false));
        }
        Ok(())
    }

    fn flush() -> PhpResult {
        let client = &current().client;
        if !client.is_shut.get() {
            RequestGlobals::send_headers();
            client.wants_flush.set(true);
        }
        if is_streaming() { catch_up() } else { Ok(()) }
    }

    fn read(buffer: &mut [u8]) -> PhpResult<usize> {
        if server::is_throwing() {
            return Ok(0);
        }
        let client = &current().client;
        let read = client.reading.take(true, || client.read(buffer))?;
        read.ok_or_else(|| Thrown::error("Cannot read the request body here, while other code is waiting for it"))
    }
}
