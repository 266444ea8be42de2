//! The libraries' statics and globals that callers switch by hand around other code.

use super::rules::{self, Kind, Rule};
use crate::core::{CancelScope, TaskState};
use crate::engine::{Class, Fingerprint, Variable};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A variable, and the lower-case name of the class whose being loaded shows that its library is.
type Pending = (Rc<Rule>, String);

request_local! {
    /// Those of the libraries that are loaded. It only grows, so that indexes stay.
    static WATCHED: RefCell<Vec<(Rc<Rule>, Variable)>> = Vec::new();
    static PENDING: RefCell<Option<Vec<Pending>>> = None;
    static LOOKED_AT: Cell<u32> = 0;
}

pub fn forget() {
    drop((WATCHED.take(), PENDING.take(), LOOKED_AT.take()));
}

fn list_pending() -> Vec<Pending> {
    let rules = rules::all();
    let class_of = |rule: &Rule| match rule.parts() {
        (class, Some(_)) => Some(class.to_ascii_lowercase()),
        _ => rule.first_class.map(str::to_ascii_lowercase),
    };
    rules
        .iter()
        .filter(|rule| rule.kind == Kind::Variable)
        .filter_map(|rule| Some((rule.clone(), class_of(rule)?)))
        .collect()
}

fn catch_up() {
    if LOOKED_AT.replace(Class::generation()) != Class::generation() {
        look_for_libraries();
    }
}

fn look_for_libraries() {
    let mut pending = PENDING.take().unwrap_or_else(list_pending);
    pending.retain(|(rule, class)| {
        let Some(class) = Class::loaded(class) else { return true };
        let variable = match rule.parts() {
            (_, Some(property)) => Variable::of_class(class, &property[1..]),
            (global, None) => Some(Variable::Global(global[1..].into())),
        };
        WATCHED.with_borrow_mut(|watched| watched.extend(variable.map(|variable| (rule.clone(), variable))));
        false
    });
    PENDING.set(Some(pending));
}

/// What each watched variable held when a scope opened.
struct Snapshot(Vec<Fingerprint>);

impl TaskState for Snapshot {}

pub fn note_values(scope: &CancelScope) {
    catch_up();
    let values: Vec<_> = WATCHED.with_borrow(|watched| watched.iter().map(|(_, variable)| variable.now()).collect());
    if !values.is_empty() {
        scope.locals.get_or_insert(|| Snapshot(values));
    }
}

/// The entry of a variable that is not as it was when `scope` opened.
pub fn changed(scope: &CancelScope) -> Option<Rc<Rule>> {
    catch_up();
    if WATCHED.with_borrow(Vec::is_empty) { None } else { compare(scope) }
}

fn compare(scope: &CancelScope) -> Option<Rc<Rule>> {
    let opening = scope.locals.get::<Snapshot>();
    WATCHED.with_borrow(|watched| {
        let before = |index: usize| opening.as_ref().and_then(|opening| opening.0.get(index).copied());
        let differs = |(index, (_, variable)): &(usize, &(_, Variable))| {
            variable.now() != before(*index).unwrap_or_else(|| variable.at_first())
        };
        watched.iter().enumerate().find(differs).map(|(_, (rule, _))| rule.clone())
    })
}
