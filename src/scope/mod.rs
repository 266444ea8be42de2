//! The public classes of `Phaenon\Concurrent`.

mod channel;
mod collector;
mod debugging;
mod fan_out;
mod futures;
mod methods;
mod outcome;
mod permits;
pub mod pool;
mod properties;
mod supervisor;
pub mod task_local;

use crate::core::PhpClass;
use crate::core::{Component, Limits, ScopeBody};
use crate::engine::method::register_class;
use crate::engine::{PhpResult, Value};
use crate::php_class;

#[rustfmt::skip]
const CLASSES: &[PhpClass] = &[
    php_class!("Phaenon\\Concurrent\\ChannelClosedException", "php/ChannelClosedException.php"),
    php_class!("Phaenon\\Concurrent\\Semaphore", "php/Semaphore.php"),
    php_class!("Phaenon\\Concurrent\\TaskLocal", "php/TaskLocal.php"),
    php_class!("Phaenon\\Internal\\Channel", "php/Channel.php"),
    php_class!("Phaenon\\Internal\\Futures", "php/Futures.php"),
];

/// **Suspends.**
pub fn open(limits: Limits, body: ScopeBody) -> PhpResult<Value> {
    supervisor::open(limits, None, |scope, _| body(&scope.cancel_scope))
}

pub struct Scopes;

impl Component for Scopes {
    fn start_module(&self) {
        register_class("Phaenon\\Concurrent\\Scope", methods::METHODS);
        register_class(
            "Phaenon\\Internal\\Scopes",
            supervisor::METHODS.iter().chain(task_local::METHODS).chain(permits::METHODS),
        );
        register_class("Phaenon\\Internal\\Tasks", properties::METHODS);
        channel::register();
    }

    fn abandon(&self) {
        task_local::forget();
    }

    fn classes(&self) -> &'static [PhpClass] {
        CLASSES
    }
}
