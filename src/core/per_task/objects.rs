//! The objects that have such properties.

use super::declared::{self, Declared, Start};
use super::place::{Place, Sharing};
use super::running;
use super::values::{self, Values, cloned, next_id};
use crate::core::layers::layers;
use crate::engine::fiber::StackId;
use crate::engine::watched_objects::{self, Moved};
use crate::engine::{Class, Stored, Value, jit};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

struct Object {
    class: Class,
    places: RefCell<Vec<(&'static [u8], Rc<Place>)>>,
    /// Until its maker uses one of them outside the constructor. What that writes is for all tasks.
    is_new: Cell<bool>,
    may_overlap: Cell<bool>,
}

request_local! {
    static FREED: RefCell<Vec<Stored>> = Vec::new();
    static FREEING_ON: Cell<Option<StackId>> = None;
    /// By their identities.
    static OBJECTS: RefCell<FxHashMap<usize, Rc<Object>>>;
}

fn find(object: &Value) -> Option<Rc<Object>> {
    OBJECTS.with_borrow(|all| all.get(&object.identity()).cloned())
}

impl Object {
    fn collect_unseen_writes(&self, values: &Values) {
        for (name, place) in self
            .places
            .borrow()
            .iter()
            .filter(|(_, place)| place.shown.borrow().is_none() && !place.storage.holds(&Value::UNSET))
        {
            // Whether the constructor was still running can only be told from its code.
            let is_first = self.is_new.get() && place.maker == values.id() && values.find(place).is_none();
            if is_first && jit::constructor_assigns(self.class, name) {
                values::discard(place.initial.replace(place.version(
                    place.storage.replace(Value::UNSET).content(),
                    None,
                    None,
                )));
            } else {
                running::withdraw(place, values);
            }
        }
    }

    fn named(&self, name: Option<&[u8]>) -> Vec<Rc<Place>> {
        self.places.borrow().iter().filter(|it| name.is_none_or(|name| name == it.0)).map(|it| it.1.clone()).collect()
    }
}

pub fn are_none() -> bool {
    OBJECTS.with_borrow(FxHashMap::is_empty)
}

/// `act` must run no PHP code.
pub fn each(mut act: impl FnMut(&Rc<Place>)) {
    OBJECTS.with_borrow(|all| {
        all.values().for_each(|object| {
            object.places.borrow().iter().filter(|it| !it.1.is_eager.get()).for_each(|it| act(&it.1))
        })
    });
}

/// What these properties hold becomes the value of all code. Returns false if the object cannot have such.
pub fn adopt(object: &Value, properties: &[Declared], is_new: bool, values: &Values) -> bool {
    if !watched_objects::watch(object) {
        return false;
    }
    for &(name, declaration, start) in properties.iter().filter(|_| !watched_objects::is_lazy(object)) {
        let Some(storage) = watched_objects::storage(object, declaration) else { return false };
        let (class, (places, is_made, may_overlap)) = (object.class().expect("an object"), Default::default());
        let new = || Rc::new(Object { class, places, is_new: is_made, may_overlap });
        let known = OBJECTS.with_borrow_mut(|all| all.entry(object.identity()).or_insert_with(new).clone());
        let has_it = |(_, place): &(_, Rc<Place>)| {
            place.storage.declaration().is_some_and(|it| it.shares_slot_with(declaration))
        };
        if !known.places.borrow().iter().any(has_it) {
            let place = Place::new(next_id(), storage, start, values.id());
            if running::is_active() {
                running::withdraw(&place, values);
            }
            known.is_new.set(is_new && running::is_active());
            known.places.borrow_mut().push((name, place));
        }
    }
    true
}

/// Takes what the JIT has written into unset properties without asking.
pub fn collect_unseen_writes(values: &Values) {
    OBJECTS.with_borrow(|all| {
        for (&identity, object) in all {
            object.collect_unseen_writes(values);
            let is_maker = || object.places.borrow().first().is_some_and(|(_, place)| place.maker == values.id());
            object.is_new.set(object.is_new.get() && (!is_maker() || watched_objects::is_being_constructed(identity)));
        }
    });
}

pub fn declared_for(object: &Value) -> Option<Rc<[Declared]>> {
    declared::of_objects(object.class()?)
}

/// Fills in a property that the running task is about to use. May run PHP code.
pub fn fill_in(place: &Rc<Place>) {
    let values = running::values();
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
        running::show(place, &values);
        running::note_used(place);
    }
}

