//! Deciding whether a frame of PHP code is atomic, by its attributes and by the list.

use super::cause::Cause;
use super::rules::{self, Kind, Rule};
use super::{guzzle, ownership};
use crate::core::per_task;
use crate::core::{CancelScope, Current, TaskState};
use crate::engine::function::Function;
use crate::engine::{Class, Frame, Value};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

const ATTRIBUTE: &str = "phaenon\\concurrent\\atomic";

#[derive(Clone)]
enum Mark {
    Attribute,
    Rule(Rc<Rule>),
}

/// The addresses of the called class and of the function's name, each 0 if there is none. Both last
/// for the request, which a closure and its name may not.
type Key = (usize, usize);

request_local! {
    static MARKS: RefCell<FxHashMap<Key, Option<Mark>>>;
}

pub fn forget() {
    MARKS.take();
}

/// `name` is `None` for a closure.
fn judge(class: Option<Class>, name: Option<&[u8]>) -> Option<Mark> {
    let Some(class) = class else {
        return rules::all()
            .iter()
            .find(|rule| name.is_some_and(|name| rule.covers_function(name)))
            .cloned()
            .map(Mark::Rule);
    };
    let (lineage, rules) = &*rules::rules_of(class);
    let lower_case = String::from_utf8_lossy(name.unwrap_or_default()).to_ascii_lowercase();
    let is_marked = |class: &Class| {
        class.has_attribute(ATTRIBUTE) || class.find_method(&lower_case).is_some_and(|it| it.has_attribute(ATTRIBUTE))
    };
    if lineage.iter().any(is_marked) {
        return Some(Mark::Attribute);
    }
    let covering = rules.iter().filter(|rule| rule.makes_code_atomic() && rule.covers_method(name));
    covering.min_by_key(|rule| (rule.kind != Kind::Always, rule.kind != Kind::Setting)).cloned().map(Mark::Rule)
}

/// The class whose method has opened a scope.
struct Opener(Class);

impl TaskState for Opener {}

pub fn note_opener(scope: &CancelScope) {
    if let Some(class) = Frame::with_current(|top| top.caller().and_then(Frame::called_class)) {
        scope.locals.get_or_insert(|| Opener(class));
    }
}

/// Whether `frame` is a task's or a body's own closure, in the class whose method opened the scope.
/// That method has asked for its tasks to overlap.
fn is_own_task(current: &Current, frame: Frame, class: Option<Class>) -> bool {
    let Some((scope, caller)) = current.scope.as_ref().zip(frame.caller()) else { return false };
    (caller.id() == scope.frame || caller.id() == current.bottom())
        && scope.locals.get::<Opener>().is_some_and(|opener| Some(opener.0) == class)
}

/// What one walk down the stack has found.
#[derive(Default)]
pub struct Marks<'a> {
    certain: Option<Cause<'a>>,
    /// Frames that are atomic unless their object is the task's own.
    doubtful: Vec<(&'a Value, Cause<'a>)>,
}

impl<'a> Marks<'a> {
    /// True if the walk need go no further.
    pub fn is_atomic_at(
        &mut self,
        current: &Current,
        top: Frame<'a>,
        frame: Frame<'a>,
        function: Function<'a>,
    ) -> bool {
        let (class, name) =
            (frame.called_class(), Some(function.name()).filter(|name| !function.is_anonymous() && !name.is_empty()));
        if function.has_attribute(ATTRIBUTE) {
            return self.note(current, top, frame, Mark::Attribute, name.is_some());
        }
        let key = (class.map_or(0, Class::address), name.map_or(0, |name| name.as_ptr().addr()));
        if key == (0, 0) {
            return false;
        }
        match MARKS.with_borrow_mut(|known| known.entry(key).or_insert_with(|| judge(class, name)).clone()) {
            Some(_) if name.is_none() && is_own_task(current, frame, class) => false,
            Some(mark) => self.note(current, top, frame, mark, true),
            None => false,
        }
    }

    fn note(&mut self, current: &Current, top: Frame<'a>, frame: Frame<'a>, mark: Mark, is_of_object: bool) -> bool {
        let (may_be_exempt, cause) = match mark {
            Mark::Attribute => (is_of_object && ownership::has_loan(current), Cause::Attribute(frame)),
            Mark::Rule(_) if guzzle::is_own_synchronous_step(top, frame) => return false,
            Mark::Rule(rule) if rule.kind == Kind::Object && frame.this().is_some_and(per_task::may_overlap) => {
                return false;
            }
            Mark::Rule(rule) if rule.kind == Kind::Promise => {
                if guzzle::is_synchronous(frame)
                    || frame.this().is_some_and(|this| ownership::is_own_promise(current, top, this))
                {
                    return false;
                }
                (false, Cause::Rule(rule))
            }
            Mark::Rule(rule) => (
                rule.kind == Kind::Object || rule.kind == Kind::Setting && ownership::has_loan(current),
                Cause::Rule(rule),
            ),
        };
        match frame.this().filter(|this| may_be_exempt && !ownership::is_known_to_be_shared(current, this)) {
            Some(this) if self.doubtful.last().is_some_and(|(last, _)| last.identity() == this.identity()) => {}
            Some(this) => self.doubtful.push((this, cause)),
            None => self.certain = Some(cause),
        }
        self.certain.is_some()
    }

    pub fn conclude(self, current: &Current, top: Frame<'a>) -> Option<Cause<'a>> {
        if self.certain.is_some() || self.doubtful.is_empty() {
            return self.certain;
        }
        let objects: Vec<_> = self.doubtful.iter().map(|&(object, _)| object).collect();
        let shared = ownership::find_shared(current, top, &objects);
        self.doubtful.into_iter().find(|(object, _)| shared.contains(&object.identity())).map(|(_, cause)| cause)
    }
}
