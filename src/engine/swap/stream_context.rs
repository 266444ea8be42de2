//! Showing a call its stream context as that was when the call began.

use super::libxml;
use super::state::Swapped;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Array, Fingerprint, Value, ffi, fg};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub struct ContextOptions {
    /// Keeps the context alive.
    resource: Value,
    /// What the call sees. Native code points into it.
    own: RefCell<Value>,
    /// While the call sees `own`: what all other code does, if that differs.
    latest: Cell<Option<Value>>,
    /// Earlier options, which may hold objects and so cannot be dropped in a switch.
    replaced: RefCell<Vec<Value>>,
}

fn lookup(array: &Value, key: &Value) -> Option<Value> {
    array.entries().find(|(other, _)| other.as_bytes() == key.as_bytes()).map(|(_, value)| value)
}

fn with_entry(array: &Value, key: &Value, value: &Value) -> Value {
    let mut copy = Array::new();
    array.entries().for_each(|(key, value)| copy.set(&key, &value));
    copy.set(key, value);
    copy.into()
}

impl ContextOptions {
    /// For the context among the arguments, or that of a stream among them, or libxml's, or the default one.
    pub fn of(args: &Args, is_of_libxml: bool) -> Option<Rc<Self>> {
        // SAFETY: a resource's type says what it points to, and a context keeps its resource.
        unsafe {
            let is_context = |resource: &*mut ffi::zend_resource| (**resource).type_ == ffi::php_le_stream_context();
            let resource = (args.all().filter_map(Value::resource).find(is_context))
                .or_else(|| args.all().find_map(StreamResource::of)?.context())
                .or_else(|| is_of_libxml.then(libxml::stream_context)??.resource())
                .or_else(|| (*fg()).default_context.as_ref().map(|context| context.res))
                .filter(is_context)?;
            (*resource).gc.refcount += 1;
            let (own, latest, replaced) = Default::default();
            let options = Self { resource: Value::own_resource(resource), own, latest, replaced };
            options.own.replace(options.shown()?.read_copy());
            Some(Rc::new(options))
        }
    }

    fn shown(&self) -> Option<Shown> {
        // SAFETY: the resource is a context, unless the end of the request has closed it.
        let context = unsafe { (*self.resource.resource()?).ptr.cast::<ffi::php_stream_context>().as_mut() }?;
        Some(Shown((&raw mut context.options).cast()))
    }
}

impl Swapped for ContextOptions {
    /// What the call has set, such as the peer's certificate, is kept.
    fn leave(&self) {
        let Some(shown) = self.shown() else { return };
        let own = shown.read_copy();
        let earlier = self.own.replace(own.clone());
        let has_changed = earlier.identity() != own.identity();
        self.replaced.borrow_mut().extend(has_changed.then(|| earlier.clone()));
        let Some(mut latest) = self.latest.take() else { return };
        self.replaced.borrow_mut().extend(has_changed.then(|| latest.clone()));
        for (wrapper, options) in own.entries().filter(|_| has_changed) {
            let before = lookup(&earlier, &wrapper).unwrap_or_default();
            for (name, value) in options.entries() {
                if lookup(&before, &name).is_none_or(|old| Fingerprint::of(&old) != Fingerprint::of(&value)) {
                    let group = with_entry(&lookup(&latest, &wrapper).unwrap_or_default(), &name, &value);
                    latest = with_entry(&latest, &wrapper, &group);
                }
            }
        }
        drop(shown.replace(latest));
    }

    fn enter(&self) {
        let own = self.own.borrow();
        if let Some(shown) = self.shown().filter(|shown| shown.read_copy().identity() != own.identity()) {
            self.latest.set(Some(shown.replace(own.clone())));
        }
    }
}

/// The array in a context that is alive.
struct Shown(*mut Value);

impl Shown {
    fn read_copy(&self) -> Value {
        // SAFETY: the field is a valid value.
        unsafe { (*self.0).clone() }
    }

    fn replace(&self, options: Value) -> Value {
        // SAFETY: the field owns its value, and PHP copies a shared array before it changes that.
        unsafe { self.0.replace(options) }
    }
}
