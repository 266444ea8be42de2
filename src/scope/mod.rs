//! The public classes of `Phaenon\Concurrent`.

mod fan_out;
mod futures;
mod methods;
mod outcome;
pub mod pool;
mod supervisor;
pub mod task_local;

use crate::core::Component;
use crate::core::classes::PhpClass;
use crate::engine::method::register_class;
use crate::php_class;

#[rustfmt::skip]
const CLASSES: &[PhpClass] = &[
    php_class!("Phaenon\\Concurrent\\TaskLocal", "php/TaskLocal.php"),
    php_class!("Phaenon\\Internal\\Futures", "php/Futures.php"),
];

pub struct Scopes;

impl Component for Scopes {
    fn start_module(&self) {
        register_class("Phaenon\\Concurrent\\Scope", methods::METHODS);
        register_class("Phaenon\\Internal\\Scopes", supervisor::METHODS.iter().chain(task_local::METHODS));
    }

    fn abandon(&self) {
        task_local::forget();
    }

    fn classes(&self) -> &'static [PhpClass] {
        CLASSES
    }
}
