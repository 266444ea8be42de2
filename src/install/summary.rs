//! What `phpinfo()` says has been installed.

use super::drivers::unknown_versions;
use super::functions::specs;
use crate::drivers::DRIVERS;
use crate::engine::Class;
use crate::engine::function::Function;
use crate::spec::Hook;

/// The native functions that have a twin in this process.
pub fn twin_names() -> impl Iterator<Item = &'static str> {
    specs().filter(|spec| spec.has_twin && Function::find(spec.name).is_some()).map(|spec| spec.name)
}

/// The functions and methods that cooperate under their plain names, and the classes of drivers.
pub fn cooperating() -> String {
    let waits = |&function: &Function| Hook::of(function).is_some_and(|hook| hook.spec.waits);
    let name = |function: Function| {
        function.class().map(|class| class.name() + "::").unwrap_or_default()
            + &String::from_utf8_lossy(function.name())
    };
    let methods = specs().filter(|spec| spec.name.contains("::")).filter_map(|spec| Function::find(spec.name));
    let mut names: Vec<_> = Function::all().into_iter().chain(methods).filter(waits).map(name).collect();
    let classes = DRIVERS.iter().flat_map(|driver| driver.classes);
    let waiting = classes.filter(|class| Function::methods_of(class).iter().any(waits));
    names.extend(waiting.filter_map(|class| Class::loaded(class)).map(Class::name));
    names.sort();
    names.dedup();
    names.join(", ")
}

/// The extensions, with their versions, that keep a driver from cooperating.
pub fn refused() -> impl Iterator<Item = String> {
    DRIVERS.iter().flat_map(|driver| unknown_versions(driver))
}
