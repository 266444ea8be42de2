//! The values of one task, or of the code outside any task.

use super::declared::Start;
use super::place::{Author, Place, Sharing, Version};
use crate::engine::{Array, Value};
use crate::request_local;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

type Map = rpds::HashTrieMap<u64, Rc<Version>, archery::RcK, FxBuildHasher>;

request_local! {
    static LAST_ID: Cell<u64> = 0;
    /// What could not be dropped in the middle of a switch, where no destructor may run.
    static DISCARDED: RefCell<Vec<Rc<Version>>> = Vec::new();
}

/// Not 0, which stands for the code outside any task.
pub fn next_id() -> u64 {
    LAST_ID.replace(LAST_ID.get() + 1) + 1
}

/// Call this where destructors may run.
pub fn free_discarded() {
    drop(DISCARDED.take());
}

pub fn discard(version: Rc<Version>) {
    DISCARDED.with_borrow_mut(|discarded| discarded.push(version));
}

/// May run PHP code.
pub fn cloned(value: &Value) -> Value {
    if !value.is_array() {
        return value.cloned_object();
    }
    let mut clones = Array::new();
    value.entries().for_each(|(key, item)| clones.set(&key, &item.cloned_object()));
    clones.into()
}

#[derive(Default)]
pub struct Values {
    pub author: Cell<Author>,
    /// By the id of the place.
    versions: RefCell<Map>,
    /// The size at which the versions of freed objects are next swept out.
    sweeps_at: Cell<usize>,
    /// The places whose version a child cannot just have too: it needs a clone, or the content of a reference.
    to_copy: RefCell<FxHashMap<u64, Weak<Place>>>,
    /// The ids of the places that it has written.
    written: RefCell<FxHashSet<u64>>,
    /// The properties to fill in before it goes on, because the engine may point to them.
    pub pinned: RefCell<FxHashMap<u64, Weak<Place>>>,
    pub sharings: RefCell<Vec<Rc<Sharing>>>,
}

impl Values {
    pub fn of_task() -> Self {
        Self { author: Author { id: next_id(), spawns: 0 }.into(), ..Self::default() }
    }

    pub fn id(&self) -> u64 {
        self.author.get().id
    }

    pub fn find(&self, place: &Place) -> Option<Rc<Version>> {
        self.versions.borrow().get(&place.id).cloned()
    }

    /// Runs no PHP code.
    pub fn insert(&self, place: &Rc<Place>, version: Rc<Version>) {
        self.note_if_uncopyable(place, &version);
        self.find(place).into_iter().for_each(discard);
        let mut versions = self.versions.borrow_mut();
        versions.insert_mut(place.id, version);
        self.written.borrow_mut().insert(place.id);
        if versions.size() > self.sweeps_at.get() {
            let void: Vec<_> =
                versions.iter().filter(|(_, version)| version.is_void.get()).map(|(&id, _)| id).collect();
            void.iter().for_each(|id| _ = versions.remove_mut(id));
            self.to_copy.borrow_mut().retain(|_, place| place.strong_count() > 0);
            self.written.borrow_mut().retain(|id| versions.contains_key(id));
            self.sweeps_at.set(2 * versions.size() + 16);
        }
    }

    pub fn note_if_uncopyable(&self, place: &Rc<Place>, version: &Version) {
        if place.start == Start::Cloned || version.value.borrow().0.is_reference() {
            self.to_copy.borrow_mut().insert(place.id, Rc::downgrade(place));
        }
    }

    /// Gives it a version that nobody else has.
    pub fn write(&self, place: &Rc<Place>, value: Value) -> Rc<Version> {
        let version = place.version(value, Some(self.author.get()), None);
        self.insert(place, version.clone());
        version
    }

    /// The version that it sees. Runs no PHP code.
    pub fn visible(&self, place: &Rc<Place>) -> Rc<Version> {
        let version = self.find(place).unwrap_or_else(|| place.initial());
        let is_own = version.author.map_or([0, place.maker].contains(&self.id()), |author| author.id == self.id());
        let has_lapsed = version.sharing.is_some() && version.sharing().is_none();
        if has_lapsed || place.start == Start::Default && !is_own && version.sharing.is_none() {
            self.write(place, place.default())
        } else {
            version
        }
    }

    /// Whether its changes go into this very version.
    pub fn may_change(&self, version: &Version) -> bool {
        // No child has a version that is a reference.
        let is_own = |author: Author| {
            author == self.author.get() || author.id == self.id() && version.value.borrow().0.is_reference()
        };
        version.author.is_some_and(is_own) || version.sharing.is_some()
    }

    /// For a task that has ended. The objects go first, so that their destructors still see its other values.
    pub fn discard_objects(&self) {
        let mut versions = self.versions.borrow_mut();
        for id in self.written.take() {
            if let Some(version) = versions.get(&id).filter(|it| it.value.borrow().0.may_have_destructor()).cloned() {
                versions.remove_mut(&id);
                discard(version);
            }
        }
    }

    /// Dropping what this returns may run destructors.
    pub fn take_versions(&self) -> impl Sized + use<> {
        self.versions.take()
    }

    /// All its values must be in their versions. What is returned makes the clones, and so may run PHP code, whose
    /// exception stays in flight.
    pub fn for_child(&self) -> impl FnOnce() -> Self + use<> {
        self.author.update(|author| Author { spawns: author.spawns + 1, ..author });
        self.sharings.borrow_mut().retain(|sharing| !sharing.is_over.get());
        let child = Self {
            versions: self.versions.clone(),
            sweeps_at: self.sweeps_at.clone(),
            sharings: self.sharings.clone(),
            ..Self::of_task()
        };
        let places: Vec<_> = self.to_copy.borrow().values().filter_map(Weak::upgrade).collect();
        let copy = |place: Rc<Place>| Some((self.find(&place).filter(|it| it.sharing.is_none())?.content(), place));
        let copies: Vec<_> =
            places.into_iter().filter(|place| place.start != Start::Default).filter_map(copy).collect();
        move || {
            for (value, place) in copies {
                child.write(&place, if place.start == Start::Cloned { cloned(&value) } else { value });
            }
            child
        }
    }
}
