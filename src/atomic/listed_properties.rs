//! The properties in which libraries record the state of their connection.

use super::frames::frames_in_scope;
use super::rules::{self, Kind};
use crate::core::Current;
use crate::engine::{Frame, Property, Value};

/// The innermost object on the stack of which the list has a property of one of these `kinds`.
pub fn find<'a>(current: &Current, top: Frame<'a>, kinds: &[Kind]) -> Option<(&'a Value, Property, Kind)> {
    frames_in_scope(current, top).filter_map(Frame::this).find_map(|object| {
        let rules = rules::rules_of(object.class()?);
        let rule = rules.1.iter().find(|rule| kinds.contains(&rule.kind))?;
        let name = rule.parts().1?.strip_prefix('$')?;
        Some((object, object.class()?.and_parents().find_map(|class| class.property(name))?, rule.kind))
    })
}

/// The library object for which the running call is beginning a transaction, the property in which that
/// counts them, and the count before.
pub fn transaction_counter<'a>(current: &Current, top: Frame<'a>) -> Option<(&'a Value, Property, i64)> {
    let (object, count, kind) = find(current, top, &[Kind::Depth, Kind::DepthFirst])?;
    Some((object, count, count.get(object).as_int()? - i64::from(kind == Kind::DepthFirst)))
}
