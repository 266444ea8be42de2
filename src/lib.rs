//! Phaenon: structured concurrency and cooperative blocking calls for PHP.
//!
//! This file is the module's life cycle. `docs/architecture.md` explains the layers.

#![cfg_attr(test, allow(dead_code))]

mod cache;
mod engine;
mod hooks;
mod library;
mod reactor;
mod request;
mod scheduler;
mod scope;

use ext_php_rs::ffi::{zend_ini_entry, zend_string};
use ext_php_rs::flags::IniEntryPermission;
#[cfg(not(test))]
use ext_php_rs::prelude::*;
use ext_php_rs::zend::{IniEntryDef, IniEntryDefs, ModuleEntry};
use ext_php_rs::{info_table_end, info_table_row, info_table_start};
use std::ffi::c_void;

const SUCCESS: i32 = engine::sys::SUCCESS;

static INI: IniEntryDefs<2> = IniEntryDefs::new([
    IniEntryDef {
        on_modify: Some(accept_setting),
        ..IniEntryDef::new(hooks::PLAIN_CALLS, c"1", IniEntryPermission::All)
    },
    IniEntryDef::end(),
]);

/// Without a handler, `ini_restore()` leaves a setting as it is.
extern "C" fn accept_setting(
    _: *mut zend_ini_entry,
    _: *mut zend_string,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    _: i32,
) -> i32 {
    SUCCESS
}

#[cfg(not(test))]
#[php_module]
pub fn module(module: ModuleBuilder) -> ModuleBuilder {
    module
        .startup_function(start_module)
        .request_shutdown_function(end_request)
        .post_deactivate_function(after_request)
        .info_function(describe)
}

extern "C" fn start_module(_: i32, module_number: i32) -> i32 {
    let refusal = if !engine::fiber::reserve_slots() {
        "other extensions have taken all of the engine's reserved slots"
    } else if !engine::function::after_startup(install) {
        "dl() comes too late; use extension=phaenon in php.ini"
    } else {
        IniEntryDef::register(INI.as_slice(), module_number);
        scope::register();
        library::register();
        request::register();
        return SUCCESS;
    };
    let message = format!("Phaenon cannot start: {refusal}");
    ext_php_rs::error::php_error(&ext_php_rs::flags::ErrorType::CoreWarning, &message);
    engine::sys::FAILURE
}

/// Called once all extensions have started.
fn install() {
    request::install();
    hooks::install();
}

/// Called when a request first needs the scheduler.
fn engage() {
    hooks::engage();
}

/// Called when tasks have been given up on: all of them after a fatal error and at the end of the
/// request, or the parent's in a forked child.
fn forget_abandoned(all: bool) {
    hooks::forget_abandoned(all);
}

extern "C" fn end_request(_: i32, _: i32) -> i32 {
    _ = std::panic::catch_unwind(request::shut_down);
    if let Some(scheduler) = scheduler::existing() {
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scheduler.shut_down()));
    }
    SUCCESS
}

extern "C" fn after_request() -> i32 {
    request::shut_down();
    library::reset();
    hooks::reset(scheduler::existing().is_some());
    if scheduler::existing().is_some() {
        scope::reset();
        // SAFETY: PHP calls this once the request's code and objects are gone.
        unsafe { scheduler::release() };
    }
    SUCCESS
}

extern "C" fn describe(module: *mut ModuleEntry) {
    info_table_start!();
    info_table_row!("Phaenon support", "enabled");
    info_table_row!("Version", env!("CARGO_PKG_VERSION"));
    info_table_row!("Reactor", "epoll, with tokio's thread pool");
    info_table_row!("Hooked functions", hooks::twin_names().collect::<Vec<_>>().join(", "));
    info_table_end!();
    // SAFETY: PHP passed our own module entry.
    unsafe { engine::sys::display_ini_entries(module.cast()) };
}
