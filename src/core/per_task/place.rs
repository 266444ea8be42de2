//! One property of one object, one static or one global; and the values that tasks have for it.

use super::declared::Start;
use crate::engine::{Storage, Stored, Value};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

/// Held by the tasks that have one value between them, for as long as that lasts.
#[derive(Default)]
pub struct Sharing {
    pub is_over: Cell<bool>,
}

/// Who has written a value, and how many tasks it had spawned by then.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Author {
    pub id: u64,
    pub spawns: u64,
}

pub struct Version {
    pub value: RefCell<Stored>,
    /// Until it spawns again, nobody else has this version, and so it changes it in place.
    pub author: Option<Author>,
    pub sharing: Option<Weak<Sharing>>,
    /// Whether its object has been freed.
    pub is_void: Cell<bool>,
}

impl Version {
    pub fn sharing(&self) -> Option<Rc<Sharing>> {
        self.sharing.as_ref()?.upgrade().filter(|it| !it.is_over.get())
    }

    pub fn content(&self) -> Value {
        self.value.borrow().0.content()
    }

    pub fn exchange(&self, value: Value) -> Value {
        std::mem::replace(&mut self.value.borrow_mut().0, value)
    }
}

/// What is in the storage.
#[derive(Clone)]
pub enum Shown {
    /// The version's value, which goes back there.
    Lent(Rc<Version>),
    /// A copy of it, so a change makes a new version.
    Copied(Rc<Version>),
}

pub struct Place {
    pub id: u64,
    pub storage: Storage,
    pub start: Start,
    /// For those who have no version of their own.
    pub initial: RefCell<Rc<Version>>,
    /// `None` while the storage is unset for want of a task.
    pub shown: RefCell<Option<Shown>>,
    /// The author that has made its object.
    pub maker: u64,
    /// Whether it is filled in for every task, as a static is.
    pub is_eager: Cell<bool>,
    pub is_to_be_eager: Cell<bool>,
    versions: RefCell<Vec<Weak<Version>>>,
}

impl Place {
    /// Its initial value is lent to the storage.
    pub fn new(id: u64, storage: Storage, start: Start, maker: u64) -> Rc<Self> {
        let value = Stored(Value::UNSET, storage.declaration()).into();
        let initial = Rc::new(Version { value, author: None, sharing: None, is_void: false.into() });
        let (shown, versions) = (Some(Shown::Lent(initial.clone())).into(), vec![Rc::downgrade(&initial)].into());
        Rc::new(Self {
            id,
            storage,
            start,
            initial: initial.into(),
            shown,
            maker,
            is_eager: false.into(),
            is_to_be_eager: false.into(),
            versions,
        })
    }

    pub fn is_closed(&self) -> bool {
        self.initial.borrow().is_void.get()
    }

    pub fn initial(&self) -> Rc<Version> {
        self.initial.borrow().clone()
    }

    pub fn version(&self, value: Value, author: Option<Author>, sharing: Option<Weak<Sharing>>) -> Rc<Version> {
        let value = Stored(value, self.storage.declaration()).into();
        let version = Rc::new(Version { value, author, sharing, is_void: false.into() });
        let mut all = self.versions.borrow_mut();
        if all.len() == all.capacity() {
            all.retain(|other| other.strong_count() > 0);
            let room = all.len() + 1;
            all.reserve(room);
        }
        all.push(Rc::downgrade(&version));
        version
    }

    pub fn versions(&self) -> Vec<Rc<Version>> {
        self.versions.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    /// A property with no declared default has its initial value.
    pub fn default(&self) -> Value {
        self.storage.declaration().map_or(Value::UNSET, |it| it.default().unwrap_or_else(|| self.initial().content()))
    }

    /// Its object is being freed. Returns the values of all tasks.
    pub fn close(&self) -> Vec<Stored> {
        self.shown.take();
        let take = |version: Rc<Version>| {
            version.is_void.set(true);
            version.value.replace(Stored(Value::UNSET, None))
        };
        self.versions().into_iter().map(take).collect()
    }
}
