//! What the list cannot say of WordPress: its hooks, and what follows a switch of the blog, the user or the locale.

mod hooks;
mod registry;

use super::cause::Cause;
use super::frames::frames_in_scope;
use crate::core::{self, Child, Current, PhpClass, TaskState};
use crate::engine::settings::flag;
use crate::engine::{Class, Frame, PhpResult, Thrown, Value};
use crate::spec::ATOMIC_LIBRARIES;
use crate::{php_class, request_local};
use hooks::View;
use registry::Registry;
pub use registry::free_discarded;
use std::cell::Cell;
use std::rc::Rc;

pub const CLASS: PhpClass = php_class!("Phaenon\\Internal\\WordPress", "WordPress.php");

request_local! {
    /// How many tasks and bodies have started and not ended.
    static STARTED: Cell<usize> = 0;
    /// The generation of classes in which WordPress was not loaded. Every spawn and wait asks.
    static ABSENT_AT: Cell<u32> = 0;
}

fn registry() -> Option<Registry> {
    if ABSENT_AT.get() == Class::generation() {
        return None;
    }
    ABSENT_AT.set(if Class::loaded("wp_hook").is_none() { Class::generation() } else { 0 });
    Registry::find().filter(|_| flag(ATOMIC_LIBRARIES))
}

fn call(method: &str, arguments: &[Value]) -> PhpResult {
    Class::load(CLASS.name)?.call(method, arguments).map(drop)
}

pub fn open_scope(is_outermost: bool) {
    if let Some(registry) = registry() {
        core::get().keep_uncaught(call("openscope", &[]));
        if is_outermost {
            hooks::accept(&registry);
        }
    }
}

/// Whether `frame` is a filter that a `WP_Query` applies to posts which it has read, and has yet to cache.
fn is_filtering_posts(frame: Frame) -> bool {
    let has_posts = |query: &Value| {
        let class = Class::loaded("wp_query").filter(|&class| query.is_a(class));
        class.and_then(|class| class.property("posts")).is_some_and(|posts| posts.get(query).is_truthy())
    };
    let is_named = |frame: Frame, name: &[u8]| frame.function().is_some_and(|it| it.name() == name);
    is_named(frame, b"apply_filters_ref_array")
        && frame.caller().is_some_and(|caller| is_named(caller, b"get_posts") && caller.this().is_some_and(has_posts))
}

pub fn cause(current: &Current, top: Frame) -> Option<Cause<'static>> {
    let registry = registry()?;
    if frames_in_scope(current, top).any(is_filtering_posts) {
        return Some(Cause::Other("in a filter of the posts that WP_Query is about to cache"));
    }
    hooks::cause(&registry, current).map(Cause::Other)
}

/// It starts once the task has its own values. The body of a scope has no view of its own.
struct Start {
    view: Option<Rc<View>>,
    is_running: Cell<bool>,
}

impl TaskState for Start {
    fn start(&self) {
        self.is_running.set(true);
        STARTED.set(STARTED.get() + 1);
        if let Some(view) = &self.view {
            hooks::start_task(view.clone());
        }
        core::get().keep_uncaught(call("start", &[self.view.is_some().into()]));
    }

    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        if self.is_running.replace(false) {
            if self.view.is_some() {
                hooks::end_task();
            }
            if STARTED.replace(STARTED.get() - 1) == 1 {
                registry::let_go();
            }
            free_discarded();
        }
        Thrown::check()
    }
}

/// It ends while the task still has its own values.
struct End(Child);

impl TaskState for End {
    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        call("end", &[(self.0 == Child::Task).into()])
    }
}

/// Comes before the per-task values.
pub fn inherit_end(child: Child) -> Option<Rc<dyn TaskState>> {
    registry().map(|_| Rc::new(End(child)) as _)
}

/// Comes after them.
pub fn inherit_start(child: Child) -> Option<Rc<dyn TaskState>> {
    let registry = registry()?;
    let view = (child == Child::Task).then(|| Rc::new(View::inherited(&registry)));
    Some(Rc::new(Start { view, is_running: false.into() }))
}
