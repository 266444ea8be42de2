//! Properties of which a task has one value with the tasks that it spawns.

use super::place::{Place, Sharing, Shown};
use super::{running, values};
use crate::engine::Value;
use std::rc::Rc;

fn of(place: &Place) -> Option<Rc<Sharing>> {
    running::values().find(place).unwrap_or_else(|| place.initial()).sharing()
}

/// Whether no other task has one of these with the running one.
pub fn is_alone(places: &[Rc<Place>]) -> bool {
    // The task and this code hold it.
    places.iter().all(|place| of(place).is_none_or(|sharing| Rc::strong_count(&sharing) == 2))
}

/// Replaces the running task's version by one with the same value.
fn renew(place: &Rc<Place>, sharing: Option<&Rc<Sharing>>) {
    let (values, sharing) = (running::values(), sharing.map(Rc::downgrade));
    if running::is_active() {
        running::fill_in(place);
    }
    let version = place.version(Value::UNSET, running::is_active().then(|| values.author.get()), sharing);
    place.shown.replace(Some(Shown::Lent(version.clone())));
    if running::is_active() {
        values.insert(place, version)
    } else {
        place.initial.replace(version);
    }
    values::free_discarded();
}

pub fn begin(places: &[Rc<Place>]) {
    let (sharing, own) = (Rc::new(Sharing::default()), running::values());
    places.iter().for_each(|place| renew(place, Some(&sharing)));
    let mut sharings = own.sharings.borrow_mut();
    sharings.retain(|other| !other.is_over.get() && Rc::weak_count(other) > 0);
    sharings.push(sharing);
}

pub fn end(places: &[Rc<Place>]) {
    let shared: Vec<_> = places.iter().filter_map(|place| Some((of(place)?, place))).collect();
    shared.iter().for_each(|(_, place)| renew(place, None));
    shared.iter().for_each(|(sharing, _)| sharing.is_over.set(true));
}
