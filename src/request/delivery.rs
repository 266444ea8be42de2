//! A request's traffic with its server: the response on its way out, and the body on its way in.
//!
//! PHP writes output from the middle of all kinds of C code, where no other task may run. So output
//! is queued, and the queue is delivered where it is safe to wait: mostly at once.

use super::context::RequestContext;
use super::isolation;
use super::lock::RequestLock;
use super::sapi::Request;
use crate::core::Current;
use crate::engine::ambient::{Ambient, ErrorReporting};
use crate::engine::fiber::{self, Stack, without_switching};
use crate::engine::key::Key;
use crate::engine::request::server::{self, Head, Server};
use crate::engine::request::{RequestGlobals, output, overrides};
use crate::engine::{Frame, PhpResult, Thrown, Value};
use crate::hooks::{ending_response, gate};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// More output than this is not queued, even if delivering it has to block.
const QUEUE_LIMIT: usize = 16 << 20;
/// The most that one call of the server is given, since that copy counts against `memory_limit`.
pub const PIECE: usize = 1 << 20;

/// Functions that may write without end, and keep no pointer that another task could free.
const STREAMING: [&[u8]; 8] =
    [b"readfile", b"fpassthru", b"fwrite", b"fputs", b"stream_copy_to_stream", b"passthru", b"system", b"flush"];

// The methods of `SapiAdapter.php`.
const SEND_HEADERS: Key = Key::new("sendheaders");
const WRITE: Key = Key::new("write");
const FLUSH: Key = Key::new("flush");
const IS_GONE: Key = Key::new("isgone");
const FINISH: Key = Key::new("finish");
const READ: Key = Key::new("read");

/// An object of `SapiAdapter.php`, and the context in which its methods run.
struct Adapter {
    object: Value,
    outside: RequestContext,
    /// The server's level, if the request is isolated. Any other shares it.
    reporting: Option<ErrorReporting>,
}

impl Adapter {
    /// Lets `talk` call the object's methods. **Suspends.**
    fn with<T>(&self, talk: impl FnOnce(&Value) -> PhpResult<T>) -> PhpResult<T> {
        let (_of_the_calling_c_code, reporting) = (Ambient::set_aside(), ErrorReporting::current());
        self.reporting.inspect(|servers| servers.apply());
        let outcome = self.outside.clone().run(|| talk(&self.object));
        self.reporting.inspect(|_| reporting.apply());
        outcome
    }

    /// **Suspends.**
    fn call(&self, method: Key, arguments: &[Value]) -> PhpResult<Value> {
        self.with(|object| object.call_keyed(method, arguments))
    }
}

#[derive(Default)]
pub struct Client {
    /// `None` once the request has ended, or has been given up.
    adapter: RefCell<Option<Rc<Adapter>>>,
    head: Cell<Option<Head>>,
    has_head: Cell<bool>,
    queue: RefCell<Vec<u8>>,
    /// How much output gathers before the server gets it, unless it is flushed.
    buffer: usize,
    wants_flush: Cell<bool>,
    /// Whether output is dropped.
    is_shut: Cell<bool>,
    has_failed: Cell<bool>,
    is_isolated: bool,
    /// Whether the server is still to be told, after the last byte, that the response is whole.
    owes_finish: Cell<bool>,
    /// Whether the client has gone, and the page has yet to stop for that.
    owes_stop: Cell<bool>,
    /// What a read had got when it failed.
    read_ahead: Cell<Vec<u8>>,
    has_read_all: Cell<bool>,
    writing: RequestLock,
    reading: RequestLock,
}

/// Whether a server that has to wait would park here, or has no other tasks to hold up.
fn is_good_moment() -> bool {
    let is_failing = server::is_throwing() || RequestGlobals::has_fatal_error();
    if is_failing || !output::is_at_rest() || fiber::switching_is_forbidden() {
        return false;
    }
    // A server with an event loop of its own suspends whatever Fiber it is called in.
    let current = Current::find().or_else(|| Stack::with_current(|top| top.fiber().is_some()).then(Current::anywhere));
    current.is_none_or(|current| gate::may_park(&current))
}

/// Delivers what the current request has queued, if this is a good moment. **Suspends.**
pub fn catch_up() -> PhpResult {
    match &RequestContext::current().request {
        Some(request) if request.client.is_due() && is_good_moment() => request.client.deliver_for_page(),
        Some(request) => request.client.stop_if_gone(),
        None => Ok(()),
    }
}

impl Client {
    pub fn new(object: Value, outside: RequestContext, is_isolated: bool, buffer: usize) -> Self {
        let adapter = Adapter { object, outside, reporting: is_isolated.then(ErrorReporting::current) };
        let adapter = Some(Rc::new(adapter)).into();
        Self { adapter, buffer, is_isolated, owes_finish: is_isolated.into(), ..Self::default() }
    }

    fn adapter(&self) -> Option<Rc<Adapter>> {
        self.adapter.borrow().clone()
    }

