//! Running PHP's own functions, and replacing only their waits.
//!
//! The catalog says which functions; a wrapper around each takes turns and opens the gate; and the
//! shims, which stand in for libc underneath, park while the gate is open.

mod call;
mod catalog;
mod children;
mod connections;
mod gate;
mod imports;
mod requests;
mod shims;
mod streams;
mod turns;

pub use connections::Tenant;
pub use gate::{call_is_aborted, may_park};
pub use requests::SESSION as SESSION_FUNCTIONS;
pub use shims::notify_lock_waiters;
pub use turns::LastTurn;

use crate::engine::function::{Function, Native};
use crate::engine::{Args, PhpResult, Thrown, stream, sys};
use catalog::{Row, Trait};
use connections::Role;
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const PLAIN_CALLS: &CStr = c"phaenon.plain_calls";

/// Whether any request of this process has needed the scheduler.
static ENGAGED: AtomicBool = AtomicBool::new(false);
static PATCHED: AtomicBool = AtomicBool::new(false);

/// What we attach to a native function.
enum Tag {
    Wrapped(Hook),
    Transparent,
}

struct Hook {
    row: &'static Row,
    native: Native,
    takes_references: bool,
}

#[inline]
fn tag_of(function: Function) -> Option<&'static Tag> {
    // SAFETY: only this file sets tags, and all are `Tag`s.
    unsafe { function.tag() }
}

#[inline(always)]
fn hook_of(args: &Args) -> &'static Hook {
    // SAFETY: our handlers are only on functions with this tag, and on copies that keep it.
    match unsafe { args.tag_of_callee() } {
        Tag::Wrapped(hook) => hook,
        Tag::Transparent => std::process::abort(),
    }
}

unsafe extern "C" fn plain_handler(call: *mut sys::zend_execute_data, result: *mut sys::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    let args = unsafe { Args::new(call, result) };
    if ENGAGED.load(Relaxed) {
        call::run_plain(args);
    } else {
        hook_of(&args).native.run(&args);
    }
}

unsafe extern "C" fn twin_handler(call: *mut sys::zend_execute_data, result: *mut sys::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    call::run_twin(unsafe { Args::new(call, result) });
}

/// `pclose()` in a task needs the child's id, which only our own `popen` knows.
unsafe extern "C" fn engaging_handler(call: *mut sys::zend_execute_data, result: *mut sys::zval) {
    _ = patch();
    // SAFETY: only the engine calls this, as a function's handler.
    let args = unsafe { Args::new(call, result) };
    hook_of(&args).native.run(&args);
}

/// The connection may be opened before the first scope, and used in it.
unsafe extern "C" fn default_link_handler(call: *mut sys::zend_execute_data, result: *mut sys::zval) {
    // SAFETY: only the engine calls this, as a function's handler.
    unsafe {
        plain_handler(call, result);
        connections::note_default_link(Args::new(call, result).result());
    }
}

fn new_tag(function: Function, row: &'static Row) -> &'static Tag {
    let hook = Hook { row, native: function.handler(), takes_references: function.takes_references() };
    Box::leak(Box::new(Tag::Wrapped(hook)))
}

fn wrap(function: Function, row: &'static Row) {
    function.set_tag(new_tag(function, row));
    let opens_pipe = row.special == Trait::OpensPipe;
    if row.has_twin
        && let Some(twin) = function.add_twin(&format!("phasync\\hooked\\{}", row.name))
    {
        twin.set_handler(if opens_pipe { engaging_handler } else { twin_handler });
    }
    function.set_handler(match row.special {
        Trait::OpensPipe => engaging_handler,
        Trait::Driver(Role::ConnectsDefault) => default_link_handler,
        _ => plain_handler,
    });
}

/// Wraps a method that PDO has made for one connection. All its copies share one tag.
fn wrap_late(method: Function, row: impl FnOnce() -> Row) {
    static TAGS: Mutex<Vec<(usize, &Tag)>> = Mutex::new(Vec::new());
    if let (None, Ok(mut tags)) = (tag_of(method), TAGS.lock()) {
        let native = method.handler().address();
        let place = tags.iter().position(|&(known, _)| known == native).unwrap_or_else(|| {
            tags.push((native, new_tag(method, Box::leak(row().into()))));
            tags.len() - 1
        });
        method.set_tag(tags[place].1);
        method.set_handler(plain_handler);
    }
}

/// Wraps the catalogued functions and adds their twins. Runs once all extensions have started, and
/// before anything is compiled, because the JIT copies handlers into its code.
pub fn install() {
    for row in catalog::rows() {
        Function::find(row.name).inspect(|&function| wrap(function, row));
    }
    let transparent = catalog::TRANSPARENT.iter().filter_map(|name| Function::find(name));
    for function in transparent.chain(catalog::TRANSPARENT_CLASSES.iter().flat_map(|class| Function::methods_of(class)))
    {
        function.set_tag(&Tag::Transparent);
    }
    let functions = Function::all();
    connections::install(&functions, |function, row| wrap(function, Box::leak(row.into())));
    for function in functions {
        let is_harmless = || catalog::HARMLESS.iter().any(|name| name.as_bytes() == function.name());
        if function.may_take_resource() && tag_of(function).is_none() && !is_harmless() {
            wrap(function, &catalog::UNKNOWN);
        }
    }
    stream::intercept_output::<gate::Shut>();
}

/// The native functions that have a twin in this process.
pub fn twin_names() -> impl Iterator<Item = &'static str> {
    catalog::rows().filter(|row| row.has_twin && Function::find(row.name).is_some()).map(|row| row.name)
}

fn patch() -> plthook::Result<()> {
    static PATCHING: Mutex<()> = Mutex::new(());
    let _one_thread_at_a_time = PATCHING.lock();
    if !PATCHED.load(Relaxed) {
        imports::patch()?;
        stream::intercept_plain_streams::<shims::Pipes>();
        PATCHED.store(true, Relaxed);
    }
    Ok(())
}

/// Puts the shims in place, for the rest of the process's life.
pub fn engage() {
    _ = patch();
    connections::engage();
    ENGAGED.store(true, Relaxed);
}

/// Fails while the shims cannot be put in place: tasks that block could wait for each other for ever.
#[inline]
pub fn require_shims() -> PhpResult {
    if PATCHED.load(Relaxed) {
        return Ok(());
    }
    patch().map_err(|error| {
        Thrown::error(&format!(
            "Cannot redirect PHP's system calls ({error}). That needs /proc, and a free descriptor; \
             the limit is RLIMIT_NOFILE (ulimit -n)"
        ))
    })
}

/// Frees what abandoned tasks held; `all` says that every task was abandoned.
pub fn forget_abandoned(all: bool) {
    connections::forget_abandoned(all);
    turns::forget_abandoned(all);
    shims::forget_abandoned_lock_waiters();
    children::end_abandoned();
}

/// For after the request.
pub fn reset(was_engaged: bool) {
    connections::forget_default_link();
    if was_engaged {
        connections::reset();
        turns::reset();
    }
}
