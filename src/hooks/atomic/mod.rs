//! Atomic code: while a task is in it, no other task's PHP code runs.
//!
//! The gate finds the C code that needs this. Here is what makes PHP code atomic, and how such code waits.

mod archives;
pub mod guzzle;
pub(super) mod harmless;
pub mod magic;
mod privacy;
pub mod properties;
mod records;
mod rules;
mod spans;
mod steps;
mod variables;
mod verdicts;
mod waiting;

pub(super) use archives::around_opening;
pub use records::{forget_link, transaction_counter, uncount_savepoint};
pub use rules::configure;
pub use spans::{note_connect, note_savepoint, note_transaction};
pub use steps::{is_in_whole_step, is_keeping_books};
pub(super) use verdicts::Verdicts;
pub(super) use waiting::is_better_than_blocking;
pub use waiting::{step_aside, wait, wait_for_futures};

use super::gate;
use super::settings::settings;
use crate::core::{self, CancelScope, Current, TaskState};
use crate::engine::{Class, Frame};
use rules::Rule;
use std::fmt;
use std::rc::Rc;

/// Why code is atomic.
pub enum Cause<'a> {
    /// The C code that called this frame, or that is this frame, keeps global state.
    Engine(Frame<'a>),
    Attribute(Frame<'a>),
    Rule(Rc<Rule>),
    Other(&'static str),
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Engine(frame) => write!(formatter, "it is atomic under {}()", frame.name()),
            Self::Attribute(frame) => write!(formatter, "it is atomic by #[Atomic] at {}()", frame.name()),
            Self::Rule(rule) => {
                write!(formatter, "it is atomic by the entry {} ({})", rule.name, rule.reason.trim_end_matches('.'))
            }
            Self::Other(reason) => write!(formatter, "it is atomic {reason}"),
        }
    }
}

/// What is noted as a scope opens.
struct Opening {
    /// That of the method that opened it.
    class: Option<Class>,
    variables: variables::Snapshot,
}

impl TaskState for Opening {}

/// Call this as `scope` opens, where `outer` is, and hand its answer to [`enter_scope`] in the body.
pub fn open_scope(scope: &CancelScope, outer: Option<&Current>) -> bool {
    settings();
    let class = Frame::with_current(|top| top.caller().and_then(Frame::called_class));
    let variables = variables::Snapshot::take();
    if class.is_some() || !variables.is_empty() {
        scope.locals.get_or_insert(|| Opening { class, variables });
    }
    outer.is_some_and(|outer| !gate::may_park(outer))
}

/// Has a scope that was opened in atomic code run only its own tasks.
pub fn enter_scope(current: &Current, is_atomic: bool) {
    current.scope.as_ref().filter(|_| is_atomic).inspect(|scope| core::get().make_exclusive(scope, &current.task));
}

/// Why the task is atomic whichever frames it is in.
#[inline(always)]
pub(super) fn standing_cause(current: &Current, top: Frame) -> Option<Cause<'static>> {
    let scope = current.scope.as_ref()?;
    if scope.runs_alone() {
        return Some(Cause::Other("in a scope that was opened in atomic code"));
    }
    spans::open_span(current, scope, top).or_else(|| variables::changed(scope).map(Cause::Rule))
}
