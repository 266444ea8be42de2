//! Giving each task its values, from the first spawn until no task is left.

use super::declared::{self, Declared, Start};
use super::values::{self, Values};
use super::{eager, makers, objects, running, statics};
use crate::core::{Child, Component, Current, Locals, PhpClass, Task, TaskState, existing};
use crate::engine::fiber::StackId;
use crate::engine::fiber::observers::Switch;
use crate::engine::swap::{self, Extent, OwnState, Swapped};
use crate::engine::watched_objects::{self, Moved, Watcher};
use crate::engine::{Class, PhpResult, Storage, Thrown, Value, jit, ownership, without_collecting};
use crate::{php_class, request_local};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

request_local! {
    /// Whether all objects and classes have been looked at, and we hear of new ones.
    static HAS_LOOKED: Cell<bool> = false;
    /// The identities of the lazy objects whose initialiser may be running.
    static INITIALISING: RefCell<Vec<usize>> = Vec::new();
    /// A class whose objects cannot be given them, which the next spawn reports.
    static REFUSED: Cell<Option<Class>> = None;
}

struct Own {
    values: Rc<Values>,
    this: Weak<Own>,
    /// That of the task, while this is for a page that runs in it.
    outer: RefCell<Option<Rc<Own>>>,
}

fn is_needed() -> bool {
    running::is_active() && !(statics::are_none() && objects::are_none())
}

