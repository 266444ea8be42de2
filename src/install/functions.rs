//! Wrapping the functions of the catalog.

use super::catalog;
use super::handlers::wrap;
use crate::call::gate;
use crate::engine::function::{Function, Tagged};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::plumbing;
use crate::spec::{HookSpec, Tag, UNKNOWN};

static DECLARED: ModuleLocal<Vec<HookSpec>> = ModuleLocal::new();

/// Puts the specs of a higher layer in front of the catalog, before that is installed.
pub fn declare(specs: impl Iterator<Item = HookSpec>) {
    DECLARED.get_or_init(|| specs.collect());
}

pub fn specs() -> impl Iterator<Item = &'static HookSpec> {
    DECLARED.get().into_iter().flatten().chain(catalog::SPECS)
}

/// It must run before anything is compiled, because the JIT copies handlers into its code.
pub fn install() {
    for spec in super::per_task::specs().chain(specs().copied()) {
        if let Some(function) = Function::find(spec.name) {
            wrap(function, spec);
        }
    }
    let methods = catalog::TRANSPARENT_CLASSES.iter().flat_map(|class| Function::methods_of(class));
    let transparent = Tagged::leak(Tag::Transparent);
    for function in catalog::TRANSPARENT.iter().filter_map(|name| Function::find(name)).chain(methods) {
        function.set_tag(transparent);
    }
    for function in Function::all() {
        let is_harmless = || catalog::HARMLESS.iter().any(|name| name.as_bytes() == function.name());
        if function.may_take_resource() && function.tag::<Tag>().is_none() && !is_harmless() {
            wrap(function, UNKNOWN);
        }
    }
    plumbing::intercept_output::<gate::Shut>();
}
