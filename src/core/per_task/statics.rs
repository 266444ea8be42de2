//! The static properties and globals, which PHP uses without notice.

use super::declared::{self, Start};
use super::place::Place;
use super::running;
use super::values::{Values, next_id};
use crate::engine::without_collecting;
use crate::engine::{Class, Declaration, Storage, Value};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

request_local! {
    static PLACES: RefCell<Vec<Rc<Place>>> = Vec::new();
    static NEW_CLASSES: RefCell<Vec<Class>> = Vec::new();
    /// Those whose default has a constant that has not been looked up.
    static UNREADY: RefCell<Vec<(Declaration, Start)>> = Vec::new();
    /// The globals that have their place.
    static GLOBALS: RefCell<Vec<String>> = Vec::new();
    static AWAITS_CLASS: Cell<bool> = false;
}

pub fn are_none() -> bool {
    PLACES.with_borrow(Vec::is_empty)
}

/// `act` must run no PHP code.
pub fn each(act: impl FnMut(&Rc<Place>)) {
    without_collecting(|| {
        PLACES.with_borrow(|places| places.iter().filter(|place| !place.is_closed()).for_each(act));
    })
}

pub fn note_class(class: Class) {
    if class.has_statics() || AWAITS_CLASS.get() {
        NEW_CLASSES.with_borrow_mut(|classes| classes.push(class));
    }
}

/// Has an object's property treated as a static is.
pub fn add_eager(place: Rc<Place>) {
    if !place.is_eager.replace(true) {
        PLACES.with_borrow_mut(|places| {
            if places.len() == places.capacity() {
                places.retain(|other| !other.is_closed());
                places.reserve(places.len() + 1);
            }
            places.push(place);
        });
    }
}

pub fn has_news() -> bool {
    !NEW_CLASSES.with_borrow(Vec::is_empty) || !UNREADY.with_borrow(Vec::is_empty)
}

/// `initial` is what all others see, if the running task may have changed the storage already.
pub fn add(storage: Storage, start: Start, initial: Option<Value>, values: &Values) {
    let place = Place::new(next_id(), storage, start, values.id());
    if running::is_active() {
        if let Some(initial) = initial {
            place.shown.take();
            values.write(&place, place.storage.replace(Value::UNSET));
            place.initial().exchange(initial);
        } else {
            running::wake(&place, values);
        }
        running::show(&place, values);
    }
    PLACES.with_borrow_mut(|places| places.push(place));
}

pub fn add_globals() {
    AWAITS_CLASS.set(false);
    for (name, start, class) in declared::globals() {
        if class.is_some_and(|class| Class::loaded(&class).is_none()) {
            AWAITS_CLASS.set(true);
        } else if !GLOBALS.with_borrow(|known| known.contains(&name)) {
            add(Storage::of_global(&name), start, None, &running::values());
            GLOBALS.with_borrow_mut(|known| known.push(name));
        }
    }
}

/// Gives the classes that have been declared their places. With `is_pristine`, no task has changed those yet.
pub fn catch_up(is_pristine: bool) {
    let (classes, values) = (NEW_CLASSES.take(), running::values());
    if !classes.is_empty() && AWAITS_CLASS.get() {
        add_globals();
    }
    let declared =
        classes.into_iter().filter(|class| class.has_statics()).flat_map(|class| declared::of_class(class, true));
    let new = declared.map(|(_, declaration, start)| (declaration, start, is_pristine));
    for (declaration, start, is_pristine) in UNREADY.take().into_iter().map(|(it, start)| (it, start, false)).chain(new)
    {
        let is_known = PLACES.with_borrow(|all| all.iter().any(|it| it.storage.declaration() == Some(declaration)))
            || UNREADY.with_borrow(|unready| unready.iter().any(|it| it.0 == declaration));
        match Storage::of_static(declaration) {
            _ if is_known => {}
            Some(storage) if is_pristine || values.id() == 0 => add(storage, start, None, &values),
            Some(storage) => add(storage, start, Some(declaration.default().unwrap_or(Value::UNSET)), &values),
            None => UNREADY.with_borrow_mut(|unready| unready.push((declaration, start))),
        }
    }
}
