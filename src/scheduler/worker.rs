//! Tasks, and the pool of fibers that run them.

use super::inherit::{Heir, Inherited};
use super::strand::State;
use super::{Job, Node, Scheduler, Strand, get};
use crate::cache::Footprint;
use crate::engine::fiber::{self, Context, OwnedFiber, Slot, Work};
use crate::engine::{Frame, PhpResult, Site, Thrown, Value};
use std::ptr;
use std::rc::Rc;

/// Fibers beyond this many are unmapped as soon as they have nothing to do.
const IDLE_FIBERS: usize = 1024;

/// Whoever a task reports to. `ticket` is what the task was given for it.
pub trait Supervisor {
    fn node(&self) -> &Rc<Node>;

    /// Whether a task whose turn has come should still start.
    fn wants(&self, _ticket: &Value) -> bool {
        true
    }

    /// The task ended. Must not wait. An error is thrown where the loop turns.
    fn finished(&self, ticket: Value, outcome: PhpResult<Value>) -> PhpResult;

    /// The task will never end in this process.
    fn lost(&self, _ticket: Value) {}
}

/// The supervisor of callbacks, which belong to no scope.
pub(super) struct Callbacks(pub Rc<Node>);

impl Supervisor for Callbacks {
    fn node(&self) -> &Rc<Node> {
        &self.0
    }

    fn finished(&self, _: Value, outcome: PhpResult<Value>) -> PhpResult {
        outcome.map(drop)
    }
}

/// The part of a task that lasts while it runs.
pub(super) struct Assignment {
    pub supervisor: Rc<dyn Supervisor>,
    pub ticket: Value,
    pub site: Site,
    pub serial: u64,
}

/// A task that has not started. It holds no fiber.
pub struct Task {
    pub(super) assignment: Assignment,
    closure: Value,
    argument: Option<Value>,
    pub(super) inherited: Inherited,
}

impl Task {
    #[inline]
    pub fn new(supervisor: Rc<dyn Supervisor>, closure: Value, argument: Option<Value>, ticket: Value) -> Self {
        let (site, serial) = (Frame::current().site(), get().next_serial());
        Self {
            assignment: Assignment { supervisor, ticket, site, serial },
            closure,
            argument,
            inherited: Inherited::capture(),
        }
    }
}

/// What a worker keeps on its own stack while it runs a task.
struct Started {
    node: Rc<Node>,
    closure: Value,
    argument: Option<Value>,
    heir: Heir,
}

impl Strand {
    /// Whether this strand is running a task that was spawned directly in `scope`.
    #[inline]
    pub(super) fn belongs_to(&self, scope: &Rc<Node>) -> bool {
        self.assignment.borrow().as_ref().is_some_and(|task| Rc::ptr_eq(task.supervisor.node(), scope))
    }
}

struct Worker;

impl Work for Worker {
    fn run() -> PhpResult {
        let (scheduler, context) = (get(), Context::current());
        // SAFETY: whoever can resume this fiber owns its strand. A count of our own would never be
        // given back by a fiber that is discarded while idle.
        let strand = std::mem::ManuallyDrop::new(unsafe { Rc::from_raw(context.get::<Strand>(Slot::Strand)) });
        let outcome = scheduler.work(&strand);
        context.set(Slot::Strand, ptr::null::<Strand>());
        scheduler.alert_host();
        outcome
    }
}

impl Scheduler {
    /// Queues `task`. It starts when the running code next waits.
    #[inline]
    pub fn spawn(&self, task: Task) {
        task.assignment.supervisor.node().live.update(|live| live + 1);
        self.unstarted.borrow_mut().push_back(task);
        self.enqueue(Job::Start);
    }

    /// An idle worker, or a new one. Resuming it starts the tasks at the front of the queue.
    #[inline]
    pub(super) fn hire(&self) -> PhpResult<Rc<Strand>> {
        if let Some(idle) = self.idle.borrow_mut().pop() {
            return Ok(idle);
        }
        let fiber = OwnedFiber::new::<Worker>().map_err(|cause| {
            Thrown::error(&format!(
                "Cannot start a task, for lack of a fiber stack. The limits are vm.max_map_count \
                 and RLIMIT_AS (ulimit -v); fiber.stack_size sets the size. {}",
                cause.message()
            ))
        })?;
        let context = fiber.fiber().context();
        let strand = Rc::new(Strand { fiber: Some(fiber), ..Strand::default() });
        context.set(Slot::Strand, Rc::as_ptr(&strand));
        Ok(strand)
    }

    /// Whether the job at the front of the queue is a start, and the budget allows it.
    #[inline]
    pub(super) fn is_start_due(&self) -> bool {
        self.budget.get() > 0 && matches!(self.queue.borrow().front(), Some(Job::Start))
    }

