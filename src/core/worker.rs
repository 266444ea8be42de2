//! Spawning tasks, and the pool of fibers that run them.

use super::per_task;
use super::run_queue::{Job, Ready};
use super::task::{Assignment, State};
use super::{CancelScope, Child, Current, NewTask, Scheduler, Supervisor, Task, get};
use crate::engine::fiber::{self, OwnedFiber, Stack, Work};
use crate::engine::swap::{self, ErrorReporting, LastErrors};
use crate::engine::{PhpResult, Site, Slot, Thrown, Value};
use std::rc::Rc;

/// Fibers beyond this many are unmapped as soon as they have nothing to do.
const IDLE_FIBERS: usize = 1024;

/// The supervisor of callbacks, which belong to no scope.
struct Callbacks(Rc<CancelScope>);

impl Supervisor for Callbacks {
    fn cancel_scope(&self) -> &Rc<CancelScope> {
        &self.0
    }

    fn finished(&self, _: Value, outcome: PhpResult<Value>) -> PhpResult {
        outcome.map(drop)
    }
}

impl NewTask {
    /// Without a spawner it inherits no locals.
    pub fn new(
        spawner: Option<&Current>,
        supervisor: Rc<dyn Supervisor>,
        closure: Value,
        argument: Option<Value>,
        ticket: Value,
    ) -> Self {
        if spawner.is_some() {
            get().let_go();
        }
        let (site, id) = (Site::current(), get().next_serial());
        if let Some(spawner) = spawner {
            spawner.task.last_spawn.set(id);
        }
        Self {
            assignment: Assignment { supervisor, ticket, site, id, spawner: spawner.map_or(0, |it| it.task.id()) },
            closure,
            argument,
            locals: spawner.map(|spawner| spawner.locals().for_child(Child::Task)).unwrap_or_default(),
            error_reporting: ErrorReporting::current(),
            collects_xml_errors: swap::collects_xml_errors(),
        }
    }
}

/// What a worker keeps on its own stack while it runs a task.
struct Started {
    scope: Rc<CancelScope>,
    closure: Value,
    argument: Option<Value>,
}

impl Task {
    /// Whether this task is running a task that was spawned directly in `scope`.
    pub(super) fn belongs_to(&self, scope: &Rc<CancelScope>) -> bool {
        self.spawned_in.get() == Some(scope.id)
    }
}

struct Worker;

impl Work for Worker {
    fn run() -> PhpResult {
        let (scheduler, task) = (get(), Stack::with_current(Task::of).expect("`hire` has attached it"));
        // SAFETY: whoever can resume this fiber owns its task. A count of our own would never be given
        // back by a fiber that is discarded while idle.
        unsafe { Rc::decrement_strong_count(Rc::as_ptr(&task)) };
        let task = std::mem::ManuallyDrop::new(task);
        let outcome = scheduler.work(&task);
        Stack::with_current(|stack| stack.clear(Slot::Task));
        scheduler.alert_event_loop();
        outcome
    }
}

impl Scheduler {
    /// Queues `task`. It starts when the running code next waits.
    pub fn spawn(&self, task: NewTask) {
        task.assignment.supervisor.cancel_scope().live.update(|live| live + 1);
        self.enqueue(|| Ready::New(task));
    }

    /// Runs a closure as a task of its own, outside any scope. Whoever happens to trigger a callback
    /// must not draw it into their own transaction or web request, so it inherits nothing.
    pub fn queue_callback(&self, callback: Value) {
        self.spawn(NewTask::new(None, Rc::new(Callbacks(self.top())), callback, None, Value::null()));
    }

    /// An idle worker, or a new one. Resuming it starts the tasks at the front of the queue.
    pub(super) fn hire(&self) -> PhpResult<Rc<Task>> {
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
        let task = Rc::new(Task { fiber: Some(fiber), ..Task::default() });
        if let Some(fiber) = task.fiber.as_ref() {
            // SAFETY: the task owns the fiber, and so outlives its stack.
            unsafe { task.attach(fiber.fiber().stack()) };
        }
        Ok(task)
    }

    /// Whether the job at the front of the queue is a start, and the budget allows it.
    pub(super) fn is_start_due(&self) -> bool {
        self.budget.get() > 0 && matches!(self.queue.borrow().jobs.front(), Some(Job::Start))
    }

    pub(super) fn next_start(&self) -> Option<NewTask> {
        self.is_start_due().then(|| {
            let mut queue = self.queue.borrow_mut();
            queue.jobs.pop_front();
            self.budget.update(|budget| budget - 1);
            queue.unstarted.pop_front()
        })?
    }