/// Takes the changes of the code that has been running.
fn collect() {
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
fn put_in_force(own: Option<&Own>) {
    without_collecting(|| {
        running::set_values(own.map(|own| own.values.clone()));
        let values = running::values();
        statics::each(|place| running::show(place, &values));
        running::show_pinned(&values);
    })
}

impl Own {
    fn new(values: impl Into<Rc<Values>>) -> Rc<Self> {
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
fn ensure_own() {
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

fn note_class(class: Class) {
    statics::note_class(class);
    if class.has_native_objects() && declared::of_objects(class).is_some() {
        REFUSED.set(Some(class));
    }
}

fn while_initialising<T>(object: &Value, act: impl FnOnce() -> T) -> T {
    INITIALISING.with_borrow_mut(|all| all.push(object.identity()));
    let result = act();
    INITIALISING.with_borrow_mut(|all| all.retain(|&other| other != object.identity()));
    result
}

struct Watching;

impl Watcher for Watching {
    fn created(&self, object: &Value) {
        // PHP does not announce every anonymous class.
        if let Some(class) =
            object.class().filter(|&class| class.has_statics() && !class.is_native() && !declared::has_seen(class))
        {
            self.class_declared(class);
        }
        if makers::is_remembered(object) {
            begin_task();
            makers::note(object, &running::values());
        }
        adopt(object, true);
    }

    fn cloned(&self, object: &Value) {
        adopt(object, false);
    }

    fn class_declared(&self, class: Class) {
        note_class(class);
        if class.has_statics() && declared::of_class(class, true).next().is_some() {
            ensure_own();
        }
    }

    fn using(&self, object: &Value, name: Option<&[u8]>, native: &mut dyn FnMut(), moved: Moved) {
        if objects::is_known(object) || INITIALISING.with_borrow(|all| all.contains(&object.identity())) {
            return objects::using(object, name, native, moved, ensure_own);
        }
        // It is or was lazy. What its initialiser writes is for all tasks.
        let is_meant = |all: Rc<[Declared]>| all.iter().any(|it| name.is_none_or(|name| name == it.0));
        if !objects::declared_for(object).is_some_and(is_meant) {
            while_initialising(object, native);
            return adopt(object, false);
        }
        let was_lazy = watched_objects::is_lazy(object);
        match while_initialising(object, || watched_objects::initialise(object)) {
            Ok(real) => {
                adopt(&real, !was_lazy);
                objects::using(&real, name, native, moved, ensure_own);
            }
            Err(thrown) => thrown.throw(),
        }
    }

    fn each_value(&self, object: &Value, visit: &mut dyn FnMut(&Value)) {
        objects::each_value(object, visit);
    }

    fn freeing(&self, object: &Value) {
        objects::freeing(object);
    }
}

fn adopt(object: &Value, is_new: bool) {
    if HAS_LOOKED.get()
        && let Some(properties) = objects::declared_for(object)
    {
        ensure_own();
        objects::adopt(object, &properties, is_new, &running::values());
    }
}

/// For a value whose objects have been made without `new`.
pub fn adopt_all(value: &Value) {
    if HAS_LOOKED.get() {
        ownership::each_object_in(value, |object| adopt(object, false));
    }
}

/// For an object whose slots native code is going to read without asking.
pub fn keep_filled(object: &Value) {
    for place in objects::places_of(object) {
        if running::is_active() {
            ensure_own();
            running::fill_in(&place);
        }
        statics::add_eager(place);
    }
}

/// For an object whose slots PHP is about to reset. It keeps the values of the running task.
pub fn release(object: &Value) {
    if running::is_active() {
        objects::places_of(object).iter().for_each(running::fill_in);
    }
    objects::freeing(object);
}

fn watch() -> PhpResult {
    watched_objects::set_watcher(&Watching)
        .map_err(|error| Thrown::error(&format!("Cannot give tasks their own properties: {error}")))
}

/// Before the first spawn, and the first after the names have changed.
#[cold]
fn activate() -> PhpResult {
    if declared::take_change() || !HAS_LOOKED.get() {
        watch()?;
        HAS_LOOKED.set(true);
        ensure_own();
        watched_objects::each_object(|object| adopt(object, false));
        Class::all_of_user().into_iter().for_each(note_class);
        statics::add_globals();
    }
    if !running::is_active() {
        statics::catch_up(true);
        let earlier = running::set_active(true);
        let outside = running::values();
        outside.sharings.swap(&earlier.sharings);
        statics::each(|place| running::wake(place, &outside));
        objects::each(|place| running::wake(place, &outside));
        put_in_force(None);
    }
    Ok(())
}

/// A scope's body goes on with the values of the code around it.
pub fn inherit(_: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    let values = (child != Child::Body).then(values_for_child)??;
    is_needed().then(|| Own::new(values) as _)
}

/// Runs a page in a task, which sees none of its changes.
pub fn apart<T>(page: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
    if Task::spawned().is_none() || Current::anywhere().base() != StackId::current() {
        return page();
    }
    let own = Own::new(values_for_child().unwrap_or_else(Values::of_task));
    ensure_own();
    own.start();
    let outcome = page();
    own.end(None).map_err(|late| late.superseding(&outcome)).and(outcome)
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

/// `None` if there is nothing to inherit.
fn values_for_child() -> Option<Values> {
    let scheduler = existing()?;
    if !running::is_active() || declared::has_changed() {
        scheduler.keep_uncaught(activate());
    }
    if let Some(class) = REFUSED.take() {
        let message =
            format!("{} cannot have per-task properties, because it extends a class of PHP's own", class.name());
        scheduler.keep_uncaught::<()>(Err(Thrown::error(&message)));
    }
    if !is_needed() && !statics::has_news() {
        return None;
    }
    ensure_own();
    collect();
    if objects::share_joined() {
        collect();
    }
    let parent = swap::find::<Own>();
    let values = running::values();
    let copy = values.for_child();
    put_in_force(parent.as_deref());
    let copy = copy();
    values::free_discarded();
    scheduler.keep_uncaught(Thrown::check());
    Some(copy)
}

fn rest() {
    if running::is_active() {
        collect();
        put_in_force(None);
        let outside = running::values();
        statics::each(|place| running::rest(place, &outside));
        objects::each(|place| running::rest(place, &outside));
        running::set_active(false);
        running::values().sharings.swap(&outside.sharings);
        drop(outside);
        values::free_discarded();
    }
}

/// For when an outermost scope has closed.
pub fn rest_if_idle() {
    if existing().is_some_and(|scheduler| scheduler.top().child_count() == 0) && Task::spawned().is_none() {
        rest();
    }
}

/// Gives each task its own value of these properties of this one object. One that its class lacks is left out.
pub fn separate(object: &Value, names: &[Value], may_overlap: bool) -> PhpResult {
    watch()?;
    ensure_own();
    let class = object.class().expect("an object");
    // An entry of the list says how a task starts.
    objects::declared_for(object).inspect(|listed| _ = objects::adopt(object, listed, false, &running::values()));
    let is_named = |name: &[u8]| names.iter().any(|wanted| wanted.as_bytes() == Some(name));
    let found = class.declarations().filter(|(name, it)| is_named(name) && !it.is_static());
    let properties: Vec<_> = found.map(|(name, declaration)| (name, declaration, Start::Inherited)).collect();
    if !objects::adopt(object, &properties, false, &running::values()) || may_overlap && properties.is_empty() {
        return Err(Thrown::error(&format!("{} does not have the properties that were expected", class.name())));
    }
    if may_overlap {
        objects::allow_overlap(object);
    }
    Ok(())
}

/// Gives each task its own value of something that an extension keeps.
pub fn add_storage(storage: Storage) {
    ensure_own();
    statics::add(storage, Start::Inherited, None, &running::values());
}

pub struct PerTask;

impl Component for PerTask {
    fn start_module(&self) {
        watched_objects::observe_classes();
    }

    fn abandon(&self) {
        rest();
    }

    fn classes(&self) -> &'static [PhpClass] {
        &[php_class!("Phaenon\\Concurrent\\PerTask", "PerTask.php")]
    }

    /// What its file has set up is for all tasks.
    fn class_loaded(&self, _: &[u8]) -> PhpResult {
        if statics::has_news() {
            statics::catch_up(true);
        }
        Ok(())
    }
}
