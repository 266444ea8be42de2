//! Showing a call its stream context as that was when the call began.

use super::stream::StreamResource;
use super::{Args, Array, Value, ffi, fg};

pub struct ContextOptions {
    /// Keeps the context alive.
    resource: Value,
    /// What the call sees. Native code points into it.
    own: Value,
    /// While the call sees `own`: what all other code does, if that differs.
    latest: Option<Value>,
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
    pub fn of(args: &Args, is_of_libxml: bool) -> Option<Self> {
        // SAFETY: a resource's type says what it points to, and a context keeps its resource.
        unsafe {
            let is_context = |resource: &*mut ffi::zend_resource| (**resource).type_ == ffi::php_le_stream_context();
            let resource = (args.all().filter_map(Value::resource).find(is_context))
                .or_else(|| args.all().find_map(StreamResource::of)?.context())
                .or_else(|| is_of_libxml.then(super::libxml::stream_context)??.resource())
                .or_else(|| (*fg()).default_context.as_ref().map(|context| context.res))
                .filter(is_context)?;
            (*resource).gc.refcount += 1;
            let mut options = Self { resource: Value::own_resource(resource), own: Value::null(), latest: None };
            options.own = options.shown()?.read_copy();
            Some(options)
        }
    }

    fn shown(&self) -> Option<Shown> {
        // SAFETY: the resource is a context, unless the end of the request has closed it.
        let context = unsafe { (*self.resource.resource()?).ptr.cast::<ffi::php_stream_context>().as_mut() }?;
        Some(Shown((&raw mut context.options).cast()))
    }

    /// Call this before other code runs. What the call has set, such as the peer's certificate, is kept.
    pub fn leave(&mut self) {
        let Some(shown) = self.shown() else { return };
        let earlier = std::mem::replace(&mut self.own, shown.read_copy());
        let Some(mut latest) = self.latest.take() else { return };
        for (wrapper, options) in self.own.entries().filter(|_| earlier.identity() != self.own.identity()) {
            let before = lookup(&earlier, &wrapper).unwrap_or_default();
            for (name, value) in options.entries() {
                if lookup(&before, &name)
                    .is_none_or(|old| super::Fingerprint::of(&old) != super::Fingerprint::of(&value))
                {
                    let group = with_entry(&lookup(&latest, &wrapper).unwrap_or_default(), &name, &value);
                    latest = with_entry(&latest, &wrapper, &group);
                }
            }
        }
        drop(shown.replace(latest));
    }

    /// Call this before the call goes on.
    pub fn enter(&mut self) {
        if let Some(shown) = self.shown().filter(|shown| shown.read_copy().identity() != self.own.identity()) {
            self.latest = Some(shown.replace(self.own.clone()));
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
