//! `sapi()`: the start and the end of a request.

use super::buffers::{self, Layer, Shown};
use super::context::{ContextParts, OutputState, RequestContext};
use super::delivery::{Client, PIECE, Sapi};
use super::isolation::{self, Isolation};
use super::lock::RequestLock;
use super::scope::{self, ScopeState};
use crate::core::{self, Current};
use crate::engine::fiber::without_switching;
use crate::engine::function::Function;
use crate::engine::request::errors::{self, ExitStatus};
use crate::engine::request::{Body, RequestGlobals, RequestInfo, is_executing, output, server};
use crate::engine::{self, Args, Class, PhpResult, Property, Thrown, Value};
use crate::hooks::catalog::SAPI_ADAPTER;
use crate::request_local;
use crate::sys;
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
    pub isolation: Option<Box<Isolation>>,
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

/// Whether the running code has called `exit()`, and is not just being unwound by another's.
pub fn is_own_exit(thrown: &Thrown) -> bool {
    thrown.is_script_exit() && !Current::find().is_some_and(|current| current.is_dying())
}

fn start() -> PhpResult {
    let wants_session = RequestGlobals::start();
    // The twin can wait for the session's lock, where the extension's own start would block.
    let session_start = wants_session.then(|| Function::find("phasync\\hooked\\session_start")).flatten();
    session_start.map_or(Ok(()), |function| function.call(&[]).map(drop))
}

fn buffer_size(args: &Args) -> PhpResult<usize> {
    let size = args.get(3).map_or(Ok(0), |_| args.int(3, "int"))?;
    let refuse = || args.complain(Class::value_error(), 3, &format!("must be between 0 and {PIECE}"));
    usize::try_from(size).ok().filter(|&size| size <= PIECE).ok_or_else(refuse)
}

pub fn sapi(args: &Args) -> PhpResult<Value> {
    let code = args.closure(0)?;
    if args.any(1).class().is_none() {
        return Err(args.wrong_type(1, "object"));
    }
    let (is_isolated, buffer) = (args.flag(2)?, buffer_size(args)?);
    let adapter = Class::load(SAPI_ADAPTER)?.construct(std::slice::from_ref(args.any(1)))?;
    let state = ScopeState::current()?;
    // Another class of scopes swaps the superglobals only for its own event loop.
    let own_superglobals = scope::foreign_class().map(|_| ScopeState::new()).transpose()?;
    if state.running().is_some() {
        return Err(Thrown::error("phasync\\hooked\\sapi(): A request is already running in this Scope"));
    }

    let status = ExitStatus::current();
    let request = Request::new(adapter, own_superglobals, is_isolated.then(Isolation::new).transpose()?, buffer);
    state.set_running(&request);
    // Kept until the client has its answer, since dropping the page's handlers may run destructors.
    let mut finished_in = None;
    let outcome = request.context(None).run(|| {
        let page = || start().and_then(|()| code.call(&[]));
        let outcome = request.isolation.as_ref().map_or_else(page, |isolation| isolation.run(&request, page));
        let finished = match outcome.as_ref().err().filter(|thrown| thrown.is_exit()) {
            // Newer versions of PHP unwind from the memory limit as from an exit, and call no code
            // until shutdown. So `shut_down` gets the request, as after any other fatal error.
            Some(exit) if exit.is_script_exit() && engine::has_bailed_out() => Ok(()),
            Some(_) if request.is_inherited() => Ok(()),
            Some(exit) if !is_own_exit(exit) || is_isolated => request.cut_short(),
            _ => {
                let finished = request.finish();
                finished_in = Some(RequestContext::current());
                finished
            }
        };
        super::both(outcome, finished)
    });
    let outcome = if finished_in.is_some() { super::both(outcome, request.close()) } else { outcome };
    drop(finished_in);
    buffers::free_discarded();
    drop(request);
    if is_isolated { super::both(outcome, isolation::check_remains(status)) } else { outcome }
}

