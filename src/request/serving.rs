//! A request that is being served: its globals, and its end.

use super::buffers::{Layer, Shown};
use super::context::{ContextParts, RequestContext, RequestState, TaskGlobals, is_in_scope};
use super::delivery::Client;
use super::isolation::Isolation;
use super::lock::RequestLock;
use super::outcomes::{both, has_crashed, is_own_exit};
use crate::engine::fiber::without_switching;
use crate::engine::request::errors::{self, ExitStatus};
use crate::engine::request::{Body, Region, RequestGlobals, RequestInfo, is_executing, output};
use crate::engine::{self, PhpResult, Property, Thrown, Value};
use crate::{core, request_local, sys};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

const ATTEMPTS: usize = 5;

pub struct Request {
    pub id: i64,
    pub name: RefCell<Value>,
    pub client: Client,
    pub shown: Shown,
    /// Held inside the session functions and the form parser.
    pub native: RequestLock,
    /// Whether any code but the page's own may run in it.
    pub is_shared: Cell<bool>,
    pub isolation: Option<Rc<Isolation>>,
    /// Whether its code has caused a fatal error or, unless it is isolated, called `exit()`.
    pub ends_worker: Cell<bool>,
    /// Copies of the body that PHP has replaced, but `php://input` streams may still read.
    pub bodies: RefCell<Vec<Body>>,
    forks: u32,
    globals: RefCell<RequestGlobals>,
    /// Where the page starts, but for the request itself. `None` once that has ended.
    start: RefCell<Option<ContextParts>>,
}

request_local! {
    static OPEN: RefCell<BTreeMap<i64, Rc<Request>>> = BTreeMap::new();
    static LAST_ID: Cell<i64> = 0;
    static ADAPTER: RefCell<Option<[Property; 7]>> = None;
}

/// Reads the properties of a `SapiAdapter.php` object.
fn describe(adapter: &Value) -> (Value, RequestInfo) {
    const NAMES: [&str; 7] = ["name", "method", "contentType", "contentLength", "queryString", "uri", "protocol"];
    let [name, method, content_type, length, query_string, uri, protocol] = ADAPTER.with_borrow_mut(|found| {
        found.get_or_insert_with(|| NAMES.map(|name| adapter.declared(name))).map(|it| it.get(adapter))
    });
    let (content_length, protocol) = (length.as_int().unwrap_or(0), protocol.as_int().unwrap_or(0) as i32);
    (name, RequestInfo { method, content_type, content_length, query_string, uri, protocol })
}

impl Request {
    #[inline(never)] // Its frame is large, and would stay on the stack under the page.
    pub fn new(
        adapter: Value,
        superglobals: Option<Value>,
        isolation: Option<Rc<Isolation>>,
        buffer: usize,
    ) -> Rc<Self> {
        LAST_ID.set(LAST_ID.get() + 1);
        let (outside, (name, info)) = (RequestContext::current(), describe(&adapter));
        let scope = superglobals.map(|state| (Value::null(), state)).or_else(|| outside.scope.clone());
        let region = match &isolation {
            Some(_) => Some(Rc::new(Region::copy_as_default().into())),
            None if is_in_scope() => outside.locals.copy_region(),
            None => outside.locals.region.clone(),
        };
        let locals = TaskGlobals { buffers: None, handlers: outside.locals.handlers.clone(), region };
        let request = Rc::new(Self {
            id: LAST_ID.get(),
            name: name.into(),
            client: Client::new(
                adapter,
                ContextParts { adapter_of: LAST_ID.get(), ..outside.parts() }.into(),
                isolation.clone(),
                buffer,
            ),
            isolation,
            shown: Shown::default(),
            native: RequestLock::default(),
            is_shared: false.into(),
            ends_worker: false.into(),
            bodies: RefCell::default(),
            forks: sys::fork_count(),
            globals: RequestGlobals::new(info).into(),
            start: Some(ContextParts { scope, locals, ..ContextParts::default() }).into(),
        });
        OPEN.with_borrow_mut(|open| open.insert(request.id, request.clone()));
        request
    }

    /// The one that is in force.
    pub fn current() -> Option<Rc<Self>> {
        Self::of(&RequestContext::current())
    }

    pub fn of(context: &RequestContext) -> Option<Rc<Self>> {
        (context.request.clone()? as Rc<dyn Any>).downcast().ok()
    }

    /// Lets `act` see the isolation of the request in force, if it has any.
    pub fn with_isolation<T>(act: impl FnOnce(&Isolation) -> T) -> Option<T> {
        Self::current()?.isolation.as_deref().map(act)
    }

    /// Whether `thrown` is an exit that its own code has called, in the process that serves it.
    pub fn is_pages_exit(&self, thrown: &Thrown) -> bool {
        is_own_exit(thrown)
            && !(thrown.is_exit_by_signal() || self.is_inherited() || self.ends_worker.get() || has_crashed())
    }

    pub fn open(id: i64) -> Option<Rc<Self>> {
        OPEN.with_borrow(|open| open.get(&id).cloned())
    }

