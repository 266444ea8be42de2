//! A request's traffic with its server: the response on its way out, and the body on its way in.
//!
//! PHP writes output from the middle of all kinds of C code, where no other task may run. So output
//! is queued, and the queue is delivered where it is safe to wait: mostly at once.

use super::context::RequestContext;
use super::isolation::Isolation;
use super::lock::RequestLock;
use crate::engine::request::overrides;
use crate::engine::request::server::{self, Head};
use crate::engine::swap::{ErrorReporting, SetAside};
use crate::engine::{PhpResult, Value};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The most that one call of the server is given, since that copy counts against `memory_limit`.
pub const PIECE: usize = 1 << 20;

// The methods of `SapiAdapter.php`.
const SEND_HEADERS: &str = "sendheaders";
const WRITE: &str = "write";
const FLUSH: &str = "flush";
const IS_GONE: &str = "isgone";
const FINISH: &str = "finish";
const READ: &str = "read";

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
        let (_of_the_calling_c_code, reporting) = (SetAside::call_globals(), ErrorReporting::current());
        if let Some(servers) = self.reporting {
            servers.apply();
        }
        let outcome = self.outside.clone().run(|| talk(&self.object));
        if self.reporting.is_some() {
            reporting.apply();
        }
        outcome
    }

    /// **Suspends.**
    fn call(&self, method: &str, arguments: &[Value]) -> PhpResult<Value> {
        self.with(|object| object.call_method(method, arguments))
    }
}

#[derive(Default)]
pub struct Client {
    /// `None` once the request has ended, or has been given up.
    adapter: RefCell<Option<Rc<Adapter>>>,
    pub head: Cell<Option<Head>>,
    pub has_head: Cell<bool>,
    pub queue: RefCell<Vec<u8>>,
    /// How much output gathers before the server gets it, unless it is flushed.
    buffer: usize,
    pub wants_flush: Cell<bool>,
    /// Whether output is dropped.
    pub is_shut: Cell<bool>,
    has_failed: Cell<bool>,
    isolation: Option<Rc<Isolation>>,
    /// Whether the server is still to be told, after the last byte, that the response is whole.
    owes_finish: Cell<bool>,
    /// Whether the client has gone, and the page has yet to stop for that.
    owes_stop: Cell<bool>,
    /// What a read had got when it failed.
    read_ahead: Cell<Vec<u8>>,
    has_read_all: Cell<bool>,
    writing: RequestLock,
    pub reading: RequestLock,
}

impl Client {
    pub fn new(object: Value, outside: RequestContext, isolation: Option<Rc<Isolation>>, buffer: usize) -> Self {
        let is_isolated = isolation.is_some();
        let adapter = Adapter { object, outside, reporting: is_isolated.then(ErrorReporting::current) };
        let adapter = Some(Rc::new(adapter)).into();
        Self { adapter, buffer, isolation, owes_finish: is_isolated.into(), ..Self::default() }
    }

    fn adapter(&self) -> Option<Rc<Adapter>> {
        self.adapter.borrow().clone()
    }

    fn has_queued(&self) -> bool {
        self.wants_flush.get() || !self.queue.borrow().is_empty()
    }

    pub fn is_due(&self) -> bool {
        self.wants_flush.get() || self.queue.borrow().len() >= self.buffer.max(1)
    }

    /// If another task is delivering and cannot be waited for, it will take this along. **Suspends.**
    pub fn deliver(&self, cancellable: bool) -> PhpResult {
        let Some(adapter) = self.adapter() else {
            return Ok(());
        };
        let delivered = self.writing.take(cancellable, || {
            let sent = adapter.with(|object| self.send_all(object));
            if !matches!(sent, Ok(true)) {
                self.fail();
                self.owes_stop.set(self.isolation.is_some() && sent.is_ok() && !overrides::ignores_user_abort());
            }
            sent
        });
        delivered.map(drop)
    }

    /// **Suspends.**
    pub fn deliver_for_page(&self) -> PhpResult {
        self.deliver(true).and_then(|()| self.stop_if_gone())
    }

    pub fn stop_if_gone(&self) -> PhpResult {
        if !self.owes_stop.get() || server::is_throwing() || overrides::ignores_user_abort() {
            return Ok(());
        }
        self.isolation.as_deref().and_then(Isolation::stop).map_or(Ok(()), |exit| {
            self.owes_stop.set(false);
            Err(exit)
        })
    }

    /// Waits for another task's write, which an exit would otherwise cut off, and the response with it. **Suspends.**
    pub fn finish_writing(&self) {
        if self.writing.is_taken() {
            _ = self.writing.take(true, || Ok(()));
        }
    }

    /// False if the client has gone.
    fn send_all(&self, adapter: &Value) -> PhpResult<bool> {
        if let Some(Head { status, status_line, lines }) = self.head.take() {
            adapter.call_method(SEND_HEADERS, &[status.into(), status_line, lines])?;
        }
        while self.has_queued() {
            let wants_flush = self.wants_flush.take();
            for piece in self.queue.take().chunks(PIECE) {
                if !adapter.call_method(WRITE, &[piece.into()])?.is_true() {
                    return Ok(false);
                }
            }
            if wants_flush {
                adapter.call_method(FLUSH, &[])?;
            }
            if self.isolation.is_some() && adapter.call_method(IS_GONE, &[])?.is_true() {
                return Ok(false);
            }
        }
        if self.is_shut.get() && self.owes_finish.take() {
            adapter.call_method(FINISH, &[])?;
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
        let delivered = self.deliver(false);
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
    pub fn read(&self, buffer: &mut [u8]) -> PhpResult<usize> {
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
