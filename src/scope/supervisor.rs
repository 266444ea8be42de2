//! An open scope: running its body, hearing from its tasks, and joining them.

use super::fan_out::Collector;
use super::futures;
use super::outcome::Failures;
use crate::engine::{self, PhpResult, Thrown, Value};
use crate::hooks::{self, Tenant};
use crate::library;
use crate::reactor::Instant;
use crate::scheduler::{self, Here, Node, Reason, Supervisor, Wait};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A join goes on after errors from the loop itself, but not for ever.
const JOIN_ERRORS: usize = 100;

thread_local! {
    /// The open scopes that follow a caller's `Cancellation`.
    static LINKED: RefCell<FxHashMap<u64, Rc<Node>>> = RefCell::default();
}

pub fn reset() {
    LINKED.take();
}

/// Called by the subscription to a caller's `Cancellation`.
pub fn cancel_by_id(id: u64, exception: &Thrown) {
    if let Some(node) = LINKED.with_borrow(|linked| linked.get(&id).cloned()) {
        node.cancel(Reason::Requested(exception.chain().collect()));
    }
}

#[derive(Default)]
pub struct Options<'a> {
    pub deadline: Option<Instant>,
    pub cancellation: Option<&'a Value>,
    pub is_shield: bool,
    pub collector: Option<Rc<Collector>>,
}

pub struct Scope {
    pub node: Rc<Node>,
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
    fn node(&self) -> &Rc<Node> {
        &self.node
    }

    fn wants(&self, ticket: &Value) -> bool {
        let is_too_late = self.collector.as_ref().is_some_and(|collector| collector.is_decided());
        !(self.is_exiting.get() || is_too_late && is_collected(ticket))
    }

    fn finished(&self, ticket: Value, outcome: PhpResult<Value>) -> PhpResult {
        let reported = match &self.collector {
            Some(collector) if is_collected(&ticket) => collector.collect(self, &ticket, outcome),
            _ if ticket.is_null() => outcome.map(drop),
            _ => futures::complete(&ticket, outcome),
        };
        // Releasing a result runs its destructors, whose failures are the task's.
        drop(ticket);
        for thrown in [reported.err(), Thrown::check().err()].into_iter().flatten() {
            if thrown.is_exit() {
                return Err(thrown);
            }
            self.failures.record(&self.node, thrown, false);
        }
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
        if self.is_joining.get() && self.node.live_tasks() == 0 {
            self.node.notify_opener();
        }
    }

    /// Returns only when no task is left. Fails only with an exit. **Suspends.**
    fn join(&self) -> PhpResult {
        self.is_joining.set(true);
        let mut errors = 0;
        while self.node.live_tasks() > 0 && errors < JOIN_ERRORS {
            // Found anew, because a library's Fiber may have moved to another task with the body.
            match Here::anywhere().wait(&Wait { joins: true, ..Wait::default() }) {
                Ok(_) => {}
                Err(exit) if exit.is_exit() => return Err(exit),
                Err(thrown) => {
                    self.failures.record(&self.node, thrown, false);
                    errors += 1;
                }
            }
        }
        Ok(())
    }

    fn run(self: &Rc<Self>, here: &Here, body: impl FnOnce(&Rc<Self>, &Here) -> PhpResult<Value>) -> PhpResult<Value> {
        self.node.can_join.set(here.can_switch());
        let returned = self.node.refresh().and_then(|()| body(self, here));
        let joined = match &returned {
            Err(exit) if exit.is_exit() => Err(exit.clone()),
            Err(thrown) => {
                self.failures.record(&self.node, thrown.clone(), true);
                self.join()
            }
            Ok(_) => self.join(),
        };
        if self.node.live_tasks() > 0 {
            self.is_exiting.set(true);
            scheduler::get().unwind(&self.node);
        }
        joined?;
        self.failures.take().map_or(returned, Err)
    }
}

/// Refuses a task that its scope could never wait for.
#[inline]
pub fn check_can_join(node: &Node) -> PhpResult {
    if node.can_join.get() {
        return Ok(());
    }
    Err(Thrown::fiber_error("Cannot start a task: this scope was opened where PHP forbids switching fibers"))
}

/// Opens a scope, runs `body` in it and joins its tasks. **Suspends.**
pub fn open(options: Options, body: impl FnOnce(&Rc<Scope>, &Here) -> PhpResult<Value>) -> PhpResult<Value> {
    library::note_scope_use();
    let scheduler = scheduler::get();
    hooks::require_shims()?;
    let outer = Here::find();
    let source = options.cancellation.cloned().unwrap_or_default();
    let node =
        Node::open(outer.as_ref().and_then(|here| here.scope.as_ref()), options.is_shield, options.deadline, source);
    let scope = Rc::new(Scope {
        node: node.clone(),
        failures: Failures::default(),
        collector: options.collector,
        is_joining: false.into(),
        is_exiting: false.into(),
    });
    node.supervisor.replace(Some(scope.clone()));

    let run = || {
        let is_new = |here: &Here| {
            !outer.as_ref().is_some_and(|outer| outer.scope.is_some() && Rc::ptr_eq(&outer.strand, &here.strand))
        };
        let run_body = || {
            let bequest = outer
                .as_ref()
                .is_none_or(|outer| outer.scope.is_none() || !outer.is_task())
                .then(Tenant::inheritance)
                .flatten();
            scheduler.within(&node, |here| {
                if !is_new(here) {
                    return scope.run(here, body);
                }
                // To its connections, the body of an outermost scope is a task.
                here.strand.tenant.replace(bequest);
                scope.run(here, |scope, here| Tenant::evict(&here.strand, body(scope, here)))
            })
        };
        match options.cancellation {
            Some(cancellation) => following(cancellation, &node, run_body),
            None => run_body(),
        }
    };
    let result = if outer.is_some() {
        run()
    } else {
        scheduler.realert_host();
        engine::on_bailout(run, || scheduler::get().abandon())
    };
    node.close();

    // Callbacks of futures and cancellations would otherwise wait for the next scope.
    if outer.is_none() && scheduler.has_queued_jobs() && !result.as_ref().is_err_and(Thrown::is_exit) {
        let here = Here::anywhere();
        if here.can_switch() {
            here.wait(&Wait { yields: true, ..Wait::default() }).map_err(|late| late.superseding(&result))?;
        }
    }
    result
}

/// Runs `body` while `node` is subscribed to `cancellation`.
fn following(cancellation: &Value, node: &Rc<Node>, body: impl FnOnce() -> PhpResult<Value>) -> PhpResult<Value> {
    LINKED.with_borrow_mut(|linked| linked.insert(node.id(), node.clone()));
    let link =
        library::futures().and_then(|glue| glue.call("link", &[cancellation.clone(), (node.id() as i64).into()]));
    let result = link.and_then(|subscription| {
        let result = body();
        cancellation.call_method("unsubscribe", &[subscription]).map_err(|late| late.superseding(&result))?;
        result
    });
    LINKED.with_borrow_mut(|linked| linked.remove(&node.id()));
    result
}
