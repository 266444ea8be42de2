//! Finding the task and the scope that the running code is in.

use super::layers::layers;
use super::task::State;
use super::{CancelScope, Locals, Scheduler, Task, existing, get};
use crate::engine::FrameId;
use crate::engine::Slot;
use crate::engine::fiber::{self, Stack, StackId};
use std::rc::Rc;

/// Who runs other code while the task waits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runner {
    /// Whoever resumed its fiber, which is one of ours.
    Resumer,
    /// The task itself, by turning the loop; or the event loop that is in charge, if one is.
    Itself,
    /// The event loop with this index, whose coroutine it is.
    EventLoop(u8),
}

/// The running code, as a waiter.
#[derive(Clone)]
pub struct Current {
    pub task: Rc<Task>,
    pub scope: Option<Rc<CancelScope>>,
    pub(super) runner: Runner,
    /// Saves looking it up, which for a thread's own storage is a call.
    pub(super) scheduler: &'static Scheduler,
    /// The stack that stops when it waits, with all the Fibers that this is running.
    pub(super) base: StackId,
    /// Whether it waits in a plain call, which not every cancellation interrupts.
    pub is_plain: bool,
}

impl Current {
    /// `None` unless the running code is in a scope, a task, or a coroutine of another event loop.
    #[inline(always)]
    pub fn find() -> Option<Self> {
        if let Some(scheduler) = existing() {
            scheduler.recover();
        }
        let (task, is_in_fiber) = Stack::with_current(|top| (Task::of(top), top.fiber().is_some()));
        if is_in_fiber && task.as_ref().is_none_or(|task| task.fiber.is_none()) {
            return Self::search().map(|found| Self::new(found.task, found.scope, found.runner, found.base));
        }
        let (task, runner) = (task?, if is_in_fiber { Runner::Resumer } else { Runner::Itself });
        let scope = task.scope.borrow().clone();
        Some(Self::new(task, scope, runner, StackId::current()))
    }

    #[inline(always)]
    fn new(task: Rc<Task>, scope: Option<Rc<CancelScope>>, runner: Runner, base: StackId) -> Self {
        Self { task, scope, runner, scheduler: get(), base, is_plain: false }
    }

    /// Looks through the Fibers that libraries run inside a task or a scope's body.
    #[inline(never)]
    fn search() -> Option<Self> {
        let coroutines: Vec<_> = layers().event_loops.iter().map(|event_loop| event_loop.coroutine()).collect();
        Stack::with_current(|top| {
            let (mut opener, mut scope) = (None::<(Rc<Task>, StackId)>, None);
            for stack in top.and_resumers() {
                let base = stack.id();
                if let Some(task) = Task::of(stack) {
                    scope = scope.or_else(|| task.scope.borrow().clone());
                    if task.fiber.is_some() {
                        return Some(Self::new(task, scope, Runner::Resumer, base));
                    }
                    opener = opener.or(Some((task, base)));
                }
                if let Some(index) = coroutines.iter().position(|&coroutine| coroutine == Some(base)) {
                    let task = opener.map_or_else(Task::caller, |(task, _)| task);
                    return Some(Self::new(task, scope, Runner::EventLoop(index as u8), base));
                }
            }
            opener.map(|(task, base)| Self::new(task, scope, Runner::Itself, base))
        })
    }

    /// As [`Self::find`], for code that has asked to wait wherever it is.
    #[inline(always)]
    pub fn anywhere() -> Self {
        Self::or_outside(Self::find(), false)
    }

    /// What [`Self::find`] has found, or else the code outside any scope.
    #[inline(always)]
    pub fn or_outside(found: Option<Self>, is_plain: bool) -> Self {
        // Field by field, since copying a struct that has just been stored stalls the processor.
        let Self { task, scope, runner, scheduler, base, .. } =
            found.unwrap_or_else(|| Self::new(Task::caller(), None, Runner::Itself, StackId::current()));
        Self { task, scope, runner, scheduler, base, is_plain }
    }

    /// The frame at which this task's own stack ends.
    pub fn bottom(&self) -> FrameId {
        match &self.task.fiber {
            Some(fiber) => fiber.fiber().bottom(),
            None => self.base.with_running_fiber(|fiber| fiber.bottom()).unwrap_or_default(),
        }
    }

    /// The task's, or outside a scope those that all such code shares.
    pub fn locals(&self) -> &Locals {
        if self.scope.is_some() { &self.task.locals } else { &self.scheduler.outside }
    }

    pub(super) fn is_able_to_stop(&self) -> bool {
        // A task that is not running is turning the loop, and this is a destructor or a handler.
        self.task.state.get() == State::Running && (self.is_spawned() || !self.is_being_destroyed())
    }

    fn is_being_destroyed(&self) -> bool {
        self.base.with_running_fiber(|fiber| fiber.is_being_destroyed()) == Some(true)
    }

    /// Whether the engine lets this code give way to other code.
    pub fn can_switch(&self) -> bool {
        self.is_able_to_stop() && !fiber::switching_is_forbidden()
    }

    pub fn is_spawned(&self) -> bool {
        self.runner == Runner::Resumer
    }

    /// Whether the code that resumed its stack is a loop, and has nothing to do with it.
    pub fn is_independent(&self) -> bool {
        self.runner != Runner::Itself
    }

    pub fn base(&self) -> StackId {
        self.base
    }

    pub fn is_cancelled(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope.reason().is_some())
    }

    /// Whether an exit is unwinding this task.
    pub fn is_dying(&self) -> bool {
        self.task.is_dying.get()
    }

    /// Whether this is a task that has opened no scope inside the one that it was spawned in.
    pub fn is_in_own_scope(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| self.task.belongs_to(scope))
    }
}

impl Scheduler {
    /// The locals of the code outside any scope.
    pub fn outside(&self) -> &Locals {
        &self.outside
    }

    /// Runs `body` with `scope` as the innermost scope of the current fiber.
    pub fn within<T>(&self, scope: &Rc<CancelScope>, body: impl FnOnce(&Current) -> T) -> T {
        let existing = Stack::with_current(Task::of);
        let own = existing.clone().unwrap_or_else(Task::caller);
        // SAFETY: `own` outlives the clearing below, and a fatal error never drops it.
        Stack::with_current(|stack| unsafe { own.attach(stack) });
        let outer = own.scope.replace(Some(scope.clone()));
        let current = Current::anywhere();
        scope.set_opener(&current.task);
        let result = body(&current);
        scope.opener.take();
        own.scope.replace(outer);
        if existing.is_none() {
            Stack::with_current(|stack| stack.clear(Slot::Task));
        }
        result
    }
}