/// See [`watched_objects::Watcher::using`]. `prepare` is called if any of the properties is meant.
pub fn using(object: &Value, name: Option<&[u8]>, native: &mut dyn FnMut(), moved: Moved, prepare: fn()) {
    let known = find(object).filter(|_| running::is_active());
    let places = known.as_ref().map(|known| known.named(name)).unwrap_or_default();
    let Some(known) = known.filter(|_| !places.is_empty()) else { return native() };
    prepare();
    known.collect_unseen_writes(&running::values());
    let is_maker = places[0].maker == running::values().id();
    let is_constructing = known.is_new.get() && is_maker && watched_objects::is_being_constructed(object.identity());
    known.is_new.set(known.is_new.get() && (is_constructing || !is_maker));
    // A list of all properties is read after this has returned.
    if !is_constructing || name.is_none() {
        let key =
            places.iter().find(|place| place.start == Start::Key && name.is_some() && place.shown.borrow().is_none());
        if let Some(Err(thrown)) =
            key.map(|place| (layers().using_key)(object, &running::values().visible(place).content()))
        {
            return thrown.throw();
        }
        places.iter().for_each(fill_in);
        native();
        // A destructor may have waited.
        return places.iter().filter(|place| !place.is_closed()).for_each(fill_in);
    }
    let values = running::values();
    for place in &places {
        running::withdraw(place, &values);
        // The constructor's own write has become a reference.
        let own = values.find(place).filter(|own| values.may_change(own));
        running::lend(place, own.unwrap_or_else(|| place.initial()));
        running::note_used(place);
    }
    native();
    for place in places.iter().filter(|place| !place.is_closed()) {
        running::withdraw(place, &values);
        let own = values.find(place);
        if let Some(own) = &own {
            values::discard(place.initial.replace(place.version(own.content(), None, None)));
        }
        moved(&place.storage, &own.unwrap_or_else(|| place.initial()).value);
    }
}

pub fn each_value(object: &Value, visit: &mut dyn FnMut(&Value)) {
    for version in find(object).iter().flat_map(|known| known.named(None)).flat_map(|place| place.versions()) {
        visit(&version.value.borrow().0);
    }
}

pub fn freeing(object: &Value) {
    let known = OBJECTS.with_borrow_mut(|all| all.remove(&object.identity()));
    let values = known.iter().flat_map(|it| it.named(None)).flat_map(|place| place.close());
    // A long chain of objects is freed in a loop, where recursion would overflow the stack.
    FREED.with_borrow_mut(|freed| freed.extend(values));
    if FREEING_ON.replace(Some(StackId::current())) != Some(StackId::current()) {
        while FREED.with_borrow_mut(Vec::pop).is_some() {}
        FREEING_ON.set(None);
    }
}

pub fn is_known(object: &Value) -> bool {
    find(object).is_some()
}

pub fn places_of(object: &Value) -> Vec<Rc<Place>> {
    find(object).map(|known| known.named(None)).unwrap_or_default()
}

pub fn allow_overlap(object: &Value) {
    find(object).iter().for_each(|known| known.may_overlap.set(true));
}

/// Whether a package has made the object safe for tasks, and the running one [`share`]s it with no other.
pub fn may_overlap(object: &Value) -> bool {
    let Some(known) = find(object).filter(|known| known.may_overlap.get()) else { return false };
    let values = running::values();
    // The task and this code hold it.
    let is_alone = |sharing: Rc<Sharing>| Rc::strong_count(&sharing) == 2;
    known
        .named(None)
        .iter()
        .all(|place| values.find(place).unwrap_or_else(|| place.initial()).sharing().is_none_or(is_alone))
}

/// Replaces the running task's version by one with the same value.
fn renew(place: &Rc<Place>, sharing: Option<&Rc<Sharing>>) {
    let (values, sharing) = (running::values(), sharing.map(Rc::downgrade));
    if running::is_active() {
        fill_in(place);
    }
    let version = place.version(Value::UNSET, running::is_active().then(|| values.author.get()), sharing);
    place.shown.replace(Some(super::place::Shown::Lent(version.clone())));
    if running::is_active() {
        values.insert(place, version)
    } else {
        place.initial.replace(version);
    }
    values::free_discarded();
}

/// The tasks that the running one spawns from now on have one value of these properties with it, until [`unshare`].
pub fn share(object: &Value, names: &[Value]) {
    let sharing = Rc::new(Sharing::default());
    let Some(known) = find(object) else { return };
    names
        .iter()
        .flat_map(|name| known.named(Some(name.as_bytes().unwrap_or_default())))
        .for_each(|place| renew(&place, Some(&sharing)));
    let values = running::values();
    values.sharings.borrow_mut().retain(|earlier| !earlier.is_over.get());
    values.sharings.borrow_mut().push(sharing);
}

/// The running task keeps the values that it has shared, and all others get the defaults.
pub fn unshare(object: &Value) {
    let values = running::values();
    let shared = |place: Rc<Place>| Some((values.find(&place).unwrap_or_else(|| place.initial()).sharing()?, place));
    let shared: Vec<_> = find(object).iter().flat_map(|known| known.named(None)).filter_map(shared).collect();
    shared.iter().for_each(|(_, place)| renew(place, None));
    shared.iter().for_each(|(sharing, _)| sharing.is_over.set(true));
}
