//! Phar archives. Closing an entry writes out the whole archive, with every other entry that is half
//! written. So a task is atomic during a call that names an entry, and while it has one open for writing.

use super::stretches;
use crate::core::Current;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Value};
use std::rc::Rc;

const REASON: &str = "while it has an entry of a phar archive open";

/// Stands around a call that may open a URL. **Suspends**, if `call` does.
pub fn around_opening<T>(current: &Current, args: &mut Args, call: impl FnOnce(&mut Args) -> T) -> T {
    let is_entry = |url: &[u8]| url.get(..7).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"phar://"));
    let urls = if args.function_name() == b"copy" { 2 } else { 1 };
    if !args.all().take(urls).filter_map(Value::as_bytes).any(is_entry) {
        return call(args);
    }
    let running = Rc::new(());
    let watched = Rc::downgrade(&running);
    stretches::add(current, REASON, move |_| watched.strong_count() > 0);
    let outcome = call(args);
    if let Some(is_open) = StreamResource::of(args.result()).and_then(|stream| stream.watch_if_writable()) {
        stretches::add(current, REASON, move |_| is_open());
    }
    outcome
}
