//! Wrapping the functions and objects of drivers.

use super::handlers::{wrap, wrap_late};
use crate::connection::{self, Objects, Role};
use crate::drivers::{DRIVERS, DriverSpec, Entry, Handling, usual};
use crate::engine::drivers::objects::{self, Interceptor};
use crate::engine::drivers::versions::unknown_version;
use crate::engine::function::Function;
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Args, Native, PhpResult};
use crate::spec::{Caller, HookSpec, Wrapper};
use std::sync::Once;

struct DriverWrapper(&'static DriverSpec, Handling);

impl Wrapper for DriverWrapper {
    fn run(&self, caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
        match self.1 {
            _ if !caller.cooperates && !connection::are_any_in_use() => native.run(args),
            Handling::As(role) => connection::run(self.0.driver, caller, role, args, native, self.0.inside)?,
            Handling::By(run) => run(caller, args, native)?,
        }
        super::per_task::adopt_fetched(args);
        Ok(())
    }
}

fn hook_spec(driver: &'static DriverSpec, (handling, spec): Entry) -> HookSpec {
    HookSpec { wrapper: Some(Box::leak(Box::new(DriverWrapper(driver, handling)))), ..spec }
}

fn lower_case_name(function: Function) -> String {
    String::from_utf8_lossy(function.name()).to_ascii_lowercase()
}

/// The extensions, with their versions, that keep the driver from cooperating.
pub fn unknown_versions(driver: &DriverSpec) -> impl Iterator<Item = String> {
    driver.extensions.iter().filter_map(|name| Some(format!("{name} {}", unknown_version(name)?)))
}

fn readable() -> impl Iterator<Item = &'static DriverSpec> {
    DRIVERS.iter().copied().filter(|driver| unknown_versions(driver).next().is_none())
}

fn interceptor(driver: &'static DriverSpec) -> &'static dyn Interceptor {
    let wrap_method = move |method: Function| {
        let entry = || (driver.entry)(driver.classes.first().copied(), &lower_case_name(method));
        wrap_late(method, || hook_spec(driver, entry().unwrap_or(usual(Role::Uses))));
    };
    Box::leak(Box::new(Objects { driver: driver.driver, wrap_method: Box::leak(Box::new(wrap_method)) }))
}

/// For start-up only.
pub fn install() {
    let functions = Function::all();
    for driver in readable() {
        let of_function = |&function: &Function<'static>| {
            let name = function.name().strip_prefix(driver.function_prefix?.as_bytes())?;
            Some((function, (driver.entry)(None, str::from_utf8(name).ok()?)?))
        };
        let of_class = |&class: &&'static str| {
            let entry = move |method| Some((method, (driver.entry)(Some(class), &lower_case_name(method))?));
            Function::methods_of(class).into_iter().filter_map(entry)
        };
        for (function, entry) in
            functions.iter().filter_map(of_function).chain(driver.classes.iter().flat_map(of_class))
        {
            wrap(function, hook_spec(driver, entry));
        }
        for class in driver.iterable {
            objects::intercept_foreach(class, interceptor(driver));
        }
    }
}

pub fn intercept_objects() {
    static ONCE: ModuleLocal<Once> = ModuleLocal::new();
    ONCE.get_or_init(Once::new).call_once(|| {
        for driver in readable() {
            for class in driver.freed {
                objects::intercept_class(class, interceptor(driver));
            }
        }
    });
}
