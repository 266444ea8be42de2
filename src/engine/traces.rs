//! Stack traces: taking that of a task which is not running, and adding to that of an exception.

use super::{Array, Frame, Site, Thrown, Value, eg, ffi};

impl Frame<'_> {
    /// What `debug_backtrace()` would give, without arguments, for this frame and those below it.
    pub fn backtrace(self) -> Value {
        let mut trace = Value::null();
        // SAFETY: what `ReflectionFiber::getTrace()` does. It runs no PHP code, and writes an owned array.
        unsafe {
            let running = std::ptr::replace(&raw mut (*eg()).current_execute_data, self.id().0);
            ffi::zend_fetch_debug_backtrace(trace.raw_mut(), 0, ffi::DEBUG_BACKTRACE_IGNORE_ARGS as i32, 0);
            (*eg()).current_execute_data = running;
        }
        trace
    }
}

impl Value {
    /// The item with this key, if this is a small array.
    pub fn entry(&self, key: &str) -> Option<Value> {
        self.entries().find(|(own, _)| own.as_bytes() == Some(key.as_bytes())).map(|(_, value)| value)
    }
}

impl Thrown {
    /// Ends the trace with a call of a static method at `site`, unless it ends with one of that class.
    pub fn extend_trace(&self, class: &str, method: &str, site: &Site) {
        let mut frames: Vec<_> = self.get("trace").entries().map(|(_, frame)| frame).collect();
        let last_class = frames.last().and_then(|frame| frame.entry("class"));
        if site.file.is_null() || last_class.is_some_and(|last| last.as_bytes() == Some(class.as_bytes())) {
            return;
        }
        let mut frame = Array::new();
        frame.set(&"file".into(), &site.file);
        frame.set(&"line".into(), &i64::from(site.line).into());
        for (key, text) in [("function", method), ("class", class), ("type", "::")] {
            frame.set(&key.into(), &text.into());
        }
        frames.push(frame.into());
        self.set("trace", &Array::from_iter(frames).into());
    }
}
