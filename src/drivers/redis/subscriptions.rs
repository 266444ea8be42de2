//! The channels to which a phpredis object believes that it is subscribed.
//!
//! Since version 6 it remembers them even when it loses its socket. It would then take the next
//! `subscribe()` for one inside a callback, and return at once with the connection left subscribed.

use crate::connection::Connection;
use crate::core::TaskState;
use crate::engine::function::Function;
use crate::engine::{Args, Array, PhpResult, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// Each way to subscribe, and the method that ends it.
const METHODS: [(&str, &str); 3] =
    [("subscribe", "unsubscribe"), ("psubscribe", "punsubscribe"), ("ssubscribe", "sunsubscribe")];

/// One list for each of [`METHODS`].
#[derive(Default)]
pub struct Subscriptions([RefCell<Vec<Value>>; 3]);

impl TaskState for Subscriptions {}

impl Subscriptions {
    pub fn of(connection: &Connection) -> Rc<Self> {
        connection.locals.get_or_insert(Self::default)
    }

    /// Notes what a call is about to subscribe to.
    pub fn note_start(&self, args: &Args) {
        if let Some(list) = self.list(|(start, _)| start.as_bytes() == args.function_name()) {
            remove(list, args);
            list.borrow_mut().extend(named_in(args));
        }
    }

    /// Notes what a call has unsubscribed from.
    pub fn note_end(&self, args: &Args) {
        if let Some(list) = self.list(|(_, end)| end.as_bytes() == args.function_name()) {
            remove(list, args);
        }
    }

    /// Makes `object` forget them all, for which it has no other means than asking the server. **Suspends.**
    pub fn leave(&self, object: &Value) -> PhpResult {
        for (list, (_, end)) in self.0.iter().zip(METHODS) {
            let named = list.borrow().clone();
            let channels = named.into_iter().map(as_text).collect::<PhpResult<Array>>()?;
            if channels.len() > 0 {
                object.call_method(end, &[channels.into()])?;
            }
            list.take();
        }
        Ok(())
    }

    pub fn forget(&self) {
        self.0.iter().for_each(|list| drop(list.take()));
    }

    fn list(&self, is_wanted: impl Fn((&str, &str)) -> bool) -> Option<&RefCell<Vec<Value>>> {
        METHODS.into_iter().position(is_wanted).map(|index| &self.0[index])
    }
}

/// Version 5 crashes when it is to unsubscribe from anything but a string.
fn as_text(channel: Value) -> PhpResult<Value> {
    match Function::find("strval") {
        Some(strval) => strval.call(&[channel]),
        None => Ok(channel.as_bytes().unwrap_or_default().into()),
    }
}

fn named_in(args: &Args) -> impl Iterator<Item = Value> {
    args.get(0).into_iter().flat_map(Value::entries).map(|(_, channel)| channel)
}

fn remove(list: &RefCell<Vec<Value>>, args: &Args) {
    for channel in named_in(args) {
        // Only strings and numbers: dropping an object could run its destructor inside the borrow.
        let key = (channel.as_bytes(), channel.as_int());
        if key != (None, None) {
            list.borrow_mut().retain(|known| (known.as_bytes(), known.as_int()) != key);
        }
    }
}
