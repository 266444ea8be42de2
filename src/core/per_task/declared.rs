//! Which properties and globals are each task's own.

use crate::engine::{Class, Declaration};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const ATTRIBUTE: &str = "phaenon\\concurrent\\pertask";

/// What a task starts with.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Start {
    /// Its spawner's value.
    Inherited,
    /// A clone of its spawner's object, or of each object in its spawner's array.
    Cloned,
    /// As `Inherited`, and `Layers::using_property` hears of its first use after each wait, with this text.
    Announced(&'static str),
    /// As `Inherited`. But while one of an object's such properties is true, a new task shares them with its spawner.
    Joined,
    /// The declared default, or for a global nothing.
    Default,
}

/// Those of code that cannot be given the attribute.
#[derive(Default)]
pub struct Names {
    /// The classes, by the name of the property.
    properties: FxHashMap<Vec<u8>, Vec<(String, Start)>>,
    /// Each with the lower-case name of a class that must be loaded for it to count.
    globals: Vec<(String, Start, Option<String>)>,
}

impl Names {
    /// `Class::$name` or `$name`. Anything else names nothing.
    pub fn add(&mut self, name: &str, start: Start, class_of_global: Option<&str>) {
        if let Some((class, property)) = name.split_once("::") {
            self.properties.entry(property.trim_start_matches('$').into()).or_default().push((class.into(), start));
        } else if let Some(global) = name.strip_prefix('$') {
            self.globals.push((global.into(), start, class_of_global.map(str::to_ascii_lowercase)));
        }
    }
}

pub type Declared = (&'static [u8], Declaration, Start);

request_local! {
    static NAMES: RefCell<Vec<Rc<Names>>> = Vec::new();
    static HAS_CHANGED: Cell<bool> = false;
    /// By the address of the class.
    static OF_OBJECTS: RefCell<FxHashMap<usize, Option<Rc<[Declared]>>>>;
}

pub fn configure(names: Vec<Rc<Names>>) {
    NAMES.set(names);
    OF_OBJECTS.take();
    HAS_CHANGED.set(true);
}

pub fn take_change() -> bool {
    HAS_CHANGED.take()
}

/// A listed class also stands for those that extend, implement or use it.
fn start_of(class: Class, name: &[u8], declaration: Declaration) -> Option<Start> {
    let is_named = |(listed, _): &&(String, Start)| {
        class.lineage().iter().any(|it| it.name_bytes().eq_ignore_ascii_case(listed.as_bytes()))
    };
    let listed = NAMES.with_borrow(|all| {
        all.iter().filter_map(|names| names.properties.get(name)).flatten().find(is_named).map(|it| it.1)
    });
    listed.or(declaration.has_attribute(ATTRIBUTE).then_some(Start::Inherited))
}

pub fn of_class(class: Class, are_static: bool) -> impl Iterator<Item = Declared> {
    let fitting = class.declarations().filter(move |(_, declaration)| declaration.is_static() == are_static);
    fitting.filter_map(move |(name, declaration)| Some((name, declaration, start_of(class, name, declaration)?)))
}

/// `None` if there are none.
pub fn of_objects(class: Class) -> Option<Rc<[Declared]>> {
    let find = || Some(of_class(class, false).collect::<Rc<[_]>>()).filter(|found| !found.is_empty());
    OF_OBJECTS.with_borrow_mut(|known| known.entry(class.address()).or_insert_with(find).clone())
}

pub fn globals() -> Vec<(String, Start, Option<String>)> {
    NAMES.with_borrow(|all| all.iter().flat_map(|names| names.globals.clone()).collect())
}

pub fn has_changed() -> bool {
    HAS_CHANGED.get()
}

pub fn has_seen(class: Class) -> bool {
    OF_OBJECTS.with_borrow(|known| known.contains_key(&class.address()))
}
