//! Connections that code stores where other tasks will look for one.

use super::rules::Kind;
use super::{listed_properties, ownership, stretches};
use crate::core::Current;
use crate::engine::{Frame, Value, stores};

/// The running call is about to return a connection, or to connect `object`. If that is going to be
/// stored for all to use, no other task may run until then: it would find none, and open its own.
pub fn note_connect(current: &Current, object: Option<&Value>) {
    let store = Frame::with_current(|top| {
        let is_private = |object: &Value| ownership::find_shared(current, top, &[object]).is_empty();
        // A pool knows that others may connect meanwhile, and its factory's setters only configure.
        let frames = || top.stack().take_while(|frame| frame.id() != current.bottom());
        let is_pool = |frame: &Frame| frame.is_under(&["Phaenon\\Internal\\Pool"]);
        let is_factory = frames().any(|frame| frame.is_under(&["Phaenon\\Internal\\PoolEntry"]));
        current.scope.as_ref()?;
        stores::find(frames().take_while(|frame| !is_pool(frame)), object, &is_private, !is_factory)
    });
    if let Some(store) = store {
        stretches::add(current, "until the connection that it opens has been stored", move |top| {
            top.stack().any(|frame| store.is_ahead_of(frame))
        });
    }
}

/// Connecting `link` has been interrupted. A library that has stored it already would never try again.
pub fn forget_link(current: &Current, link: &Value) {
    Frame::with_current(|top| {
        let holder = listed_properties::find(current, top, &[Kind::Link]);
        let holder = holder.filter(|&(object, property, _)| property.get(object).identity() == link.identity());
        // The caller still holds the link, so no destructor runs.
        if let Some((object, property, _)) = holder {
            property.set(object, Value::null());
        }
    });
}
