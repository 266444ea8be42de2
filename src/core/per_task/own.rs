//! A task's values, as a state that is swapped.

use super::values::{self, Values};
use super::{eager, makers, objects, running, statics};
use crate::core::{Task, TaskState};
use crate::engine::fiber::observers::Switch;
use crate::engine::swap::{self, Extent, OwnState, Swapped};
use crate::engine::{PhpResult, Thrown, Value, jit, without_collecting};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

pub struct Own {
    values: Rc<Values>,
    this: Weak<Own>,
    /// That of the task, while this is for a page that runs in it.
    outer: RefCell<Option<Rc<Own>>>,
}

pub fn is_needed() -> bool {
    running::is_active() && !(statics::are_none() && objects::are_none())
}

/// Takes the changes of the code that has been running.
pub fn collect() {
    without_collecting(|| {
        if statics::has_news() {
            statics::catch_up(false);
        }
        let values = running::values();
        if jit::may_write_unset_properties() {
            objects::collect_unseen_writes(&values);
        }
        eager::settle_new(&values);
        running::withdraw_used(&values);
        statics::each(|place| running::withdraw_changed(place, &values));
    });
}

/// `None` stands for the code outside any task.
pub fn put_in_force(own: Option<&Own>) {
    without_collecting(|| {
        running::set_values(own.map(|own| own.values.clone()));
        let values = running::values();
        statics::each(|place| running::show(place, &values));
        running::show_pinned(&values);
    })
}

impl Own {
    pub fn new(values: impl Into<Rc<Values>>) -> Rc<Self> {
        Rc::new_cyclic(|this| Self { values: values.into(), this: this.clone(), outer: None.into() })
    }

    /// Destructors run meanwhile, and what they write must still be the task's.
    fn drop_values(&self) {
        self.drop_objects();
        if running::is_active() {
            self.withdraw_all();
            let versions = self.values.take_versions();
            put_in_force(Some(self));
            drop(versions);
        }
        swap::remove::<Self>();
    }

    /// They go first, while the task can still wait and fail.
    fn drop_objects(&self) {
        if running::is_active() {
            self.withdraw_all();
            self.values.discard_objects();
            put_in_force(Some(self));
            values::free_discarded();
        }
    }

    fn withdraw_all(&self) {
        collect();
        statics::each(|place| running::withdraw(place, &self.values));
    }

    /// For a task that was spawned when there was nothing to inherit.
    fn give_to(task: &Task) -> Option<Rc<Self>> {
        let is_due = task.is_assigned() && task.locals.get::<Self>().is_none();
        let own = is_due.then(|| Self::new(Values::of_task()))?;
        task.locals.add(Some(own.clone()));
        Some(own)
    }
}

impl Swapped for Own {
    fn extent(&self) -> Extent {
        Extent::Task
    }

    fn leave(&self) {
        if running::is_active() {
            collect();
            put_in_force(None);
        }
    }

    fn leave_for(&self, next: &OwnState) {
        if next.find::<Self>().is_none() {
            self.leave();
        }
    }

    fn enter(&self) {
        if running::is_active() {
            collect();
            put_in_force(Some(self));
        }
    }
}

impl TaskState for Own {
    fn start(&self) {
        self.outer.replace(swap::remove());
        self.this.upgrade().into_iter().for_each(|own| swap::add(own));
        self.enter();
    }

    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        if let Some(outer) = self.outer.take() {
            self.drop_values();
            outer.enter();
            swap::add(outer);
        } else {
            self.drop_objects();
        }
        Thrown::check()
    }
}

/// The running task is about to have its first value.
pub fn ensure_own() {
    if running::is_active()
        && running::values().id() == 0
        && let Some(own) = Task::spawned().and_then(|task| Own::give_to(&task))
    {
        // What has been declared since it began to run may have been changed by it, and by nobody else.
        let values = running::values();
        running::withdraw_used(&values);
        statics::each(|place| running::withdraw_changed(place, &values));
        put_in_force(Some(&own));
        swap::add(own);
    }
}

/// For when a task starts.
pub fn begin_task() {
    if is_needed() {
        ensure_own();
    }
}

/// For when all that a task has held and returned has been released.
pub fn end_task() -> PhpResult {
    let Some(own) = swap::find::<Own>() else { return Ok(()) };
    own.drop_values();
    own.leave();
    drop(own);
    Thrown::check()
}

/// The task that goes on may have been spawned when there was nothing to inherit.
pub fn before_switch(switch: Switch) {
    if is_needed()
        && let Some(task) = Task::spawned_among(switch.destination())
        && !switch.is_within_task(&switch.kind())
        && !swap::is_in::<Own>(switch.to)
        && let Some(own) = Own::give_to(&task)
    {
        swap::add_to(switch.to, own);
    }
}

/// Calls `callback` with the values of the task that has made `object`. Does nothing unless that is another, and alive.
pub fn run_for_maker(object: &Value, callback: &Value) -> PhpResult<bool> {
    let Some(values) = makers::of(object).filter(|it| running::is_active() && it.id() != running::values().id()) else {
        return Ok(false);
    };
    let (own, pinned) = (Own::new(values.clone()), values.pinned.borrow().clone());
    ensure_own();
    own.start();
    let outcome = callback.call(&[]).map(|_| true);
    swap::remove::<Own>();
    match own.outer.take() {
        Some(outer) => {
            outer.enter();
            swap::add(outer);
        }
        None => own.leave(),
    }
    values.pinned.borrow_mut().extend(pinned);
    outcome
}
