//! The properties of objects that PHP reads without asking, and that so cannot be left unset.
//!
//! They are exchanged as statics are. Nobody hears of writes to them, which makes it hard to tell a constructor's,
//! which are for all tasks, from the maker's later ones.

use super::declared::Start;
use super::place::Place;
use super::values::{self, Values};
use super::{running, statics};
use crate::core::layers::layers;
use crate::engine::jit::{self, Writes};
use crate::engine::{Value, watched_objects, without_collecting};
use crate::request_local;
use std::cell::RefCell;
use std::rc::Rc;

struct Unsettled {
    object: usize,
    place: Rc<Place>,
    /// Whether what it holds when its maker next stops is taken for the constructor's.
    is_for_all: bool,
}

request_local! {
    static UNSETTLED: RefCell<Vec<Unsettled>> = Vec::new();
}

pub fn is_being_set_up(object: usize) -> bool {
    watched_objects::is_being_constructed(object) || (layers().is_setting_up)()
}

/// Whether an unset property reads as its initial value does.
pub fn is_nothing(place: &Place) -> bool {
    let value = place.initial().content();
    value.is_unset() || value.is_null()
}

pub fn fill_if_due(place: &Rc<Place>) {
    if place.is_to_be_eager.take() {
        if running::is_active() {
            running::show(place, &running::values());
        }
        statics::add_eager(place.clone());
    }
}

pub fn add(object: &Value, name: &[u8], place: Rc<Place>, is_new: bool) {
    place.is_to_be_eager.set(true);
    // Its first use is to be heard of.
    if matches!(place.start, Start::Announced(_)) {
        return;
    }
    if !is_new {
        return fill_if_due(&place);
    }
    let Writes { assignments, others } = jit::constructor_writes(object.class().expect("an object"), name);
    // While it stays unset, we hear of each write.
    let waits = (layers().is_setting_up)() || (assignments, others) == (1, 0) && is_nothing(&place);
    if !waits {
        fill_if_due(&place);
    }
    let is_for_all = !waits && assignments + others > 0;
    UNSETTLED.with_borrow_mut(|all| all.push(Unsettled { object: object.identity(), place, is_for_all }));
}

/// Runs no PHP code.
pub fn settle_new(values: &Values) {
    let is_kept = |Unsettled { object, place, is_for_all }: &Unsettled| {
        if place.is_closed() || place.maker != values.id() {
            return !place.is_closed();
        }
        let is_unfinished = is_being_set_up(*object);
        if place.is_eager.get() {
            running::withdraw(place, values);
            let own = values.find(place).filter(|own| (*is_for_all || is_unfinished) && own.sharing.is_none());
            own.inspect(|own| values::discard(place.initial.replace(place.version(own.content(), None, None))));
        } else if is_unfinished {
            return true;
        }
        running::wake(place, values);
        fill_if_due(place);
        running::show(place, values);
        is_unfinished
    };
    if !UNSETTLED.with_borrow(Vec::is_empty) {
        let mut all = UNSETTLED.take();
        without_collecting(|| all.retain(is_kept));
        UNSETTLED.set(all);
    }
}