    #[inline]
    pub(super) fn next_start(&self) -> Option<Task> {
        self.is_start_due().then(|| {
            self.queue.borrow_mut().pop_front();
            self.budget.update(|budget| budget - 1);
            self.unstarted.borrow_mut().pop_front()
        })?
    }

    /// A worker's life: tasks that do not wait run one after another, with no switch between them.
    fn work(&self, strand: &Rc<Strand>) -> PhpResult {
        let fiber = strand.fiber.as_ref().expect("a worker has a fiber");
        loop {
            let pooled = self.idle.borrow_mut().pop_if(|idle| Rc::ptr_eq(idle, strand));
            let own = pooled.unwrap_or_else(|| strand.clone());
            while self.is_start_due() {
                let outcome = self.run_next_task(strand);
                // PHP code may have keyed data on this Fiber, which the next task must not find.
                if outcome.is_err() || strand.is_dying.get() || strand.is_abandoned() || fiber.is_known_to_php() {
                    self.retired.borrow_mut().push(own);
                    return outcome;
                }
            }
            if self.idle.borrow().len() >= IDLE_FIBERS || self.shutting_down.get() {
                self.retired.borrow_mut().push(own);
                return Ok(());
            }
            self.idle.borrow_mut().push(own);
            self.stop(fiber);
        }
    }

    /// Fails only with an exit, which ends the worker and goes on in whoever resumed it.
    #[inline(always)]
    fn run_next_task(&self, strand: &Rc<Strand>) -> PhpResult {
        let Some(started) = self.assign(strand) else {
            return Ok(());
        };
        let outcome = started.closure.call(started.argument.as_slice());
        self.dismiss(strand, started, outcome)
    }

    // These two are kept out of `work`, whose frame every parked task pays for.
    #[inline(never)]
    fn assign(&self, strand: &Rc<Strand>) -> Option<Started> {
        let Task { assignment, closure, argument, inherited } = self.next_start()?;
        let node = assignment.supervisor.node().clone();
        if !assignment.supervisor.wants(&assignment.ticket) {
            self.lose(assignment);
            return None;
        }
        strand.serial.set(assignment.serial);
        strand.state.set(State::Running);
        strand.last_cancellation.set(0);
        strand.calls_without_wait.set(0);
        strand.busy_since.set(None);
        strand.assignment.replace(Some(assignment));
        strand.scope.replace((!Rc::ptr_eq(&node, &self.top)).then(|| node.clone()));
        strand.footprint.replace(Footprint { closure: closure.identity(), ..Footprint::default() });
        node.started.add(strand);
        Some(Started { node, closure, argument, heir: inherited.apply(strand) })
    }

    #[inline(never)]
    fn dismiss(&self, strand: &Rc<Strand>, started: Started, outcome: PhpResult<Value>) -> PhpResult {
        let Started { node, closure, argument, heir } = started;
        // What the closure held is released as part of the task, and so fails with it.
        drop((closure, argument));
        let outcome = heir.end(strand, Thrown::check().map_err(|late| late.superseding(&outcome)).and(outcome));
        node.started.remove(strand);
        strand.scope.take();
        // In a forked child, PHP code can resume a task that it suspended and that has been given up.
        let Some(assignment) = strand.assignment.take() else {
            return outcome.err().filter(Thrown::is_exit).map_or(Ok(()), Err);
        };
        self.conclude(assignment, outcome).or_else(|exit| if strand.is_dying.get() { Ok(()) } else { Err(exit) })
    }

    /// Reports the end of a task. Fails only with an exit.
    #[inline]
    pub(super) fn conclude(&self, task: Assignment, outcome: PhpResult<Value>) -> PhpResult {
        task.supervisor.node().live.update(|live| live - 1);
        self.thaw_after(task.serial);
        let reported = match outcome {
            Err(exit) if exit.is_exit() => Err(exit),
            // The task is in no scope by now, so the destructors of its result must not wait.
            outcome => fiber::without_switching(|| task.supervisor.finished(task.ticket, outcome)),
        };
        match Thrown::check().and(reported) {
            Err(exit) if exit.is_exit() => Err(exit),
            reported => {
                self.keep_uncaught(reported);
                Ok(())
            }
        }
    }

    #[cold]
    pub(super) fn lose(&self, task: Assignment) {
        task.supervisor.node().live.update(|live| live - 1);
        task.supervisor.lost(task.ticket);
        self.keep_uncaught(Thrown::check());
    }

    /// Leaves an error that has no caller to whoever turns the loop.
    #[inline]
    pub fn keep_uncaught<T>(&self, result: PhpResult<T>) {
        if let Err(thrown) = result {
            self.uncaught.set(Some(thrown.superseding(&self.uncaught.take().map_or(Ok(()), Err))));
            self.alert_host();
        }
    }
}
