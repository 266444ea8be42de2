//! `sapi()`: the start and the end of a request.

use super::buffers::{self, Layer, Shown};
use super::context::{ContextParts, OutputState, RequestContext};
use super::delivery::{Client, Sapi};
use super::lock::RequestLock;
use super::scope::{self, ScopeState};
use crate::core::{self, Current};
use crate::engine::fiber::without_switching;
use crate::engine::function::Function;
use crate::engine::request::{Body, RequestGlobals, RequestInfo, is_executing, output, server};
use crate::engine::{self, Args, Class, PhpResult, Thrown, Value};
use crate::hooks::catalog::SAPI_ADAPTER;
use crate::request_local;
use crate::sys;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Request {
    pub id: i64,
    pub name: RefCell<Value>,
    pub client: Client,
    pub shown: Shown,
    /// Held inside the session functions and the form parser.
    pub native: RequestLock,
    /// Whether any code but the page's own may run in it.
    pub is_shared: Cell<bool>,
    /// Whether its code has called `exit()` or caused a fatal error.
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
}

/// Reads the properties of a `SapiAdapter.php` object.
fn describe(adapter: &Value) -> (Value, RequestInfo) {
    let number = |name| adapter.property(name).as_int().unwrap_or_default();
    let info = RequestInfo {
        method: adapter.property("method"),
        content_type: adapter.property("contentType"),
        content_length: number("contentLength"),
        query_string: adapter.property("queryString"),
        uri: adapter.property("uri"),
        protocol: number("protocol") as i32,
    };
    (adapter.property("name"), info)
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

pub fn sapi(args: &Args) -> PhpResult<Value> {
    let code = args.closure(0)?;
    if args.any(1).class().is_none() {
        return Err(args.wrong_type(1, "object"));
    }
    let adapter = Class::load(SAPI_ADAPTER)?.construct(std::slice::from_ref(args.any(1)))?;
    let state = ScopeState::current()?;
    // Another class of scopes swaps the superglobals only for its own event loop.
    let own_superglobals = scope::foreign_class().map(|_| ScopeState::new()).transpose()?;
    if state.running().is_some() {
        return Err(Thrown::error("phasync\\hooked\\sapi(): A request is already running in this Scope"));
    }

    let request = Request::new(adapter, own_superglobals);
    state.set_running(&request);
    let outcome = request.context(None).run(|| {
        let outcome = start().and_then(|()| code.call(&[]));
        let finished = match outcome.as_ref().err().filter(|thrown| thrown.is_exit()) {
            // Newer versions of PHP unwind from the memory limit as from an exit, and call no code
            // until shutdown. So `shut_down` gets the request, as after any other fatal error.
            Some(exit) if exit.is_script_exit() && engine::has_bailed_out() => Ok(()),
            Some(_) if request.is_inherited() => Ok(()),
            Some(exit) if is_own_exit(exit) => request.finish(),
            Some(_) => request.cut_short(),
            None => request.finish(),
        };
        super::both(outcome, finished)
    });
    buffers::free_discarded();
    outcome
}

impl Request {
    fn new(adapter: Value, superglobals: Option<ScopeState>) -> Rc<Self> {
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
            client: Client::new(adapter, ContextParts { adapter_of: LAST_ID.get(), ..outside.parts() }.into()),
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
    }

    pub fn swap_out(&self) {
        let (has_failed, mut globals) = (RequestGlobals::has_fatal_error(), self.globals.borrow_mut());
        globals.swap();
        if has_failed {
            self.ends_worker.set(true);
            // Shutdown functions look there for the reason why the worker ends.
            globals.share_last_error();
        }
    }

    /// Whether this process was forked from the one in which the request goes on, with its client,
    /// its session and its uploads.
    fn is_inherited(&self) -> bool {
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

    /// Does what PHP does at the end of a request, to this one, which is in force. **Suspends.**
    fn finish(&self) -> PhpResult {
        let mut outcome = output::end_above(0);
        outcome = super::both(outcome, self.release());
        RequestGlobals::send_headers();
        outcome = super::both(outcome, Thrown::check());
        drop(self.start.take());
        // The header callback and the session handler are PHP code, and may have started anew.
        outcome = super::both(outcome, self.release());
        outcome = super::both(outcome, self.client.close());
        drop(OPEN.with_borrow_mut(|open| open.remove(&self.id)));
        outcome
    }

    /// Ends a request whose page will not run to its end.
    fn cut_short(&self) -> PhpResult {
        if !self.ends_worker.get() {
            // Half a page must not pass for a whole one.
            self.client.give_up();
        }
        without_switching(|| self.finish())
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

/// Ends the requests that a fatal error has left open.
pub fn shut_down() {
    while let Some((_, request)) = OPEN.with_borrow_mut(BTreeMap::pop_first) {
        if request.is_inherited() || !is_executing() {
            continue;
        }
        core::get().recover();
        let shown = request.shown.borrow().clone();
        let home = request.context(shown).enter();
        // There is no one left to tell of a failure.
        _ = engine::catch_bailout(|| request.cut_short());
        drop(home.enter());
    }
    if LAST_ID.replace(0) != 0 {
        RequestGlobals::shut_down();
    }
}
