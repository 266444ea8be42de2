//! Putting the running task's values into their storage, and taking them out again.

use super::declared::Start;
use super::place::{Place, Shown, Version};
use super::values::{Values, cloned, discard};
use crate::core::layers::layers;
use crate::engine::without_collecting;
use crate::engine::{Stored, Value, jit};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

request_local! {
    /// Whether tasks may exist. Otherwise each storage simply has its value.
    static IS_ACTIVE: Cell<bool> = false;
    static OUTSIDE: RefCell<Rc<Values>>;
    /// `None` outside any task.
    static RUNNING: RefCell<Option<Rc<Values>>> = None;
    /// The objects' properties that the running task has used since it last stopped.
    static USED: RefCell<Vec<Weak<Place>>> = Vec::new();
}

pub fn is_active() -> bool {
    IS_ACTIVE.get()
}

/// Returns the values that the code outside any task had.
pub fn set_active(is_active: bool) -> Rc<Values> {
    IS_ACTIVE.set(is_active);
    USED.take();
    RUNNING.take();
    OUTSIDE.take()
}

pub fn values() -> Rc<Values> {
    RUNNING.with_borrow(Clone::clone).unwrap_or_else(|| OUTSIDE.with_borrow(Rc::clone))
}

pub fn set_values(values: Option<Rc<Values>>) {
    RUNNING.set(values);
}

/// The storage must be unset.
pub fn lend(place: &Place, version: Rc<Version>) {
    place.storage.replace(version.exchange(Value::UNSET));
    place.shown.replace(Some(Shown::Lent(version)));
}

/// A call that took the property by reference has left one that nothing else has.
fn take(place: &Place) -> Value {
    let value = place.storage.replace(Value::UNSET);
    if value.is_reference() && !value.has_alias() {
        Stored(value, place.storage.declaration()).0.content()
    } else {
        value
    }
}

/// Leaves the storage unset, and what it held with `values`. Runs no PHP code.
pub fn withdraw(place: &Rc<Place>, values: &Values) {
    match place.shown.take() {
        Some(Shown::Lent(version)) => {
            let value = take(place);
            // What has no author is for all to see, and a reference can go on changing.
            if value.is_reference() && version.author.is_none() {
                version.exchange(value.content());
                values.write(place, value);
            } else {
                version.exchange(value);
                if version.author.is_some() {
                    values.note_if_uncopyable(place, &version);
                }
            }
        }
        Some(Shown::Copied(version)) => {
            let is_unchanged = place.storage.holds(&version.value.borrow().0);
            let value = take(place);
            if !is_unchanged {
                values.write(place, value);
            }
            if Rc::strong_count(&version) == 1 {
                discard(version);
            }
        }
        // See `engine/jit.rs`.
        None if !place.storage.holds(&Value::UNSET) => {
            let version = values.find(place).unwrap_or_else(|| place.initial());
            if version.sharing().is_some() {
                discard(place.version(version.exchange(take(place)), None, None));
            } else {
                values.write(place, take(place));
            }
        }
        None => {}
    }
}

/// Makes the storage hold what `values` has for it. Runs no PHP code.
pub fn show(place: &Rc<Place>, values: &Values) {
    without_collecting(|| {
        withdraw_changed(place, values);
        let version = values.visible(place);
        if matches!(&*place.shown.borrow(), Some(Shown::Copied(shown)) if Rc::ptr_eq(shown, &version)) {
            return;
        }
        withdraw(place, values);
        if values.may_change(&version) {
            return lend(place, version);
        }
        place.storage.replace(version.content());
        place.shown.replace(Some(Shown::Copied(version)));
    })
}

/// As [`withdraw`], but a value that has not changed stays, since the next task probably has the same.
pub fn withdraw_changed(place: &Rc<Place>, values: &Values) {
    let is_unchanged =
        matches!(&*place.shown.borrow(), Some(Shown::Copied(it)) if place.storage.holds(&it.value.borrow().0));
    if !is_unchanged {
        withdraw(place, values);
    }
}

/// Has the property withdrawn when the running task stops.
pub fn note_used(place: &Rc<Place>) {
    USED.with_borrow_mut(|used| {
        if used.len() == used.capacity() {
            used.retain(|place| place.upgrade().is_some_and(|place| place.shown.borrow().is_some()));
            used.reserve(used.len() + 1);
        }
        used.push(Rc::downgrade(place));
    });
}

pub fn withdraw_used(values: &Values) {
    without_collecting(|| {
        let may_point = USED.with_borrow(|used| !used.is_empty()) && (layers().is_inside_engine)();
        // Outside any task, another Fiber may be the one that points.
        if !may_point && values.id() != 0 && !values.pinned.borrow().is_empty() {
            values.pinned.take();
        }
        while let Some(used) = USED.with_borrow_mut(Vec::pop) {
            let Some(place) = used.upgrade().filter(|place| !place.is_closed() && !place.is_eager.get()) else {
                continue;
            };
            withdraw(&place, values);
            // The JIT would put its value in place of the reference.
            let is_aliased = || values.find(&place).is_some_and(|own| own.value.borrow().0.is_reference());
            let is_pinned = may_point || jit::may_write_unset_properties() && is_aliased();
            values.pinned.borrow_mut().extend(is_pinned.then_some((place.id, used)));
        }
    })
}

pub fn show_pinned(values: &Values) {
    values.pinned.borrow_mut().retain(|_, place| place.upgrade().is_some_and(|place| !place.is_closed()));
    let pinned: Vec<_> = values.pinned.borrow().values().filter_map(Weak::upgrade).collect();
    for place in pinned {
        show(&place, values);
        note_used(&place);
    }
}

/// What is in the storage of a resting place becomes the value of all code.
pub fn wake(place: &Rc<Place>, values: &Values) {
    withdraw(place, values);
    // Its children get clones of the object that it has, and no later one.
    if place.start == Start::Cloned && values.find(place).is_none() {
        values.write(place, place.initial().content());
    }
}

/// The storage gets the value of `values` for good.
pub fn rest(place: &Rc<Place>, values: &Values) {
    withdraw(place, values);
    let own = values.visible(place);
    if Rc::ptr_eq(&own, &place.initial()) {
        return lend(place, own);
    }
    let resting = place.version(own.exchange(Value::UNSET), None, own.sharing.clone());
    discard(place.initial.replace(resting.clone()));
    lend(place, resting);
}

/// Fills in a property that the running task is about to use. May run PHP code.
pub fn fill_in(place: &Rc<Place>) {
    let values = self::values();
    if place.start == Start::Cloned && place.shown.borrow().is_none() && values.find(place).is_none() {
        let (initial, original) = (place.initial(), place.initial().content());
        let clone = cloned(&original);
        // Its maker may hold the object elsewhere too, and so keeps that one.
        let own = if place.maker == values.id() { initial.exchange(clone) } else { clone };
        if initial.is_void.get() {
            return;
        }
        values.write(place, own);
    }
    if place.shown.borrow().is_none() {
        show(place, &values);
        note_used(place);
    }
}
