//! An open scope: running its body, hearing from its tasks, and joining them.

use super::collector::Collector;
use super::futures;
use super::outcome::{Failures, note_spawn};
use crate::atomic;
use crate::core::{self, CancelScope, Child, Current, Limits, Reason, Supervisor, Wait};
use crate::engine::method::{Method, Type};
use crate::engine::{self, Args, PhpResult, Site, Thrown, Value};
use crate::shims::require_shims;
use crate::{interop, method, request_local};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A join goes on after failures of the loop itself, but not for ever.
const LOOP_FAILURES: u32 = 100;

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"cancel", cancel, [(c"id", Type::INT), (c"reason", Type::class(c"Throwable"))], [], Type::VOID),
];

request_local! {
    /// The open scopes that follow a caller's `Cancellation`.
    static LINKED: RefCell<FxHashMap<u64, Rc<CancelScope>>>;
    /// What is to be called when a scope has ended, by its id.
    static ENDINGS: RefCell<FxHashMap<u64, Vec<Value>>>;
}

/// Called by the subscription to a caller's `Cancellation`.
fn cancel(args: &Args) -> PhpResult<Value> {
    let id = args.int(0, "int")? as u64;
    let exception = Thrown::from_value(args.any(1).clone()).ok_or_else(|| args.wrong_type(1, "Throwable"))?;
    if let Some(scope) = LINKED.with_borrow(|linked| linked.get(&id).cloned()) {
        scope.cancel(Reason::Requested(exception.chain().collect()));
    }
    Ok(Value::null())
}

pub struct Scope {
    pub cancel_scope: Rc<CancelScope>,
    pub failures: Failures,
    /// Takes the results of the tasks that `map`, `settle` or `first` started.
    collector: Option<Rc<Collector>>,
    is_joining: Cell<bool>,
    is_exiting: Cell<bool>,
}

/// A task's ticket is null, its future, or else belongs to the collector.
fn is_collected(ticket: &Value) -> bool {
    !ticket.is_null() && ticket.class().is_none()
}

impl Supervisor for Scope {
    fn cancel_scope(&self) -> &Rc<CancelScope> {
        &self.cancel_scope
    }

    fn wants(&self, ticket: &Value) -> bool {
        let is_too_late = self.collector.as_ref().is_some_and(|collector| collector.is_decided());
        !(self.is_exiting.get() || is_too_late && is_collected(ticket))
    }

    fn note_failure(&self, ticket: &Value, site: &Site, thrown: &Thrown) {
        let collector = self.collector.as_ref().filter(|_| is_collected(ticket));
        note_spawn(thrown, collector.map_or("spawn", |collector| collector.method()), site);
    }

    fn finished(&self, ticket: Value, outcome: PhpResult<Value>) -> PhpResult {
        let reported = match &self.collector {
            Some(collector) if is_collected(&ticket) => collector.collect(&self.cancel_scope, &ticket, outcome),
            _ if ticket.is_null() => outcome.map(drop),
            _ => futures::complete(&ticket, outcome),
        };
        // Releasing a result runs its destructors, whose failures are the task's.
        drop(ticket);
        let record = |thrown: Thrown| {
            if thrown.is_exit() {
                return Err(thrown);
            }
            self.failures.record(&self.cancel_scope, thrown, false);
            Ok(())
        };
        let released = Thrown::check();
        reported.or_else(record)?;
        released.or_else(record)?;
        self.notify_if_joined();
        Ok(())
    }

    fn lost(&self, ticket: Value) {
        if self.wants(&ticket) && !ticket.is_null() {
            let error = Thrown::error("The task stayed with the parent process when it forked");
            match &self.collector {
                Some(collector) if is_collected(&ticket) => collector.lose(error),
                _ => drop(futures::complete(&ticket, Err(error))),
            }
        }
        self.notify_if_joined();
    }
}

impl Scope {
    fn notify_if_joined(&self) {
        if self.is_joining.get() && self.cancel_scope.live_tasks() == 0 {
            self.cancel_scope.notify_opener();
        }
    }

