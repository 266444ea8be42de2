//! An isolated request: it runs in scopes of its own, and what would end PHP's request ends only this one.

use super::context::RequestContext;
use super::sapi::{Request, is_own_exit};
use super::time_limit::TimeLimit;
use crate::core::{self, CancelScope, Current, Reason};
use crate::engine::ambient::ErrorReporting;
use crate::engine::fiber::StackId;
use crate::engine::request::errors::{self, ExitStatus};
use crate::engine::request::{IsolatedGlobals, LastCalls, RequestGlobals, overrides};
use crate::engine::{self, Class, PhpResult, Thrown, Value, late};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Whether PHP gives the exception handler what a shutdown function throws.
const HANDLES_LATE_EXCEPTIONS: bool = cfg!(php83);

pub struct Isolation {
    pub globals: RefCell<IsolatedGlobals>,
    limit: TimeLimit,
    /// That of the step that is running.
    scope: RefCell<Option<Rc<CancelScope>>>,
    has_shut_down: Cell<bool>,
    status: ExitStatus,
}

request_local! {
    static IS_IN_USE: Cell<bool> = false;
    /// The exit that a signal handler has started, in whichever request happened to run.
    static WORKERS_EXIT: RefCell<Value>;
}

pub fn install() {
    errors::on_exit_by_signal(note_workers_exit);
    overrides::intercept_time_limit(|seconds| {
        with_current(|isolation| isolation.limit.set(seconds, isolation.scope.borrow().as_ref())).is_some()
    });
}

pub fn note_workers_exit(exit: Value) {
    WORKERS_EXIT.set(exit);
}

/// Lets `act` see the isolation of the request in force, if it has any.
pub fn with_current<T>(act: impl FnOnce(&Isolation) -> T) -> Option<T> {
    RequestContext::current().request.as_ref()?.isolation.as_deref().map(act)
}

/// Whether the code in force has run into a fatal error. SOAP's own bailouts leave none behind.
pub fn has_crashed() -> bool {
    engine::has_bailed_out() && RequestGlobals::has_fatal_error()
}

/// Takes what the destructors of an ended request's last objects have thrown. An exit there ends nothing.
pub fn check_remains(status: ExitStatus) -> PhpResult {
    Thrown::check().or_else(|thrown| (is_own_exit(&thrown) && !has_crashed()).then(|| status.apply()).ok_or(thrown))
}

/// Whether `thrown` only tells of the cancellation of the code that called `sapi()`.
fn is_hosts_cancellation(thrown: &Thrown) -> bool {
    Class::loaded("amp\\cancelledexception").is_some_and(|class| thrown.value().is_a(class))
        && Current::find().is_some_and(|current| current.is_cancelled())
}

impl Isolation {
    /// It is large, and would be moved several times.
    pub fn new() -> PhpResult<Box<Self>> {
        if !IS_IN_USE.replace(true) {
            late::declare("php/headers.php", include_str!("php/headers.php"))?;
        }
        Ok(Box::new(Self {
            globals: IsolatedGlobals::new().into(),
            limit: TimeLimit::default(),
            scope: RefCell::default(),
            has_shut_down: false.into(),
            status: ExitStatus::current(),
        }))
    }

    /// Runs `page`, and then all that PHP runs at the end of a request, which is in force. Fails with an
    /// exit only if the process is ending. **Suspends.**
    pub fn run(&self, request: &Request, page: impl FnMut() -> PhpResult<Value>) -> PhpResult<Value> {
        let reporting = ErrorReporting::current();
        let goes_on = |outcome: &PhpResult<_>| !outcome.as_ref().is_err_and(Thrown::is_exit);
        let then = |first: PhpResult<Option<Value>>, next: PhpResult<Option<()>>| {
            let is_ended = matches!(next, Ok(None));
            super::both(first, next.map(drop)).map(|result| result.filter(|_| !is_ended))
        };

        let mut outcome = self.step(request, page).or_else(|thrown| self.handle(request, thrown, true));
        if goes_on(&outcome) && LastCalls::has_shutdown_functions() {
            let called = self.step(request, || self.shut_down());
            outcome = then(outcome, called.or_else(|thrown| self.handle(request, thrown, HANDLES_LATE_EXCEPTIONS)));
        }
        if goes_on(&outcome) && (LastCalls::are_any() || RequestGlobals::has_callbacks()) {
            outcome = then(outcome, self.step(request, || super::both(LastCalls::clear(), request.wrap_up())));
        }
        reporting.apply();
        outcome.map(Option::unwrap_or_default)
    }

