//! Running an isolated request: it has scopes of its own, and what would end PHP's request ends only this one.

use super::isolation::Isolation;
use super::outcomes::{both, has_crashed, is_own_exit};
use super::serving::Request;
use crate::core::{self, Current};
use crate::engine::fiber::StackId;
use crate::engine::request::errors::{self, ExitStatus};
use crate::engine::request::{LastCalls, RequestGlobals, overrides};
use crate::engine::swap::ErrorReporting;
use crate::engine::{Class, PhpResult, Thrown, Value};

/// Whether PHP gives the exception handler what a shutdown function throws.
const HANDLES_LATE_EXCEPTIONS: bool = cfg!(php83);

pub fn install() {
    errors::watch_for_exits_by_signal();
    overrides::intercept_time_limit(|seconds| {
        Request::with_isolation(|isolation| isolation.limit.set(seconds, isolation.scope.borrow().as_ref())).is_some()
    });
}

/// Takes what the destructors of an ended request's last objects have thrown. An exit there ends nothing.
pub fn check_remains(status: ExitStatus) -> PhpResult {
    match Thrown::check() {
        Err(exit) if is_own_exit(&exit) && !has_crashed() => {
            exit.dismiss();
            status.apply();
            Ok(())
        }
        checked => checked,
    }
}

/// Whether `thrown` only tells of the cancellation of the code that called `sapi()`.
fn is_hosts_cancellation(thrown: &Thrown) -> bool {
    Class::loaded("amp\\cancelledexception").is_some_and(|class| thrown.value().is_a(class))
        && Current::find().is_some_and(|current| current.is_cancelled())
}

impl Isolation {
    /// Runs `page`, and then all that PHP runs at the end of a request, which is in force. Fails with an
    /// exit only if the process is ending. **Suspends.**
    pub fn run(&self, request: &Request, page: impl FnMut() -> PhpResult<Value>) -> PhpResult<Value> {
        let reporting = ErrorReporting::current();
        let goes_on = |outcome: &PhpResult<_>| !outcome.as_ref().is_err_and(Thrown::is_exit);
        let then = |first: PhpResult<Option<Value>>, next: PhpResult<Option<()>>| {
            let is_ended = matches!(next, Ok(None));
            both(first, next.map(drop)).map(|result| result.filter(|_| !is_ended))
        };

        let mut outcome = self.step(request, page).or_else(|thrown| self.handle(request, thrown, true));
        if goes_on(&outcome) && LastCalls::has_shutdown_functions() {
            let called = self.step(request, || self.shut_down());
            outcome = then(outcome, called.or_else(|thrown| self.handle(request, thrown, HANDLES_LATE_EXCEPTIONS)));
        }
        if goes_on(&outcome) && (LastCalls::are_any() || RequestGlobals::has_callbacks()) {
            outcome = then(outcome, self.step(request, || both(LastCalls::clear(), request.wrap_up())));
        }
        reporting.apply();
        outcome.map(Option::unwrap_or_default)
    }

    /// Runs `code` in a scope. `None` means that an exit or the time limit has ended it. **Suspends.**
    fn step<T>(&self, request: &Request, mut code: impl FnMut() -> PhpResult<T>) -> PhpResult<Option<T>> {
        let (mut result, mut opener) = (None, None);
        let outcome = core::open_scope(Default::default(), &mut |scope| {
            let current = Current::anywhere();
            scope.contains_exit.set(true);
            self.scope.replace(Some(scope.clone()));
            self.limit.impose(scope);
            opener = Some(current.task.clone());
            // What the page holds as a task ends with it. A Fiber's task is other Fibers' too.
            let has_own_stack = current.base() == StackId::current();
            let called = if has_own_stack { current.task.locals.apart(&mut code) } else { code() };
            if called.as_ref().is_err_and(|thrown| request.is_pages_exit(thrown)) {
                request.client.finish_writing();
            }
            called.map(|value| result = Some(value)).map(|()| Value::null())
        });
        let scope = self.scope.take();
        let is_foreign = opener.is_some_and(|opener| opener.meets_foreign_exit.get());
        match outcome {
            Err(exit) if exit.is_exit() && (is_foreign || !request.is_pages_exit(&exit)) => return Err(exit),
            outcome if scope.is_some_and(|scope| self.limit.report_if_passed(&scope)) => {
                outcome.map_or_else(Thrown::dismiss, drop);
                Thrown::check()?;
            }
            Err(exit) if exit.is_exit() => exit.dismiss(),
            outcome => return outcome.map(|_| result),
        }
        self.status.apply();
        Ok(None)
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
        both(Err(thrown), Thrown::check())
    }
}
