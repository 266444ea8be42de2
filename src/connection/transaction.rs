//! The one record of a transaction.

use super::driver::{Driver, Locks};
use crate::engine::Property;
use crate::engine::weak::WeakObject;
use std::cell::{Cell, RefCell};

/// What the commands that went past say of a transaction that no driver reports.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub enum Declared {
    #[default]
    Nothing,
    /// Redis's `WATCH`, which `UNWATCH` ends too.
    Watch,
    Transaction,
}

/// The property in which a library's object counts its nested transactions.
pub struct LibraryCount {
    pub library: WeakObject,
    pub property: Property,
    /// Before this level began.
    pub before: i64,
}

impl LibraryCount {
    /// How many levels are open, from this one on.
    pub fn excess(&self) -> i64 {
        self.library.with(|library| self.property.get(library).as_int()).flatten().map_or(0, |now| now - self.before)
    }
}

/// How to roll a level back.
pub enum Undo {
    Driver { driver: &'static dyn Driver, root: WeakObject, is_pooled: bool },
    Library(LibraryCount),
    HangUp,
}

/// A `BEGIN` or a savepoint that a hard deadline could cut off.
pub struct Level {
    pub task: u64,
    pub serial: u64,
    pub undo: Undo,
}

/// It outlasts the transaction for as long as a task has to learn of the end.
#[derive(Default)]
pub struct Transaction {
    /// Also that of the reservation of the connection's lock, while there is an owner.
    pub id: u64,
    /// The task that began it. With none it is open to all: it began outside any scope, or its owner has ended.
    pub owner: Cell<Option<u64>>,
    pub is_open: Cell<bool>,
    /// `Nothing` if the driver reports it.
    pub declared: Cell<Declared>,
    /// Whether atomic code began it.
    pub is_atomic: Cell<bool>,
    pub locks: Cell<Option<Locks>>,
    /// Oldest first.
    pub levels: RefCell<Vec<Level>>,
}
