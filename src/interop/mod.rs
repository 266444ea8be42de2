//! Living beside amp, Revolt, phasync, Swoole and OpenTelemetry: stand-ins for amp's classes, and the other event loops.

mod amp;
pub mod opentelemetry;
mod phasync;
mod revolt;
mod revolt_driver;
mod runtime;
mod signals;

pub use amp::{Amp, note_scope_use};
pub use phasync::Phasync;
pub use revolt::Revolt;

use crate::core::Component;
use crate::core::PhpClass;
use crate::engine::{Class, PhpResult, Thrown};
use crate::php_class;
use amp::{is_after_scope, is_needed, is_used};

pub struct Interop;

#[rustfmt::skip]
const CLASSES: &[PhpClass] = &[
    php_class!("Amp\\Future", "amp/Future.php", is_after_scope),
    php_class!("Amp\\Cancellation", "amp/Cancellation.php", is_used),
    php_class!("Amp\\CancelledException", "amp/CancelledException.php", is_used),
    php_class!("Amp\\CompositeCancellation", "amp/CompositeCancellation.php", is_used),
    php_class!("Amp\\DeferredCancellation", "amp/DeferredCancellation.php", is_used),
    php_class!("Amp\\DeferredFuture", "amp/DeferredFuture.php", is_needed),
    php_class!("Amp\\NullCancellation", "amp/NullCancellation.php", is_used),
    php_class!("Amp\\SignalCancellation", "amp/SignalCancellation.php", is_used),
    php_class!("Amp\\SignalException", "amp/SignalException.php", is_used),
    php_class!("Amp\\TimeoutCancellation", "amp/TimeoutCancellation.php", is_used),
    php_class!("Amp\\TimeoutException", "amp/TimeoutException.php", is_used),
    php_class!("Phaenon\\Internal\\Token", "amp/Token.php"),
    php_class!("Phaenon\\Internal\\Unhandled", "amp/Unhandled.php"),
    php_class!("Phaenon\\Internal\\PhasyncLoop", "loops/PhasyncLoop.php"),
    php_class!("Phaenon\\Internal\\RevoltLoop", "loops/RevoltLoop.php"),
    php_class!("Phaenon\\Internal\\ContextStorage", "opentelemetry/ContextStorage.php", opentelemetry::is_loaded),
    php_class!("Phaenon\\Revolt\\Driver", "loops/Driver.php", revolt::is_installed),
];

impl Component for Interop {
    fn start_module(&self) {
        runtime::register();
    }

    fn classes(&self) -> &'static [PhpClass] {
        CLASSES
    }

    fn class_loaded(&self, name: &[u8]) -> PhpResult {
        opentelemetry::class_loaded(name)?;
        revolt::class_loaded(name)
    }
}

/// Such a coroutine swaps the stacks behind the engine's back, which no Fiber survives.
pub fn refuse_foreign_coroutine() -> PhpResult {
    const CLASSES: [&str; 2] = ["swoole\\coroutine", "openswoole\\coroutine"];
    for class in CLASSES.into_iter().filter_map(Class::loaded) {
        if class.is_native() && class.call("getcid", &[])?.as_int().is_some_and(|id| id > 0) {
            return Err(Thrown::error(&format!(
                "Cannot open a scope inside a {}: the two kinds of coroutine cannot be mixed",
                class.name()
            )));
        }
    }
    Ok(())
}
