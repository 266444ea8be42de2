//! Giving each task its values, from the first spawn until no task is left.

use super::declared::{self, Start};
use super::own::{Own, collect, ensure_own, is_needed, put_in_force};
use super::values::{self, Values};
use super::{objects, running, statics, watching};
use crate::core::{Child, Component, Current, Locals, PhpClass, Task, TaskState, existing};
use crate::engine::fiber::StackId;
use crate::engine::swap;
use crate::engine::watched_objects;
use crate::engine::{PhpResult, Storage, Thrown, Value};
use crate::php_class;
use std::rc::Rc;

/// Before the first spawn, and the first after the names have changed.
#[cold]
fn activate() -> PhpResult {
    if declared::take_change() || !watching::has_looked() {
        watching::look_around()?;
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

/// `None` if there is nothing to inherit.
fn values_for_child() -> Option<Values> {
    let scheduler = existing()?;
    if !running::is_active() || declared::has_changed() {
        scheduler.keep_uncaught(activate());
    }
    if let Some(class) = watching::take_refused() {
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
    watching::watch()?;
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
