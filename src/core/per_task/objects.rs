//! The objects that have such properties.

use super::declared::{self, Declared, Start};
use super::eager::{self, is_being_set_up};
use super::place::Place;
use super::running::{self, fill_in};
use super::sharing;
use super::values::{self, Values, next_id};
use crate::core::layers::layers;
use crate::engine::fiber::StackId;
use crate::engine::watched_objects::{self, Moved};
use crate::engine::without_collecting;
use crate::engine::{Class, Stored, Value, jit};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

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
        /// Those with properties that are [`Start::Joined`].
    static JOINED: RefCell<Vec<Weak<Object>>> = Vec::new();
/// By their identities.
    static OBJECTS: RefCell<FxHashMap<usize, Rc<Object>>>;
}

fn find(object: &Value) -> Option<Rc<Object>> {
    OBJECTS.with_borrow(|all| all.get(&object.identity()).cloned())
}

impl Object {
    fn collect_unseen_writes(&self, values: &Values) {
        without_collecting(|| {
            for (name, place) in self
                .places
                .borrow()
                .iter()
                .filter(|(_, place)| place.shown.borrow().is_none() && !place.storage.holds(&Value::UNSET))
            {
                // Whether the constructor was still running can only be told from its code.
                let is_first = self.is_new.get()
                    && place.maker == values.id()
                    && values.find(place).is_none()
                    && place.initial().sharing().is_none();
                if is_first && (jit::constructor_writes(self.class, name).assignments > 0 || (layers().is_setting_up)())
                {
                    values::discard(place.initial.replace(place.version(
                        place.storage.replace(Value::UNSET).content(),
                        None,
                        None,
                    )));
                } else {
                    running::withdraw(place, values);
                }
            }
        })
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
    without_collecting(|| {
        OBJECTS.with_borrow(|all| {
            all.values().for_each(|object| {
                object.places.borrow().iter().filter(|it| !it.1.is_eager.get()).for_each(|it| act(&it.1))
            })
        });
    })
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
            known.places.borrow_mut().push((name, place.clone()));
            // `foreach` reads the slots of a class with hooks directly.
            if class.has_hooks() || jit::may_read_unset(class, name, declaration) {
                eager::add(object, name, place, known.is_new.get());
            }
            if start == Start::Joined && !known.may_overlap.replace(true) {
                JOINED.with_borrow_mut(|joined| joined.push(Rc::downgrade(&known)));
            }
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
            object.is_new.set(object.is_new.get() && (!is_maker() || is_being_set_up(identity)));
        }
    });
}

pub fn declared_for(object: &Value) -> Option<Rc<[Declared]>> {
    declared::of_objects(object.class()?)
}

/// See [`watched_objects::Watcher::using`]. `prepare` is called if any of the properties is meant.
pub fn using(object: &Value, name: Option<&[u8]>, native: &mut dyn FnMut(), moved: Moved, prepare: fn()) {
    let known = find(object).filter(|_| running::is_active());
    let places = known.as_ref().map(|known| known.named(name)).unwrap_or_default();
    let Some(known) = known.filter(|_| !places.is_empty()) else { return native() };
    prepare();
    known.collect_unseen_writes(&running::values());
    let is_maker = places[0].maker == running::values().id();
    let is_constructing = known.is_new.get() && is_maker && is_being_set_up(object.identity());
    if known.is_new.get() && is_maker && !is_constructing {
        known.is_new.set(false);
        eager::settle_new(&running::values());
    }
    // A list of all properties is read after this has returned.
    if !is_constructing || name.is_none() || places.iter().any(|place| place.is_eager.get()) {
        for place in places.iter().filter(|place| name.is_some() && place.shown.borrow().is_none()) {
            if let Start::Announced(text) = place.start
                && let Err(thrown) =
                    (layers().using_property)(object, &running::values().visible(place).content(), text)
            {
                return thrown.throw();
            }
            eager::fill_if_due(place);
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
        if place.is_to_be_eager.get() && !eager::is_nothing(place) && !(layers().is_setting_up)() {
            eager::fill_if_due(place);
        }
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

/// Whether the object has been made safe for tasks, and the running one shares it with no other.
pub fn may_overlap(object: &Value) -> bool {
    find(object).is_some_and(|known| known.may_overlap.get() && sharing::is_alone(&known.named(None)))
}

/// The tasks that the running one spawns from now on have one value of these properties with it, until [`unshare`].
pub fn share(object: &Value, names: &[Value]) {
    let Some(known) = find(object) else { return };
    let places: Vec<_> = names.iter().flat_map(|name| known.named(Some(name.as_bytes().unwrap_or_default()))).collect();
    sharing::begin(&places);
}

/// The running task keeps the values that it has shared, and all others get the defaults.
pub fn unshare(object: &Value) {
    sharing::end(&places_of(object));
}

/// Before a spawn. Returns false if there are no properties that are [`Start::Joined`].
pub fn share_joined() -> bool {
    JOINED.with_borrow_mut(|joined| joined.retain(|object| object.strong_count() > 0));
    let objects: Vec<_> = JOINED.with_borrow(|joined| joined.iter().filter_map(Weak::upgrade).collect());
    for object in &objects {
        let mut places = object.named(None);
        places.retain(|place| place.start == Start::Joined);
        let is_in_call = places.iter().any(|place| running::values().visible(place).content().is_truthy());
        if sharing::is_alone(&places) {
            if is_in_call { sharing::begin(&places) } else { sharing::end(&places) }
        }
    }
    !objects.is_empty()
}
