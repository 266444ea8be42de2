//! Atomic code: while a task is in it, no other task's PHP code runs.
//!
//! Here is what makes code atomic, how such code waits, and the checker that finds code which should be.

mod adapters;
mod archives;
mod cause;
pub mod check;
mod connecting;
mod frames;
pub mod guzzle;
mod keys;
mod listed_properties;
pub mod loans;
pub mod magic;
mod marks;
mod ownership;
mod rules;
mod scopes;
mod stretches;
mod uninterruptible;
mod variables;
mod verdict;
mod waiting;
pub mod wordpress;

pub use adapters::{is_setting_up, prepare, using_property};
pub use archives::around_opening;
pub use connecting::{forget_link, note_connect};
pub use frames::is_inside_engine;
pub use keys::inherit;
pub use listed_properties::transaction_counter;
pub use ownership::is_private;
pub use scopes::{enter_scope, open_scope};
pub use stretches::stay_atomic_in_transaction;
pub use uninterruptible::{in_uninterruptible_method, is_in_uninterruptible_step, is_shielded};
pub use verdict::{is_atomic, may_park, terms};
pub use waiting::{Patience, step_aside, wait, wait_for_futures};

use crate::core::{Component, PhpClass};
use crate::engine::settings::{flag, text};
use crate::engine::{PhpResult, ticker};
use crate::php_class;
use crate::spec::{ATOMIC, ATOMIC_LIBRARIES, PER_TASK, settings};

pub struct AtomicCode;

impl Component for AtomicCode {
    fn start_module(&self) {
        ticker::listen(check::answer_interrupt);
    }

    fn change_settings(&self) {
        let (atomic, per_task) = (text(ATOMIC), text(PER_TASK));
        if rules::configure(
            flag(ATOMIC_LIBRARIES),
            atomic.as_bytes().unwrap_or_default(),
            per_task.as_bytes().unwrap_or_default(),
        ) {
            marks::forget();
            variables::forget();
        }
        check::switch(settings().check);
    }

    fn class_loaded(&self, name: &[u8]) -> PhpResult {
        adapters::class_loaded(name)
    }

    fn classes(&self) -> &'static [PhpClass] {
        &[
            php_class!("Phaenon\\Concurrent\\Atomic", "Atomic.php"),
            wordpress::CLASS,
            php_class!("Phaenon\\Internal\\Guzzle", "list/Guzzle.php"),
            php_class!("Phaenon\\Internal\\LaravelDatabases", "list/LaravelDatabases.php"),
            php_class!("Phaenon\\Internal\\Laravel", "list/Laravel.php"),
            php_class!("Phaenon\\Internal\\SymfonyCache", "list/SymfonyCache.php"),
        ]
    }
}
