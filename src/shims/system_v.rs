//! System V semaphores and message queues.

use super::bailout_guard::BailoutGuard;
use super::body::keeping_errno;
use super::body::{errno, set_errno, shim};
use super::retry;
use crate::call::{Call, Stop};
use crate::core::{self, Blocker, Condition, Current, Lock, Wait};
use crate::engine::{Args, Native, PhpResult};
use crate::request_local;
use crate::sys::descriptor::wanting;
use crate::sys::semaphore::Application;
use libc::{IPC_NOWAIT, c_int, c_long, c_void, sembuf};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
struct Semaphore {
    /// Its holder has a thread in the kernel's queue, and the other tasks wait behind it.
    entrance: Lock,
    holders: RefCell<Vec<Blocker>>,
}

request_local! {
    /// All who wait here are woken together.
    static CHANGED: RefCell<Rc<Condition>>;
    /// Those that tasks hold or wait for, by the id of the set.
    static SEMAPHORES: RefCell<FxHashMap<c_int, Rc<Semaphore>>>;
}

fn changed() -> Rc<Condition> {
    CHANGED.with_borrow(Rc::clone)
}

fn notify_waiters() {
    if core::existing().is_some_and(|scheduler| !scheduler.is_inherited()) {
        keeping_errno(|| changed().notify());
    }
}

impl Semaphore {
    fn with<T>(set: c_int, act: impl FnOnce(&Self) -> T) -> T {
        let semaphore = SEMAPHORES.with_borrow_mut(|all| all.entry(set).or_default().clone());
        let result = act(&semaphore);
        if Rc::strong_count(&semaphore) == 2 && semaphore.holders.borrow().is_empty() {
            SEMAPHORES.with_borrow_mut(|all| all.remove(&set));
        }
        result
    }

    /// The other tasks that have it, or whose thread may have.
    fn blockers(&self, current: &Current) -> Vec<Blocker> {
        let mut all = [self.holders.borrow().clone(), self.entrance.blockers()].concat();
        all.retain(|it| !it.task.is_gone() && !Rc::ptr_eq(&it.task, &current.task));
        all
    }

    fn note_release(&self, count: i16) {
        let (mut holders, task) = (self.holders.borrow_mut(), Current::find().map(|current| current.task));
        for _ in 0..holders.len().min(count as usize) {
            let own = holders.iter().position(|it| task.as_ref().is_some_and(|task| Rc::ptr_eq(task, &it.task)));
            holders.remove(own.unwrap_or(0));
        }
    }

    /// `attempt` gives `None` if it is taken. **Suspends.**
    fn acquire(
        &self,
        call: &Call,
        set: c_int,
        step: sembuf,
        attempt: impl Fn() -> Option<c_int>,
    ) -> Result<c_int, Stop> {
        let (current, terms) = (&call.caller.current, call.caller.terms());
        let is_alone = terms.is_atomic || core::get().is_excluding();
        let _first = (!is_alone).then(|| self.entrance.acquire(current, || terms)).transpose();
        let _first = _first.map_err(|abort| call.abort(abort))?;
        loop {
            if let Some(result) = attempt() {
                return Ok(result);
            }
            if !call.wait_for_holders(&changed(), || self.blockers(current))? {
                break;
            }
        }
        // The kernel hands a semaphore straight to one that sleeps for it, so trying again would starve.
        let application = Application::start(set, step).map(BailoutGuard::new).map_err(|_| Stop::Block)?;
        loop {
            call.park(Wait {
                descriptors: &[wanting(application.with(Application::descriptor)?, libc::POLLIN)],
                ..Wait::default()
            })?;
            if let Some(outcome) = application.with(Application::take_outcome)? {
                return outcome.map(|()| 0).map_err(|error| Stop::Fail(error as c_int));
            }
        }
    }
}

/// PHP's own semaphore is the first of its set.
pub unsafe extern "C" fn semop(set: c_int, first: *mut sembuf, count: usize) -> c_int {
    // SAFETY: the caller's arguments, passed on; it passes `count` steps.
    let (native, steps) = unsafe { (|| libc::semop(set, first, count), std::slice::from_raw_parts(first, count)) };
    let Some(&step) = steps.iter().find(|step| step.sem_num == 0).filter(|_| core::existing().is_some()) else {
        return native();
    };
    if step.sem_op > 0 {
        Semaphore::with(set, |semaphore| semaphore.note_release(step.sem_op));
        notify_waiters();
        return native();
    }
    let attempt = || {
        // SAFETY: one step of our own.
        let result = unsafe { libc::semop(set, &mut sembuf { sem_flg: step.sem_flg | IPC_NOWAIT as i16, ..step }, 1) };
        (result == 0 || errno() != libc::EAGAIN).then_some(result)
    };
    shim(-1, native, |call| {
        let outcome = Semaphore::with(set, |semaphore| {
            let waits = count == 1 && c_int::from(step.sem_flg) & IPC_NOWAIT == 0;
            let result = if waits { semaphore.acquire(call, set, step, attempt)? } else { native() };
            let holder = || Blocker::with_tasks_since(&call.caller.current.task, core::get().next_serial());
            semaphore.holders.borrow_mut().extend((result == 0).then(holder));
            Ok((result, errno()))
        });
        if outcome.is_err() {
            notify_waiters();
        }
        outcome.map(|(result, errno)| (result, set_errno(errno)).0)
    })
}

pub fn remove_semaphore(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    notify_waiters();
    Ok(())
}

/// A message cannot be put back in its place, so no thread may take one for a task that is then cancelled.
fn exchange(flags: c_int, refusal: c_int, native: impl Fn(c_int) -> isize) -> isize {
    let attempt = || Some(native(IPC_NOWAIT)).filter(|&result| result >= 0 || errno() != refusal);
    let result = match flags & IPC_NOWAIT {
        0 => shim(
            -1,
            || native(0),
            |call| retry::until(call, Wait { condition: Some(&changed()), ..Wait::default() }, attempt),
        ),
        _ => native(0),
    };
    if result >= 0 {
        notify_waiters();
    }
    result
}

pub unsafe extern "C" fn msgrcv(queue: c_int, buffer: *mut c_void, size: usize, kind: c_long, flags: c_int) -> isize {
    // SAFETY: the caller's arguments, passed on.
    exchange(flags, libc::ENOMSG, |more| unsafe { libc::msgrcv(queue, buffer, size, kind, flags | more) })
}

pub unsafe extern "C" fn msgsnd(queue: c_int, message: *const c_void, size: usize, flags: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    exchange(flags, libc::EAGAIN, |more| unsafe { libc::msgsnd(queue, message, size, flags | more) } as isize) as c_int
}
