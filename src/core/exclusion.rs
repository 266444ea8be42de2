//! Letting only some tasks run.
//!
//! Atomic code mostly waits without switching at all. It has to switch when it opens a scope with tasks,
//! and when it needs something that another task has. An *exclusion* then holds back all tasks but its
//! members. It lapses when none of those can get on, since that would be a deadlock.

use super::run_queue::{Exclusion, Job, Members, Purpose, Ready, RunQueue};
use super::task::State;
use super::{Abort, CancelScope, Current, Scheduler, Task, Terms, Wait, Woken, get};
use crate::engine::{PhpResult, fiber};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A task that has to get on before a wait can end.
#[derive(Clone)]
pub struct Blocker {
    pub task: Rc<Task>,
    /// It may need the tasks that it has spawned after this serial.
    since: Option<u64>,
    /// So may these, which are known only by their ids.
    others: Vec<u64>,
}

impl Blocker {
    pub fn alone(task: &Rc<Task>) -> Self {
        Self { task: task.clone(), since: None, others: Vec::new() }
    }

    pub fn with_tasks_since(task: &Rc<Task>, serial: u64) -> Self {
        Self { task: task.clone(), since: Some(serial), others: Vec::new() }
    }

    pub fn and(self, others: Vec<u64>) -> Self {
        Self { others, ..self }
    }
}

impl Exclusion {
    fn admits(&self, id: u64) -> bool {
        id > self.id || self.members.contains_key(&id)
    }

    /// Whether a member waits for time or for I/O, or is about to go on under another event loop.
    fn expects_progress(&self) -> bool {
        self.members.iter().any(|(&id, task)| {
            task.as_ref().filter(|task| task.id() == id).is_some_and(|task| match task.state.get() {
                State::Parked => task.waits_for_event.get(),
                state => state == State::Running && task.is_waiting(),
            })
        })
    }
}

impl Scheduler {
    pub fn is_excluding(&self) -> bool {
        !self.exclusions.borrow().is_empty()
    }

    /// Queues `ready` behind the exclusions that hold it back.
    pub(super) fn enqueue_under_exclusions(&self, ready: Ready) {
        let mut exclusions = self.exclusions.borrow_mut();
        let level = exclusions.iter().rposition(|exclusion| exclusion.admits(ready.id())).map_or(0, |index| index + 1);
        let is_awaited =
            |task: &Rc<Task>| matches!(&exclusions[level - 1].purpose, Purpose::Wait(own) if Rc::ptr_eq(own, task));
        let goes_first = level > 0 && matches!(&ready, Ready::Woken(task) if is_awaited(task));
        let mut running = self.queue.borrow_mut();
        let queue = exclusions.get_mut(level).map_or(&mut *running, |exclusion| &mut exclusion.held);
        match ready {
            // The others were only let in for its sake.
            Ready::Woken(task) if goes_first => queue.jobs.push_front(Job::Resume(task)),
            ready => queue.push(ready),
        }
    }

    fn exclude(&self, purpose: Purpose, members: Members) -> u64 {
        let (id, mut held) = (self.next_serial(), self.queue.take());
        // A member that is ready may be behind any of the earlier exclusions. Its job there is then stale.
        let mut ready: Vec<_> =
            members.values().flatten().filter(|task| task.state.get() == State::Ready).cloned().collect();
        ready.sort_unstable_by_key(|task| task.id());
        let mut admitted = RunQueue::default();
        ready.into_iter().for_each(|task| admitted.push(Ready::Woken(task)));
        let mut exclusions = self.exclusions.borrow_mut();
        if members.values().any(Option::is_none) {
            for queue in exclusions.iter_mut().map(|exclusion| &mut exclusion.held).chain([&mut held]) {
                for ready in std::mem::take(queue).drain() {
                    let is_new_member = matches!(&ready, Ready::New(_)) && members.contains_key(&ready.id());
                    if is_new_member { admitted.push(ready) } else { queue.push(ready) }
                }
            }
        }
        self.queue.replace(admitted);
        exclusions.push(Exclusion { id, purpose, members, held });
        id
    }

    fn end_exclusion(&self, is_it: impl Fn(&Exclusion) -> bool) -> Option<Purpose> {
        let mut exclusions = self.exclusions.borrow_mut();
        let index = exclusions.iter().rposition(is_it)?;
        let Exclusion { purpose, held, .. } = exclusions.remove(index);
        let admitted = match exclusions.get_mut(index) {
            Some(inner) => std::mem::replace(&mut inner.held, held),
            None => self.queue.replace(held),
        };
        drop(exclusions);
        admitted.drain().for_each(|ready| self.enqueue_under_exclusions(ready));
        self.alert_event_loop();
        Some(purpose)
    }

    /// Ends the exclusions under which nothing could ever run.
    pub(super) fn lapse_stuck_exclusions(&self) {
        if self.is_excluding() {
            self.lapse_while_stuck();
        }
    }

    fn lapse_while_stuck(&self) {
        let is_stuck =
            || !self.has_queued_jobs() && self.exclusions.borrow().last().is_some_and(|it| !it.expects_progress());
        while self.is_excluding() && is_stuck() {
            if let Some(Purpose::Scope(scope)) = self.end_exclusion(|_| true) {
                self.lapsed.borrow_mut().insert(scope.id);
            }
        }
    }

