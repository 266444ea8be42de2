//! Putting our handlers in front of native functions.

use super::catalog::{self, Kind, Row};
use super::{gate, imports, wrapper};
use crate::engine::function::{Function, Native};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Args, ffi, plumbing};
use crate::{core, engine};
use std::sync::Mutex;

/// What we attach to a native function.
pub(super) enum Tag {
    Wrapped(Hook),
    Transparent,
}

pub(super) struct Hook {
    pub row: &'static Row,
    pub native: Native,
    pub takes_references: bool,
}

/// The rows of higher layers.
static DECLARED: ModuleLocal<&[Row]> = ModuleLocal::new();

#[inline]
pub(super) fn tag_of(function: Function) -> Option<&'static Tag> {
    // SAFETY: only this file sets tags, and all are `Tag`s.
    unsafe { function.tag() }
}

#[inline(always)]
pub(super) fn hook_of(args: &Args) -> &'static Hook {
    // SAFETY: our handlers are only on functions with this tag, and on copies that keep it.
    match unsafe { args.tag_of_callee() } {
        Tag::Wrapped(hook) => hook,
        Tag::Transparent => std::process::abort(),
    }
}

unsafe extern "C" fn plain_handler(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    let args = unsafe { Args::new(call, result) };
    if core::any_exists() {
        wrapper::run_plain(args);
    } else {
        hook_of(&args).native.run(&args);
    }
}

unsafe extern "C" fn twin_handler(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    wrapper::run_twin(unsafe { Args::new(call, result) });
}

/// `pclose()` in a task needs the child's id, which only our own `popen` knows.
unsafe extern "C" fn patching_handler(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    _ = imports::patch();
    // SAFETY: only the engine calls this, as a function's handler.
    let args = unsafe { Args::new(call, result) };
    hook_of(&args).native.run(&args);
}

unsafe extern "C" fn watched_handler(call: *mut ffi::zend_execute_data, result: *mut ffi::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    let args = unsafe {
        plain_handler(call, result);
        Args::new(call, result)
    };
    _ = engine::without_panic(|| Ok(hook_of(&args).row.after_any_call.map(|watch| watch(&args))));
}

fn new_tag(function: Function, row: &'static Row) -> &'static Tag {
    let hook = Hook { row, native: function.handler(), takes_references: function.takes_references() };
    Box::leak(Box::new(Tag::Wrapped(hook)))
}

/// For start-up only.
pub fn wrap(function: Function, row: &'static Row) {
    function.set_tag(new_tag(function, row));
    let opens_pipe = row.kind == Kind::OpensPipe;
    if row.has_twin
        && let Some(twin) = function.add_twin(&format!("phasync\\hooked\\{}", row.name))
    {
        twin.set_handler(if opens_pipe { patching_handler } else { twin_handler });
    }
    function.set_handler(match row.after_any_call {
        Some(_) => watched_handler,
        None if opens_pipe => patching_handler,
        None => plain_handler,
    });
}

/// Wraps a method that was made for one object. All its copies share one tag.
pub fn wrap_late(method: Function, row: impl FnOnce() -> &'static Row) {
    static TAGS: ModuleLocal<Mutex<Vec<(usize, &Tag)>>> = ModuleLocal::new();
    if let (None, Ok(mut tags)) = (tag_of(method), TAGS.get_or_init(Mutex::default).lock()) {
        let native = method.handler().address();
        let index = tags.iter().position(|&(known, _)| known == native).unwrap_or_else(|| {
            tags.push((native, new_tag(method, row())));
            tags.len() - 1
        });
        method.set_tag(tags[index].1);
        method.set_handler(plain_handler);
    }
}

/// Adds to the catalog, before it is installed.
pub fn declare(rows: &'static [Row]) {
    DECLARED.get_or_init(|| rows);
}

fn rows() -> impl Iterator<Item = &'static Row> {
    catalog::ROWS.iter().chain(DECLARED.get().copied().unwrap_or_default())
}

/// Wraps the catalogued functions and adds their twins. It must run before anything is compiled,
/// because the JIT copies handlers into its code.
pub fn install() {
    for row in rows() {
        Function::find(row.name).inspect(|&function| wrap(function, row));
    }
    let transparent = catalog::TRANSPARENT.iter().filter_map(|name| Function::find(name));
    for function in transparent.chain(catalog::TRANSPARENT_CLASSES.iter().flat_map(|class| Function::methods_of(class)))
    {
        function.set_tag(&Tag::Transparent);
    }
    for function in Function::all() {
        let is_harmless = || catalog::HARMLESS.iter().any(|name| name.as_bytes() == function.name());
        if function.may_take_resource() && tag_of(function).is_none() && !is_harmless() {
            wrap(function, &catalog::UNKNOWN);
        }
    }
    plumbing::intercept_output::<gate::Shut>();
}

/// The names of those among `functions` under which a task may wait.
pub fn cooperating<'a>(functions: impl IntoIterator<Item = Function<'a>>) -> Vec<String> {
    let waits = |&function: &Function| matches!(tag_of(function), Some(Tag::Wrapped(hook)) if hook.row.waits);
    let name = |function: Function| {
        let class = function.class().map(|class| class.name() + "::").unwrap_or_default();
        class + &String::from_utf8_lossy(function.name())
    };
    functions.into_iter().filter(waits).map(name).collect()
}

/// The methods that have a row.
pub fn catalogued_methods() -> impl Iterator<Item = Function<'static>> {
    rows().filter(|row| row.name.contains("::")).filter_map(|row| Function::find(row.name))
}

/// The native functions that have a twin in this process.
pub fn twin_names() -> impl Iterator<Item = &'static str> {
    rows().filter(|row| row.has_twin && Function::find(row.name).is_some()).map(|row| row.name)
}