    /// Calls the shutdown functions, unless that has been begun before. **Suspends.**
    pub fn shut_down(&self) -> PhpResult {
        if self.has_shut_down.replace(true) { Ok(()) } else { LastCalls::call_shutdown_functions() }
    }

    /// Runs `code` in a scope. `None` means that an exit or the time limit has ended it. **Suspends.**
    fn step<T>(&self, request: &Request, mut code: impl FnMut() -> PhpResult<T>) -> PhpResult<Option<T>> {
        let (mut result, mut opener) = (None, None);
        let outcome = core::open_scope(Default::default(), &mut |scope, current| {
            scope.contains_exit.set(true);
            self.scope.replace(Some(scope.clone()));
            self.limit.impose(scope);
            opener = Some(current.task.clone());
            // What the page holds as a task ends with it. A Fiber's task is other Fibers' too.
            let has_own_stack = current.base() == StackId::current();
            let called = if has_own_stack { current.task.locals.apart(&mut code) } else { code() };
            if called.as_ref().is_err_and(|thrown| self.is_pages_exit(request, thrown)) {
                request.client.finish_writing();
            }
            called.map(|value| result = Some(value)).map(|()| Value::null())
        });
        let scope = self.scope.take();
        let is_foreign = opener.is_some_and(|opener| opener.meets_foreign_exit.get());
        match outcome {
            Err(exit) if exit.is_exit() && (is_foreign || !self.is_pages_exit(request, &exit)) => return Err(exit),
            _ if scope.is_some_and(|scope| self.limit.report_if_passed(&scope)) => Thrown::check()?,
            Err(exit) if exit.is_exit() => {}
            outcome => return outcome.map(|_| result),
        }
        self.status.apply();
        Ok(None)
    }

    /// Whether `thrown` is an exit that the request's own code has called, in the process that serves it.
    pub fn is_pages_exit(&self, request: &Request, thrown: &Thrown) -> bool {
        is_own_exit(thrown)
            && WORKERS_EXIT.with_borrow(|exit| exit.is_null() || exit.identity() != thrown.value().identity())
            && !(request.is_inherited() || request.ends_worker.get() || has_crashed())
    }

    /// Gives the exception handler what nothing has caught. What is left fails the request. **Suspends.**
    fn handle<T>(&self, request: &Request, mut thrown: Thrown, may_handle: bool) -> PhpResult<Option<T>> {
        if thrown.is_exit() {
            return Err(thrown);
        }
        if is_hosts_cancellation(&thrown) {
            request.client.leave_unfinished();
        } else if may_handle && LastCalls::has_handler() {
            match self.step(request, || LastCalls::handle(&thrown)) {
                Ok(_) => return Ok(None),
                Err(exit) if exit.is_exit() => return Err(exit),
                Err(failure) => thrown = failure.with_failures([thrown]),
            }
        }
        errors::note_uncaught(&thrown);
        super::both(Err(thrown), Thrown::check())
    }

    /// The exit that stops a page whose client has gone, if it is to stop and the running code is part of it.
    pub fn stop(&self) -> Option<Thrown> {
        let (own, current) = (self.scope.borrow().clone()?, Current::find()?);
        std::iter::successors(current.scope.as_ref(), |scope| scope.parent()).find(|scope| Rc::ptr_eq(scope, &own))?;
        // A native function such as `passthru()` goes on under an exit, until its next wait fails.
        own.cancel(Reason::Ended);
        Some(Thrown::exit())
    }
}