    /// A worker's life: tasks that do not wait run one after another, with no switch between them.
    fn work(&self, task: &Rc<Task>) -> PhpResult {
        let fiber = task.fiber.as_ref().expect("a worker has a fiber");
        loop {
            let pooled = self.idle.borrow_mut().pop_if(|idle| Rc::ptr_eq(idle, task));
            let own = pooled.unwrap_or_else(|| task.clone());
            while self.is_start_due() {
                let outcome = self.run_next_task(task);
                // PHP code may have keyed data on this Fiber, which the next task must not find.
                if outcome.is_err()
                    || task.is_dying.get()
                    || task.state.get() == State::Abandoned
                    || fiber.is_known_to_php()
                {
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
    fn run_next_task(&self, task: &Rc<Task>) -> PhpResult {
        let Some(started) = self.assign(task) else {
            return Ok(());
        };
        let outcome = started.closure.call(started.argument.as_slice());
        self.dismiss(task, started, outcome)
    }

    // These two are kept out of `work`, whose frame every parked task pays for.
    #[inline(never)]
    fn assign(&self, task: &Rc<Task>) -> Option<Started> {
        let NewTask { assignment, closure, argument, locals, error_reporting, collects_xml_errors } =
            self.next_start()?;
        let scope = assignment.supervisor.cancel_scope().clone();
        if !assignment.supervisor.wants(&assignment.ticket) {
            self.lose(assignment);
            return None;
        }
        if scope.has_expired() {
            self.keep_uncaught(self.conclude(assignment, Err(Thrown::unwinding())));
            return None;
        }
        task.id.set(assignment.id);
        task.spawned_in.set(Some(scope.id));
        task.state.set(State::Running);
        task.abandonments.set(self.abandonments.get());
        task.interruptions.borrow_mut().clear();
        task.clean_up.set(None);
        task.last_spawn.set(0);
        task.calls_without_wait.set(0);
        task.busy_since.set(None);
        task.assignment.replace(Some(assignment));
        task.scope.replace((!Rc::ptr_eq(&scope, &self.top.borrow())).then(|| scope.clone()));
        task.ticket.set(Some(scope.started.borrow_mut().push(task.clone())));
        error_reporting.apply();
        if collects_xml_errors {
            swap::collect_xml_errors(true);
        }
        task.locals.start(locals);
        per_task::begin_task();
        Some(Started { scope, closure, argument })
    }

    #[inline(never)]
    fn dismiss(&self, task: &Rc<Task>, started: Started, outcome: PhpResult<Value>) -> PhpResult {
        let Started { scope, closure, argument } = started;
        // What the closure held is released as part of the task, and so fails with it.
        drop((closure, argument));
        let outcome = task.locals.end(Thrown::check().map_err(|late| late.superseding(&outcome)).and(outcome));
        self.let_go();
        LastErrors::clear();
        if let Some(ticket) = task.ticket.take() {
            scope.started.borrow_mut().remove(ticket);
        }
        task.scope.take();
        // In a forked child, PHP code can resume a task that it suspended and that has been given up.
        let Some(assignment) = task.take_assignment() else {
            return per_task::end_task().and(outcome).err().filter(Thrown::is_exit).map_or(Ok(()), Err);
        };
        let concluded = self.conclude(assignment, outcome);
        let released = fiber::without_switching(per_task::end_task);
        concluded.and(self.keep_unless_exit(released)).or_else(|exit| {
            if task.is_dying.get() {
                exit.dismiss();
                Ok(())
            } else {
                self.contain_exit(&scope, exit)
            }
        })
    }

    /// Reports the end of a task. Fails only with an exit.
    pub(super) fn conclude(&self, task: Assignment, outcome: PhpResult<Value>) -> PhpResult {
        task.supervisor.cancel_scope().live.update(|live| live - 1);
        self.thaw_after(task.id);
        if self.is_excluding() {
            self.note_member(task.id, None);
        }
        let outcome = outcome.map_err(|thrown| task.supervisor.cancel_scope().ending_expiry(thrown));
        if let Some(thrown) = outcome.as_ref().err() {
            task.supervisor.note_failure(&task.ticket, &task.site, thrown);
        }
        let reported = match outcome {
            Err(exit) if exit.is_exit() => Err(exit),
            // The task is in no scope by now, so the destructors of its result must not wait.
            outcome => fiber::without_switching(|| task.supervisor.finished(task.ticket, outcome)),
        };
        self.keep_unless_exit(Thrown::check().and(reported))
    }

    fn keep_unless_exit(&self, outcome: PhpResult) -> PhpResult {
        match outcome {
            Err(exit) if exit.is_exit() => Err(exit),
            outcome => {
                self.keep_uncaught(outcome);
                Ok(())
            }
        }
    }

    pub(super) fn lose(&self, task: Assignment) {
        task.supervisor.cancel_scope().live.update(|live| live - 1);
        task.supervisor.lost(task.ticket);
        self.keep_uncaught(Thrown::check());
    }

    /// Leaves an error that has no caller to whoever turns the loop.
    pub fn keep_uncaught<T>(&self, result: PhpResult<T>) {
        if let Err(thrown) = result {
            self.uncaught.replace(Some(thrown.superseding(&self.uncaught.take().map_or(Ok(()), Err))));
            self.alert_event_loop();
        }
    }
}