    /// Whether this process was forked from the one in which the request goes on, with its client,
    /// its session and its uploads.
    pub fn is_inherited(&self) -> bool {
        self.forks != sys::fork_count()
    }

    pub fn has_ended(&self) -> bool {
        self.start.borrow().is_none()
    }

    /// Where the page started, under the given buffers.
    pub fn context(self: &Rc<Self>, buffers: Option<Rc<Layer>>) -> RequestContext {
        let mut parts = self.start.borrow().clone().unwrap_or_default();
        (parts.request, parts.locals.buffers) = (Some(self.clone() as _), buffers);
        parts.into()
    }

    /// The locals for code that joins the request from outside.
    pub fn admit(&self) -> TaskGlobals {
        self.is_shared.set(true);
        self.start.borrow().as_ref().map(|start| start.locals.clone()).unwrap_or_default()
    }

    /// One of its tasks is ending with `thrown`. **Suspends.**
    pub fn note_end_of_task(&self, thrown: &Thrown) {
        match &self.isolation {
            Some(_) if self.is_pages_exit(thrown) => self.client.finish_writing(),
            None if is_own_exit(thrown) => self.ends_worker.set(true),
            _ => {}
        }
    }

    /// The part of [`Self::finish`] that calls the page's code. **Suspends.**
    pub fn wrap_up(&self) -> PhpResult {
        let outcome = both(output::end_above(0), self.release());
        RequestGlobals::send_headers();
        both(outcome, Thrown::check())
    }

    /// Does what PHP does at the end of a request, to this one, which is in force. **Suspends.**
    pub fn finish(&self) -> PhpResult {
        let outcome = self.wrap_up();
        drop(self.start.take());
        // The header callback and the session handler are PHP code, and may have started anew.
        both(outcome, self.release())
    }

    /// Delivers the rest. That is the server's code, so the request need not be in force. **Suspends.**
    pub fn close(&self) -> PhpResult {
        let outcome = self.client.close();
        drop(OPEN.with_borrow_mut(|open| open.remove(&self.id)));
        outcome
    }

    /// Ends a request whose page will not run to its end.
    pub fn cut_short(&self) -> PhpResult {
        if !self.ends_worker.get() {
            // Half a page must not pass for a whole one.
            self.client.give_up();
        }
        without_switching(|| {
            let status = ExitStatus::current();
            let called = self.isolation.as_deref().map_or(Ok(()), Isolation::shut_down);
            status.apply();
            if has_crashed() {
                errors::make_room();
            }
            both(both(called, self.finish()), self.close())
        })
    }

    /// Closes the session and deletes the uploads, unless a task is inside either: it will do so.
    pub fn release(&self) -> PhpResult {
        if self.native.is_taken() {
            return Ok(());
        }
        let released = self.native.take(false, || {
            RequestGlobals::end_session();
            RequestGlobals::delete_uploads();
            Thrown::check()
        });
        released.map(drop)
    }
}

impl RequestState for Request {
    fn swap_in(&self) {
        self.globals.borrow_mut().swap();
        self.isolation.iter().for_each(|isolation| isolation.globals.borrow_mut().swap_in());
    }

    fn swap_out(&self) {
        // An isolated request outlives an uncaught exception and its time limit, which count as fatal too.
        let has_failed = if self.isolation.is_some() { has_crashed() } else { RequestGlobals::has_fatal_error() };
        self.isolation.iter().for_each(|isolation| isolation.globals.borrow_mut().swap_out());
        let mut globals = self.globals.borrow_mut();
        globals.swap();
        if has_failed {
            self.ends_worker.set(true);
            // Shutdown functions look there for the reason why the worker ends.
            globals.share_last_error();
        }
    }

    fn shown(&self) -> &Shown {
        &self.shown
    }
}

pub fn has_served_any() -> bool {
    LAST_ID.get() != 0
}

/// Ends the requests that a fatal error has left open, first the one that caused it.
pub fn shut_down() {
    let mut open: Vec<_> = OPEN.take().into_values().filter(|it| !it.is_inherited() && is_executing()).collect();
    open.sort_by_key(|request| !request.ends_worker.get());
    let has_crashed = open.iter().any(|request| request.isolation.is_some() && request.ends_worker.get());
    for request in open {
        core::get().recover();
        let shown = request.shown.borrow().clone();
        let home = request.context(shown).enter();
        // A shutdown function, an output handler, the session and the header callback may each fail in turn.
        for _ in 0..ATTEMPTS {
            errors::make_room();
            // There is no one left to tell of a failure.
            if engine::catch_bailout(|| request.cut_short())
                .map(|ended| ended.unwrap_or_else(Thrown::dismiss))
                .is_some()
            {
                break;
            }
            core::get().abandon();
        }
        drop(home.enter());
    }
    // Whatever status a shutdown function has exited with.
    if has_crashed {
        ExitStatus::FATAL.apply();
    }
    if LAST_ID.replace(0) != 0 {
        RequestGlobals::shut_down();
    }
}