    /// Has only the tasks of `scope`, which the running code is opening, run until it closes.
    pub fn make_exclusive(&self, scope: &Rc<CancelScope>, opener: &Rc<Task>) {
        // An outermost scope usually has nobody to keep out.
        if scope.parent().is_some() || self.top().child_count() > 1 {
            scope.is_exclusive.set(true);
            self.exclude(Purpose::Scope(scope.clone()), Members::from_iter([(opener.id(), Some(opener.clone()))]));
        }
    }

    pub(super) fn end_exclusive_scope(&self, scope: &Rc<CancelScope>) {
        self.lapsed.borrow_mut().remove(&scope.id);
        self.end_exclusion(|exclusion| matches!(&exclusion.purpose, Purpose::Scope(own) if Rc::ptr_eq(own, scope)));
    }

    /// Brings back the lapsed exclusions of the scopes around a task that is running again.
    pub(super) fn restore_exclusions(&self, current: &Current) {
        let around: Vec<_> = std::iter::successors(current.scope.as_ref(), |scope| scope.parent()).collect();
        for scope in around.into_iter().rev().filter(|scope| self.lapsed.borrow_mut().remove(&scope.id)) {
            let scopes = scope.subtree();
            let tasks =
                scopes.iter().flat_map(|scope| scope.started_tasks().into_iter().chain(scope.opener.borrow().clone()));
            let mut members: Members = tasks.map(|task| (task.id(), Some(task))).collect();
            self.for_each_unstarted(|task| {
                let is_inside = scopes.iter().any(|scope| Rc::ptr_eq(scope, task.supervisor.cancel_scope()));
                members.extend(is_inside.then_some((task.id, None)));
            });
            self.exclude(Purpose::Scope(scope.clone()), members);
        }
    }

    /// Notes that `task` is about to wait, or with `None` that it has ended.
    pub(super) fn note_member(&self, id: u64, task: Option<&Rc<Task>>) {
        for exclusion in self.exclusions.borrow_mut().iter_mut().filter(|exclusion| exclusion.admits(id)) {
            match task {
                Some(task) => exclusion.members.insert(id, Some(task.clone())),
                None => exclusion.members.remove(&id),
            };
        }
    }

    fn members_for(&self, blockers: &[Blocker]) -> Members {
        let mut members: Members = blockers.iter().map(|it| (it.task.id(), Some(it.task.clone()))).collect();
        let spawning = blockers
            .iter()
            .filter_map(|it| Some((it.task.id(), it.since.filter(|&since| it.task.last_spawn.get() > since)?)));
        let mut spawners: FxHashMap<_, _> = spawning.collect();
        let others: FxHashSet<_> = blockers.iter().flat_map(|it| &it.others).collect();
        if !spawners.is_empty() || !others.is_empty() {
            for task in self.list_tasks() {
                if others.contains(&task.id) || spawners.get(&task.spawner).is_some_and(|&since| task.id > since) {
                    spawners.insert(task.id, 0);
                    members.insert(task.id, task.started);
                }
            }
        }
        members
    }
}

impl Current {
    /// Whether [`Self::wait_for_tasks`] can wait here. It can in a destructor, whatever the PHP version.
    pub fn can_wait_for_tasks(&self) -> bool {
        let may_lift = self.scope.is_some() && !self.task.is_waiting() && fiber::can_lift_ban();
        self.is_able_to_stop() && (may_lift || !fiber::switching_is_forbidden())
    }

    /// As [`Self::park`], for something that `blockers` must give. They are let run even if an
    /// exclusion holds them back, and if the terms are atomic, only they are. **Suspends.**
    #[inline(never)]
    pub fn wait_for_tasks(
        &self,
        wait: &Wait,
        terms: Terms,
        blockers: impl FnOnce() -> Vec<Blocker>,
    ) -> Result<Woken, Abort> {
        let (scheduler, wait) = (get(), Wait { cancellable: terms.cancellable, ..*wait });
        if !terms.is_atomic && !scheduler.is_excluding() {
            return self.park(&wait);
        }
        let mut blockers = blockers();
        let is_admitted =
            |it: &Blocker| scheduler.exclusions.borrow().last().is_some_and(|last| last.admits(it.task.id()));
        if !terms.is_atomic && blockers.iter().all(is_admitted) {
            return self.park(&wait);
        }
        blockers.push(Blocker::alone(&self.task));
        let id = scheduler.exclude(Purpose::Wait(self.task.clone()), scheduler.members_for(&blockers));
        let woken = if self.can_wait_for_tasks() {
            fiber::lifting_ban(|| self.park_in_atomic_code(&wait))
        } else {
            self.park(&wait)
        };
        scheduler.end_exclusion(|exclusion| exclusion.id == id);
        woken
    }

    /// Whether this task runs only because another one, in atomic code, waits for it.
    pub fn is_in_the_way(&self) -> bool {
        let exclusions = get().exclusions.borrow();
        matches!(exclusions.last().map(|it| &it.purpose), Some(Purpose::Wait(waiter)) if !Rc::ptr_eq(waiter, &self.task))
    }

    /// Stops a task that was in the way, once the one that waited can go on, or (with `is_done`) once
    /// it has given up what that one's server may be waiting for. **Suspends.**
    pub fn step_aside(&self, is_done: bool) -> PhpResult {
        let mut exclusions = get().exclusions.borrow_mut();
        let Some(Exclusion { purpose: Purpose::Wait(waiter), members, .. }) = exclusions.last_mut() else {
            return Ok(());
        };
        if Rc::ptr_eq(waiter, &self.task)
            || waiter.state.get() == State::Parked && !(is_done && waiter.waits_for_event.get())
        {
            return Ok(());
        }
        members.remove(&self.task.id());
        drop(exclusions);
        self.give_way()
    }
}