impl Request {
    #[inline(never)] // Its frame is large, and would stay on the stack under the page.
    fn new(
        adapter: Value,
        superglobals: Option<ScopeState>,
        isolation: Option<Box<Isolation>>,
        buffer: usize,
    ) -> Rc<Self> {
        if LAST_ID.get() == 0 {
            server::install::<Sapi>();
        }
        LAST_ID.set(LAST_ID.get() + 1);
        let (outside, (name, info)) = (RequestContext::current(), describe(&adapter));
        let scope = superglobals.map(|state| (Value::null(), state)).or_else(|| outside.scope.clone());
        let locals = OutputState { buffers: None, handlers: outside.locals.handlers.clone() };
        let request = Rc::new(Self {
            id: LAST_ID.get(),
            name: name.into(),
            client: Client::new(
                adapter,
                ContextParts { adapter_of: LAST_ID.get(), ..outside.parts() }.into(),
                isolation.is_some(),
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

    pub fn open(id: i64) -> Option<Rc<Self>> {
        OPEN.with_borrow(|open| open.get(&id).cloned())
    }

    pub fn swap_in(&self) {
        self.globals.borrow_mut().swap();
        self.isolation.iter().for_each(|isolation| isolation.globals.borrow_mut().swap_in());
    }

    pub fn swap_out(&self) {
        // An isolated request outlives an uncaught exception and its time limit, which count as fatal too.
        let has_failed =
            if self.isolation.is_some() { isolation::has_crashed() } else { RequestGlobals::has_fatal_error() };
        self.isolation.iter().for_each(|isolation| isolation.globals.borrow_mut().swap_out());
        let mut globals = self.globals.borrow_mut();
        globals.swap();
        if has_failed {
            self.ends_worker.set(true);
            // Shutdown functions look there for the reason why the worker ends.
            globals.share_last_error();
        }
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
        (parts.request, parts.locals.buffers) = (Some(self.clone()), buffers);
        parts.into()
    }

    /// The locals for code that joins the request from outside.
    pub fn admit(&self) -> OutputState {
        self.is_shared.set(true);
        self.start.borrow().as_ref().map(|start| start.locals.clone()).unwrap_or_default()
    }

    /// One of its tasks is ending with `thrown`. **Suspends.**
    pub fn note_end_of_task(&self, thrown: &Thrown) {
        match &self.isolation {
            Some(isolation) if isolation.is_pages_exit(self, thrown) => self.client.finish_writing(),
            None if is_own_exit(thrown) => self.ends_worker.set(true),
            _ => {}
        }
    }

    /// The part of [`Self::finish`] that calls the page's code. **Suspends.**
    pub fn wrap_up(&self) -> PhpResult {
        let outcome = super::both(output::end_above(0), self.release());
        RequestGlobals::send_headers();
        super::both(outcome, Thrown::check())
    }

    /// Does what PHP does at the end of a request, to this one, which is in force. **Suspends.**
    fn finish(&self) -> PhpResult {
        let outcome = self.wrap_up();
        drop(self.start.take());
        // The header callback and the session handler are PHP code, and may have started anew.
        super::both(outcome, self.release())
    }

    /// Delivers the rest. That is the server's code, so the request need not be in force. **Suspends.**
    fn close(&self) -> PhpResult {
        let outcome = self.client.close();
        drop(OPEN.with_borrow_mut(|open| open.remove(&self.id)));
        outcome
    }

    /// Ends a request whose page will not run to its end.
    fn cut_short(&self) -> PhpResult {
        if !self.ends_worker.get() {
            // Half a page must not pass for a whole one.
            self.client.give_up();
        }
        without_switching(|| {
            let status = ExitStatus::current();
            let called = self.isolation.as_deref().map_or(Ok(()), Isolation::shut_down);
            status.apply();
            isolation::has_crashed().then(errors::make_room);
            super::both(super::both(called, self.finish()), self.close())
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
            if engine::catch_bailout(|| request.cut_short()).is_some() {
                break;
            }
            core::get().abandon();
        }
        drop(home.enter());
    }
    // Whatever status a shutdown function has exited with.
    has_crashed.then(|| ExitStatus::FATAL.apply());
    if LAST_ID.replace(0) != 0 {
        RequestGlobals::shut_down();
    }
}
