//! The native functions that make objects without `new`, or that read their slots without asking.

use crate::core::per_task;
use crate::engine::{Args, Around, Native, PhpResult, watched_objects};
use crate::spec::{Access, HookSpec, direct};

const FUNCTIONS: &[(&str, Around)] = &[
    ("unserialize", make),
    ("igbinary_unserialize", make),
    ("msgpack_unpack", make),
    ("msgpack_unserialize", make),
    ("apcu_fetch", make),
    ("reflectionclass::newinstancewithoutconstructor", make),
    ("reflectionclass::newlazyghost", make),
    ("reflectionclass::newlazyproxy", make),
    ("reflectionclass::resetaslazyghost", reset),
    ("reflectionclass::resetaslazyproxy", reset),
    ("arrayobject::__construct", wrap),
    ("arrayobject::exchangearray", wrap),
    ("arrayiterator::__construct", wrap),
    ("recursivearrayiterator::__construct", wrap),
];

pub fn specs() -> impl Iterator<Item = HookSpec> {
    FUNCTIONS.iter().map(|&(name, around)| direct(name, Access::None).around(around))
}

fn make(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    per_task::adopt_all(args.result());
    Ok(())
}

fn reset(args: &mut Args, native: Native) -> PhpResult {
    let object = args.copy(0).unwrap_or_default();
    if object.class().is_some() {
        per_task::release(&object);
    }
    watched_objects::as_if_unwatched(&object, || native.run(args));
    per_task::adopt_all(&object);
    Ok(())
}

fn wrap(args: &mut Args, native: Native) -> PhpResult {
    let Some(object) = args.copy(0).filter(watched_objects::is_watched) else {
        native.run(args);
        return Ok(());
    };
    per_task::keep_filled(&object);
    watched_objects::as_if_unwatched(&object, || native.run(args));
    Ok(())
}

/// For what a driver has returned. Rows of plain values are not looked through.
pub fn adopt_fetched(args: &Args) {
    let first = args.result().entries().next().map(|(_, first)| first);
    if first.as_ref().unwrap_or(args.result()).class().is_some_and(|class| !class.is_native()) {
        per_task::adopt_all(args.result());
    }
}
