//! The properties in which libraries record the state of their connection, and putting them right after an interruption.

use super::rules::Kind;
use super::{steps, verdicts};
use crate::core::Current;
use crate::engine::{Frame, Property, Value};
use crate::hooks::gate;

/// The innermost object on the stack of which the list has a property of one of these `kinds`.
fn find<'a>(current: &Current, top: Frame<'a>, kinds: &[Kind]) -> Option<(&'a Value, Property, Kind)> {
    gate::frames_in_scope(current, top).filter_map(Frame::this).find_map(|object| {
        let rules = verdicts::rules_of(object.class()?);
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

/// A savepoint has been interrupted. A library that has counted it already would stay one level too deep.
#[cold]
pub fn uncount_savepoint(current: &Current) {
    // Outside the library's own step it is a savepoint that the program sets by hand.
    if steps::is_in_whole_step(current) {
        Frame::with_current(|top| {
            transaction_counter(current, top).inspect(|&(object, count, before)| count.set(object, before.into()));
        });
    }
}

/// Connecting `link` has been interrupted. A library that has stored it already would never try again.
#[cold]
pub fn forget_link(current: &Current, link: &Value) {
    Frame::with_current(|top| {
        let holder = find(current, top, &[Kind::Link]);
        let holder = holder.filter(|&(object, property, _)| property.get(object).identity() == link.identity());
        // The caller still holds the link, so no destructor runs.
        holder.inspect(|&(object, property, _)| property.set(object, Value::null()));
    });
}
