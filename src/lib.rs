//! Phaenon: structured concurrency and cooperative blocking calls for PHP.
//!
//! This file joins the layers, each of which uses only those below it. `docs/architecture.md` explains them.

#![cfg_attr(test, allow(dead_code))]

mod atomic;
mod call;
mod connection;
mod core;
mod drivers;
mod engine;
mod install;
mod interop;
mod request;
mod scope;
mod shims;
mod spec;
mod sys;

use crate::core::Component;
use crate::core::per_task;
use engine::ffi::{FAILURE, SUCCESS};
use engine::fiber::Stack;
use engine::fiber::observers::{self, Observer, Switch};
#[cfg(not(test))]
use ext_php_rs::prelude::*;
use ext_php_rs::zend::{IniEntryDef, ModuleEntry};
use ext_php_rs::{info_table_end, info_table_row, info_table_start};
use std::panic::{AssertUnwindSafe, catch_unwind};

static CORE: crate::core::Layers = crate::core::Layers {
    components: &[
        &scope::Scopes,
        &scope::pool::Pools,
        &interop::Interop,
        &request::Requests,
        &install::Hooks,
        &connection::Connections,
        &call::Calls,
        &shims::Shims,
        &atomic::AtomicCode,
        &spec::DumpSignal,
        &per_task::PerTask,
        &crate::core::Core,
    ],
    slots: |parent, child, inherited| {
        inherited.add(interop::opentelemetry::inherit(parent, child));
        inherited.add(atomic::loans::inherit(parent, child));
        inherited.add(atomic::inherit(parent, child));
        inherited.add(connection::inherit(parent, child));
        inherited.add(request::inherit(parent, child));
        inherited.add(scope::task_local::inherit(parent, child));
        inherited.add(atomic::wordpress::inherit_end(child));
        inherited.add(per_task::inherit(parent, child));
        inherited.add(atomic::wordpress::inherit_start(child));
    },
    in_uninterruptible_method: atomic::in_uninterruptible_method,
    is_inside_engine: atomic::is_inside_engine,
    is_setting_up: atomic::is_setting_up,
    using_property: atomic::using_property,
    event_loops: &[&interop::Phasync, &interop::Revolt],
    cancellations: &interop::Amp,
    open_scope: scope::open,
};

struct Fibers;

impl Observer for Fibers {
    fn switching(switch: Switch) {
        per_task::before_switch(switch);
        engine::swap::switch(switch, request::hand_over);
    }

    fn destroying(stack: Stack) {
        engine::swap::forget_stack(stack);
    }

    fn raising() {
        crate::core::tell_components(Component::suspending_error_handler);
    }
}

#[cfg(not(test))]
#[php_module]
pub fn module(module: ModuleBuilder) -> ModuleBuilder {
    module
        .startup_function(start_module)
        .request_startup_function(start_request)
        .request_shutdown_function(end_request)
        .post_deactivate_function(after_request)
        .info_function(describe)
}

/// A component that panics does not keep the others from hearing of the event.
fn tell_all(event: fn(&'static dyn Component)) -> i32 {
    let has_panicked =
        |&&component: &&&'static dyn Component| catch_unwind(AssertUnwindSafe(|| event(component))).is_err();
    if CORE.components.iter().filter(has_panicked).count() == 0 { SUCCESS } else { FAILURE }
}

extern "C" fn start_module(_: i32, module_number: i32) -> i32 {
    let refusal = if !engine::reserve_slots() {
        "other extensions have taken all of the engine's reserved slots"
    } else if !engine::function::after_startup(|| CORE.components.iter().for_each(|component| component.install())) {
        "dl() comes too late; use extension=phaenon in php.ini"
    } else {
        sys::favour_this_thread();
        engine::lifetimes::note_module_start();
        crate::core::connect(&CORE);
        observers::register::<Fibers>();
        IniEntryDef::register(spec::SETTINGS.as_slice(), module_number);
        return tell_all(Component::start_module);
    };
    let message = format!("Phaenon cannot start: {refusal}");
    ext_php_rs::error::php_error(&ext_php_rs::flags::ErrorType::CoreWarning, &message);
    FAILURE
}

extern "C" fn start_request(_: i32, _: i32) -> i32 {
    tell_all(Component::start_request)
}

extern "C" fn end_request(_: i32, _: i32) -> i32 {
    tell_all(Component::end_request)
}

extern "C" fn after_request() -> i32 {
    tell_all(Component::after_request)
}

extern "C" fn describe(module: *mut ModuleEntry) {
    info_table_start!();
    info_table_row!("Phaenon support", "enabled");
    info_table_row!("Version", env!("CARGO_PKG_VERSION"));
    info_table_row!("Reactor", "epoll, with tokio's thread pool");
    info_table_row!("Hooked functions", install::summary::twin_names().collect::<Vec<_>>().join(", "));
    info_table_row!("Plain calls", install::summary::cooperating());
    for extension in install::summary::refused() {
        info_table_row!("Blocks, as its version is unknown", extension);
    }
    info_table_end!();
    // SAFETY: PHP passed our own module entry.
    unsafe { engine::ffi::display_ini_entries(module.cast()) };
}
