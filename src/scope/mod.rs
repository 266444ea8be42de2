//! The public classes of `Phaenon\Concurrent`.

mod fan_out;
mod futures;
mod methods;
mod outcome;
mod pool;
mod supervisor;

use crate::core::Component;
use crate::core::classes::PhpClass;
use crate::engine::method::register_class;
use crate::php_class;

pub struct Scopes;

impl Component for Scopes {
    fn start_module(&self) {
        register_class("Phaenon\\Concurrent\\Scope", methods::METHODS);
        register_class("Phaenon\\Internal\\Pools", pool::METHODS);
        register_class("Phaenon\\Internal\\Scopes", supervisor::METHODS);
    }

    fn classes(&self) -> &'static [PhpClass] {
        &[
            php_class!("Phaenon\\Concurrent\\Pool", "php/Pool.php"),
            php_class!("Phaenon\\Internal\\Futures", "php/Futures.php"),
        ]
    }
}