    fn has_queued(&self) -> bool {
        self.wants_flush.get() || !self.queue.borrow().is_empty()
    }

    fn is_due(&self) -> bool {
        self.wants_flush.get() || self.queue.borrow().len() >= self.buffer.max(1)
    }

    /// If another task is delivering and cannot be waited for, it will take this along. **Suspends.**
    fn deliver(&self, cancellable: bool) -> PhpResult {
        let Some(adapter) = self.adapter() else {
            return Ok(());
        };
        let delivered = self.writing.take(cancellable, || {
            let sent = adapter.with(|object| self.send_all(object));
            if !matches!(sent, Ok(true)) {
                self.fail();
                self.owes_stop.set(self.is_isolated && sent.is_ok() && !overrides::ignores_user_abort());
            }
            sent
        });
        delivered.map(drop)
    }

    /// **Suspends.**
    fn deliver_for_page(&self) -> PhpResult {
        self.deliver(true).and_then(|()| self.stop_if_gone())
    }

    fn stop_if_gone(&self) -> PhpResult {
        if !self.owes_stop.get() || server::is_throwing() || overrides::ignores_user_abort() {
            return Ok(());
        }
        isolation::with_current(|isolation| isolation.stop()).flatten().map_or(Ok(()), |exit| {
            self.owes_stop.set(false);
            Err(exit)
        })
    }

    /// Waits for another task's write, which an exit would otherwise cut off, and the response with it. **Suspends.**
    pub fn finish_writing(&self) {
        _ = self.writing.is_taken().then(|| self.writing.take(true, || Ok(())));
    }

    /// False if the client has gone.
    fn send_all(&self, adapter: &Value) -> PhpResult<bool> {
        if let Some(Head { status, status_line, lines }) = self.head.take() {
            adapter.call_keyed(SEND_HEADERS, &[status.into(), status_line, lines])?;
        }
        while self.has_queued() {
            let wants_flush = self.wants_flush.take();
            for piece in self.queue.take().chunks(PIECE) {
                if !adapter.call_keyed(WRITE, &[piece.into()])?.is_true() {
                    return Ok(false);
                }
            }
            if wants_flush {
                adapter.call_keyed(FLUSH, &[])?;
            }
            if self.is_isolated && adapter.call_keyed(IS_GONE, &[])?.is_true() {
                return Ok(false);
            }
        }
        if self.is_shut.get() && self.owes_finish.take() {
            adapter.call_keyed(FINISH, &[])?;
        }
        Ok(true)
    }

    /// Keeps the response from passing for a whole one.
    pub fn leave_unfinished(&self) {
        self.owes_finish.set(false);
    }

    fn fail(&self) {
        self.has_failed.set(true);
        self.leave_unfinished();
        self.is_shut.set(true);
        self.wants_flush.set(false);
        self.queue.take();
    }

    /// Has the server hear nothing more.
    pub fn give_up(&self) {
        self.fail();
        self.adapter.take();
    }

    /// Delivers the rest, and lets go of the server. **Suspends.**
    pub fn close(&self) -> PhpResult {
        self.is_shut.set(true);
        let delivered = if self.buffer > 0 { ending_response(|| self.deliver(false)) } else { self.deliver(false) };
        self.adapter.take();
        delivered
    }

    pub fn is_gone(&self) -> PhpResult<bool> {
        match self.adapter() {
            Some(adapter) if !self.has_failed.get() => Ok(adapter.call(IS_GONE, &[])?.is_true()),
            _ => Ok(true),
        }
    }

    /// **Suspends.**
    fn read(&self, buffer: &mut [u8]) -> PhpResult<usize> {
        let mut bytes = self.read_ahead.take();
        while let Some(adapter) = self.adapter().filter(|_| bytes.len() < buffer.len() && !self.has_read_all.get()) {
            let part = adapter.call(READ, &[((buffer.len() - bytes.len()) as i64).into()]);
            match part.as_ref().map(Value::as_bytes) {
                Ok(None | Some(b"")) => self.has_read_all.set(true),
                Ok(Some(part)) => bytes.extend(part),
                Err(thrown) => {
                    self.read_ahead.set(bytes);
                    return Err(thrown.clone());
                }
            }
        }
        let length = bytes.len().min(buffer.len());
        self.read_ahead.set(bytes.split_off(length));
        buffer[..length].copy_from_slice(&bytes);
        Ok(length)
    }
}

/// What PHP takes for its SAPI.
pub struct Sapi;

fn current() -> Rc<Request> {
    RequestContext::current().request.clone().expect("PHP only calls while a request is served")
}

fn is_streaming() -> bool {
    output::is_from_echo()
        || Frame::with_current(|top| top.function().is_some_and(|it| !it.is_user() && STREAMING.contains(&it.name())))
}

impl Server for Sapi {
    fn is_serving() -> bool {
        RequestContext::current().request.is_some()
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
