//! Hearing of the objects and classes that have per-task properties.

use super::declared::{self, Declared};
use super::own::{begin_task, ensure_own};
use super::{makers, objects, running, statics};
use crate::engine::watched_objects::{self, Moved, Watcher};
use crate::engine::{Class, PhpResult, Thrown, Value, ownership};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

request_local! {
    /// Whether all objects and classes have been looked at, and we hear of new ones.
    static HAS_LOOKED: Cell<bool> = false;
    /// The identities of the lazy objects whose initialiser may be running.
    static INITIALISING: RefCell<Vec<usize>> = Vec::new();
    /// A class whose objects cannot be given them, which the next spawn reports.
    static REFUSED: Cell<Option<Class>> = None;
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

pub fn watch() -> PhpResult {
    watched_objects::set_watcher(&Watching)
        .map_err(|error| Thrown::error(&format!("Cannot give tasks their own properties: {error}")))
}

/// Takes in all objects and classes that exist, and hears of new ones from now on.
pub fn look_around() -> PhpResult {
    watch()?;
    HAS_LOOKED.set(true);
    ensure_own();
    watched_objects::each_object(|object| adopt(object, false));
    Class::all_of_user().into_iter().for_each(note_class);
    statics::add_globals();
    Ok(())
}

pub fn has_looked() -> bool {
    HAS_LOOKED.get()
}

pub fn take_refused() -> Option<Class> {
    REFUSED.take()
}
