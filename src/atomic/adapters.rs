//! The entries of the list that call PHP code of ours, or mark a library's set-up.

use super::keys;
use super::rules::{self, Kind, Rule};
use crate::core::Current;
use crate::engine::fiber::without_switching;
use crate::engine::{Class, Frame, PhpResult, Value};
use std::rc::Rc;

fn call(method: &str, arguments: &[Value]) -> PhpResult<Value> {
    let (class, method) = method.split_once("::").expect("the entry names a method");
    without_switching(|| {
        Class::load_named(&format!("Phaenon\\Internal\\{class}"))?.call(&method.to_ascii_lowercase(), arguments)
    })
}

/// Before a scope's first spawn. `endings` gets the closures to call once the scope has ended.
pub fn prepare(endings: &mut Vec<Value>) -> PhpResult {
    let is_due = |rule: &&Rc<Rule>| Class::loaded(&rule.name.to_ascii_lowercase()).is_some();
    for rule in rules::all().iter().filter(|rule| rule.kind == Kind::Prepare).filter(is_due) {
        endings.extend(Some(call(rule.method, &[])?).filter(|ending| !ending.is_null()));
    }
    Ok(())
}

/// For a class that a task is the first to need.
pub fn class_loaded(name: &[u8]) -> PhpResult {
    if Current::find().is_none_or(|current| current.scope.is_none()) {
        return Ok(());
    }
    let is_due = |rule: &&Rc<Rule>| rule.kind == Kind::Prepare && name.eq_ignore_ascii_case(rule.name.as_bytes());
    rules::all().iter().filter(is_due).try_for_each(|rule| call(rule.method, &[]).map(drop))
}

/// With no `method`, the property has the key of a lock. **Suspends.**
pub fn using_property(object: &Value, value: &Value, method: &str) -> PhpResult {
    if method.is_empty() {
        keys::using_key(object, value)
    } else {
        call(method, std::slice::from_ref(object)).map(drop)
    }
}

/// Whether the running task builds something that is for all tasks.
pub fn is_setting_up() -> bool {
    let bottom = Current::find().map(|current| current.bottom());
    Frame::with_current(|top| {
        top.stack().take_while(|frame| Some(frame.id()) != bottom).any(|frame| rules::lists(frame, Kind::SetUp))
    })
}
