//! The classes that are written in PHP, and when each is supplied.
//!
//! They come last in autoloading, so that an application's own class of the same name always wins.

mod driver;
mod runtime;

use crate::engine::{Class, Frame, PhpResult, late};
use crate::scheduler;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
enum Supply {
    Always,
    /// When code really uses it. Until `Scope` is used, a test such as `class_exists()` fails, or
    /// libraries would take us for amp.
    OnUse,
    AfterScope,
}

/// `(supply, name, file)`
macro_rules! classes {
    ($(($supply:ident, $name:literal, $file:literal),)*) => {
        &[$((Supply::$supply, $name, $file, include_str!($file)),)*]
    };
}

#[rustfmt::skip]
const CLASSES: &[(Supply, &str, &str, &str)] = classes![
    (AfterScope, "Amp\\Future", "amp/Future.php"),
    (OnUse, "Amp\\Cancellation", "amp/Cancellation.php"),
    (OnUse, "Amp\\CancelledException", "amp/CancelledException.php"),
    (OnUse, "Amp\\CompositeCancellation", "amp/CompositeCancellation.php"),
    (OnUse, "Amp\\DeferredCancellation", "amp/DeferredCancellation.php"),
    (OnUse, "Amp\\NullCancellation", "amp/NullCancellation.php"),
    (OnUse, "Amp\\TimeoutCancellation", "amp/TimeoutCancellation.php"),
    (OnUse, "Amp\\TimeoutException", "amp/TimeoutException.php"),
    (Always, "Phaenon\\Concurrent\\Pool", "Pool.php"),
    (Always, "Phaenon\\Internal\\Futures", "Futures.php"),
    (Always, "Phaenon\\Internal\\Token", "Token.php"),
    (Always, "Phaenon\\Internal\\Unhandled", "Unhandled.php"),
    (Always, "Phaenon\\Internal\\PhasyncHost", "hosts/PhasyncHost.php"),
    (Always, "Phaenon\\Internal\\RevoltHost", "hosts/RevoltHost.php"),
    (Always, "Phaenon\\Internal\\Host", "requests/Host.php"),
    (Always, "Phaenon\\Internal\\ScopeState", "requests/ScopeState.php"),
    (Always, "RequestParseBodyException", "requests/RequestParseBodyException.php"),
    (Always, "Scope", "requests/Scope.php"),
    (Always, "Phaenon\\Revolt\\Driver", "hosts/Driver.php"),
];

thread_local! {
    static SCOPE_WAS_USED: Cell<bool> = const { Cell::new(false) };
    static SUPPLIED_SCOPE: Cell<bool> = const { Cell::new(false) };
    static SUPPLIED_FUTURE: Cell<bool> = const { Cell::new(false) };
}

pub fn register() {
    runtime::register();
    late::listen(after_autoload);
}

/// For after the request.
pub fn reset() {
    SCOPE_WAS_USED.set(false);
    SUPPLIED_FUTURE.set(false);
    SUPPLIED_SCOPE.set(false);
    if scheduler::existing().is_some() {
        runtime::reset();
        driver::reset();
    }
}

#[inline]
pub fn note_scope_use() {
    SCOPE_WAS_USED.set(true);
}

pub fn has_supplied_future() -> bool {
    SUPPLIED_FUTURE.get()
}

/// Whether the global `Scope` class is ours.
pub fn has_supplied_scope() -> bool {
    SUPPLIED_SCOPE.get()
}

fn after_autoload(name: &[u8], found: bool) -> PhpResult {
    if found {
        if name == b"revolt\\eventloop" {
            revolt_host()?.call("offerdriver", &[])?;
            scheduler::existing().inspect(|scheduler| scheduler.hand_over());
        }
        return Ok(());
    }
    let Some(&(supply, _, file, source)) = CLASSES.iter().find(|class| class.1.as_bytes().eq_ignore_ascii_case(name))
    else {
        return Ok(());
    };
    let is_test = Frame::current().is_testing_for_class();
    let is_due = match supply {
        Supply::Always if file == "hosts/Driver.php" => {
            Class::load("Revolt\\EventLoop\\Internal\\AbstractDriver").is_ok()
        }
        Supply::Always => true,
        Supply::OnUse => SCOPE_WAS_USED.get() || !is_test,
        Supply::AfterScope => SCOPE_WAS_USED.get(),
    };
    if is_due {
        SUPPLIED_FUTURE.set(SUPPLIED_FUTURE.get() || file == "amp/Future.php");
        SUPPLIED_SCOPE.set(SUPPLIED_SCOPE.get() || file == "requests/Scope.php");
        late::declare(&format!("phaenon:{file}"), source)?;
    }
    Ok(())
}

macro_rules! accessors {
    ($($accessor:ident = $name:literal,)*) => {$(
        pub fn $accessor() -> PhpResult<Class> {
            Class::load($name)
        }
    )*};
}

accessors! {
    cancelled_exception = "Amp\\CancelledException",
    timeout_exception = "Amp\\TimeoutException",
    futures = "Phaenon\\Internal\\Futures",
    request_host = "Phaenon\\Internal\\Host",
    scope_state = "Phaenon\\Internal\\ScopeState",
    token = "Phaenon\\Internal\\Token",
    phasync_host = "Phaenon\\Internal\\PhasyncHost",
    revolt_host = "Phaenon\\Internal\\RevoltHost",
}
