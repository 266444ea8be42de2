//! Freeing the objects that were dropped while their connection was busy, without blocking.

use super::claims;
use super::guard::ConnectionGuard;
use super::query_wait::QueryWait;
use super::record::Connection;
use crate::atomic::loans;
use crate::call::Call;
use crate::core::{self, Current};
use crate::engine::{PhpResult, Value};
use crate::spec::{Caller, DRIVER_CALL};

/// Frees those of the connections that the task holds. **Suspends.**
pub fn free(caller: &Caller) -> PhpResult {
    if !Connection::may_any_have_deferred() {
        return Ok(());
    }
    let connections = Connection::with_deferred_kept_by(&caller.current.task);
    let guards: Vec<_> = connections.iter().filter_map(|it| ConnectionGuard::resume(caller, it)).collect();
    for ConnectionGuard { connection, .. } in &guards {
        Call::of_driver(caller, &QueryWait::on(caller, Some(connection)), || connection.free_deferred())?;
    }
    Ok(())
}

/// Work that has been done is not turned into a cancellation by this. **Suspends.**
pub fn free_to_clean_up() -> PhpResult {
    let caller = Caller::plain(&DRIVER_CALL);
    free(&caller)
        .or_else(|thrown| if caller.current.is_cancelled() && !thrown.is_exit() { Ok(()) } else { Err(thrown) })
}

/// Runs `borrower`, and says whether all connections that it and its tasks used are fit for reuse. **Suspends.**
pub fn lend<T>(current: &Current, connection: &Value, borrower: impl FnOnce() -> PhpResult<T>) -> (PhpResult<T>, bool) {
    let start = core::get().next_serial();
    let (result, is_unspoiled) = loans::lend(current, connection, || {
        let result = borrower();
        free_to_clean_up().map_err(|late| late.superseding(&result)).and(result)
    });
    (result, is_unspoiled && !claims::has_claim_since(current, start))
}
