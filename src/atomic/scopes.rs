//! What atomic code means for the scopes that it opens.

use super::verdict::may_park;
use super::{marks, variables};
use crate::core::{self, CancelScope, Current};
use crate::spec::settings;

/// Call this as `scope` opens, where `outer` is, and hand its answer to [`enter_scope`] in the body.
pub fn open_scope(scope: &CancelScope, outer: Option<&Current>) -> bool {
    settings();
    super::wordpress::open_scope(outer.is_none());
    marks::note_opener(scope);
    variables::note_values(scope);
    outer.is_some_and(|outer| !may_park(outer))
}

/// Has a scope that was opened in atomic code run only its own tasks.
pub fn enter_scope(current: &Current, is_atomic: bool) {
    if let Some(scope) = current.scope.as_ref().filter(|_| is_atomic) {
        core::get().make_exclusive(scope, &current.task);
    }
}