    /// Returns only when no task is left. Fails only with an exit. **Suspends.**
    fn join(&self) -> PhpResult {
        self.is_joining.set(true);
        let failures = &core::get().loop_failures;
        let limit = failures.get().saturating_add(LOOP_FAILURES);
        while self.cancel_scope.live_tasks() > 0 {
            // Found anew, because a library's Fiber may have moved to another task with the body.
            match Current::anywhere().wait(&Wait { joins: true, ..Wait::default() }) {
                Ok(_) => {}
                Err(exit) if exit.is_exit() => return Err(exit),
                Err(thrown) => {
                    self.failures.record(&self.cancel_scope, thrown, false);
                    if failures.get() >= limit {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn run(
        self: &Rc<Self>,
        current: &Current,
        body: impl FnOnce(&Rc<Self>, &Current) -> PhpResult<Value>,
    ) -> PhpResult<Value> {
        self.cancel_scope.can_join.set(current.can_switch());
        let returned = self.cancel_scope.refresh().and_then(|()| body(self, current));
        let returned = returned.map_err(|thrown| self.cancel_scope.ending_expiry(thrown));
        let joined = match &returned {
            Err(exit) if exit.is_exit() => Err(exit.clone()),
            Err(thrown) => {
                self.failures.record(&self.cancel_scope, thrown.clone(), true);
                self.join()
            }
            Ok(_) => self.join(),
        };
        if self.cancel_scope.live_tasks() > 0 {
            self.is_exiting.set(true);
            core::get().unwind(&self.cancel_scope);
        }
        joined?;
        if let Some(reason) = self.cancel_scope.reason().filter(|_| self.cancel_scope.has_expired()) {
            return Err(self.failures.take().unwrap_or_else(|| reason.exception()));
        }
        self.failures.take().map_or(returned, Err)
    }
}

/// Refuses a task that its scope could never wait for, and has libraries made ready for the first.
pub fn before_spawn(cancel_scope: &CancelScope) -> PhpResult {
    if !cancel_scope.can_join.get() {
        return Err(Thrown::fiber_error(
            "Cannot start a task: this scope was opened where PHP forbids switching fibers",
        ));
    }
    if cancel_scope.has_spawned.replace(true) { Ok(()) } else { prepare(cancel_scope) }
}

#[cold]
fn prepare(cancel_scope: &CancelScope) -> PhpResult {
    let mut endings = Vec::new();
    let outcome = atomic::prepare(&mut endings);
    if !endings.is_empty() {
        ENDINGS.with_borrow_mut(|all| all.insert(cancel_scope.id, endings));
    }
    outcome
}

fn undo_preparation(cancel_scope: &CancelScope, result: PhpResult<Value>) -> PhpResult<Value> {
    let endings = ENDINGS.with_borrow_mut(|all| all.remove(&cancel_scope.id));
    let mut due = endings.iter().flatten().filter(|_| !result.as_ref().is_err_and(Thrown::is_exit));
    due.try_for_each(|ending| ending.call(&[]).map(drop)).map_err(|late| late.superseding(&result))?;
    result
}

/// Opens a scope, runs `body` in it and joins its tasks. **Suspends.**
pub fn open(
    limits: Limits,
    collector: Option<Rc<Collector>>,
    body: impl FnOnce(&Rc<Scope>, &Current) -> PhpResult<Value>,
) -> PhpResult<Value> {
    interop::note_scope_use();
    let scheduler = core::get();
    require_shims()?;
    interop::refuse_foreign_coroutine()?;
    let outer = Current::find();
    let source = limits.source.clone();
    let cancel_scope = CancelScope::open(outer.as_ref().and_then(|current| current.scope.as_ref()), limits);
    let is_atomic = atomic::open_scope(&cancel_scope, outer.as_ref());
    let scope = Rc::new(Scope {
        cancel_scope: cancel_scope.clone(),
        failures: Failures::default(),
        collector,
        is_joining: false.into(),
        is_exiting: false.into(),
    });
    cancel_scope.supervisor.replace(Some(scope.clone()));

    let run = || {
        let run_body = || {
            let outer_locals = outer.as_ref().map_or(scheduler.outside(), Current::locals);
            scheduler.within(&cancel_scope, |current| {
                atomic::enter_scope(current, is_atomic);
                if outer.as_ref().is_some_and(|outer| outer.scope.is_some() && Rc::ptr_eq(&outer.task, &current.task)) {
                    return scope.run(current, |scope, current| {
                        let returned = body(scope, current);
                        current.task.locals.leave(cancel_scope.id);
                        returned
                    });
                }
                // The body of an outermost scope is a task of its own.
                current.task.locals.start(outer_locals.for_child(Child::Body));
                let outcome = scope.run(current, |scope, current| current.task.locals.end(body(scope, current)));
                scheduler.let_go();
                outcome
            })
        };
        if source.is_null() { run_body() } else { following(&source, &cancel_scope, run_body) }
    };
    let result = if outer.is_some() {
        run()
    } else {
        scheduler.alert_event_loop_anew();
        engine::on_bailout(run, || core::get().abandon())
    };
    cancel_scope.close();
    let result = undo_preparation(&cancel_scope, result);
    let result = if outer.is_none() {
        core::per_task::rest_if_idle();
        Thrown::check().map_err(|late| late.superseding(&result)).and(result)
    } else {
        result
    };
    if let Some(outer) = outer.as_ref().filter(|outer| outer.has_expired()) {
        return leave_into_expired(outer, &cancel_scope, result);
    }

    // Callbacks of futures and cancellations would otherwise wait for the next scope.
    if outer.is_none() && scheduler.has_queued_jobs() && !result.as_ref().is_err_and(Thrown::is_exit) {
        let current = Current::anywhere();
        if current.can_switch() {
            current.give_way().map_err(|late| late.superseding(&result))?;
        }
    }
    result
}

/// Goes on unwinding the code around a scope that has ended, unless that was a shield in a `finally` block.
fn leave_into_expired(outer: &Current, ended: &CancelScope, result: PhpResult<Value>) -> PhpResult<Value> {
    let is_cleaning_up = outer.has_been_unwound() && !ended.has_expired();
    let unwinding = outer.expiry();
    match result {
        Err(exit) if exit.is_exit() => Err(exit),
        Ok(value) if is_cleaning_up => Ok(value),
        // An exception would take the place of the unwinding, and could be caught. So the scope gets it.
        result => {
            let supervisor = outer.scope.as_ref().and_then(|scope| scope.supervisor.borrow().clone());
            supervisor.map_or(Ok(()), |it| it.finished(Value::null(), result)).and(Err(unwinding))
        }
    }
}

/// Runs `body` while `cancel_scope` is subscribed to `cancellation`.
fn following(
    cancellation: &Value,
    cancel_scope: &Rc<CancelScope>,
    body: impl FnOnce() -> PhpResult<Value>,
) -> PhpResult<Value> {
    LINKED.with_borrow_mut(|linked| linked.insert(cancel_scope.id, cancel_scope.clone()));
    let link =
        futures::helpers().and_then(|glue| glue.call("link", &[cancellation.clone(), (cancel_scope.id as i64).into()]));
    let result = link.and_then(|subscription| {
        let result = body();
        cancellation.call_method("unsubscribe", &[subscription]).map_err(|late| late.superseding(&result))?;
        result
    });
    LINKED.with_borrow_mut(|linked| linked.remove(&cancel_scope.id));
    result
}
