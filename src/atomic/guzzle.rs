//! What Guzzle needs beyond its entries in the list, since all its requests share one queue of promises.

use crate::engine::{Frame, PhpResult, Value};

pub fn is_of_guzzle(object: &Value) -> bool {
    object.class().is_some_and(|class| class.name_bytes().starts_with(b"GuzzleHttp\\"))
}

fn is_in(frame: Frame, class: &str) -> bool {
    frame.function().and_then(|function| function.class()).is_some_and(|own| own.is_named(class))
}

/// Whether `frame`, which is a promise's, waits for a synchronous request. No other code has that promise.
pub fn is_synchronous(frame: Frame) -> bool {
    let waiter = frame.stack().find(|below| !below.is_under(&["GuzzleHttp\\Promise\\"]));
    waiter.is_some_and(|waiter| is_in(waiter, "GuzzleHttp\\Client"))
}

/// Whether `frame` runs the one queue of all promises only for a redirect or a retry of this task's own
/// synchronous request. No other task can be waiting for that callback.
pub fn is_own_synchronous_step(top: Frame, frame: Frame) -> bool {
    if !is_in(frame, "GuzzleHttp\\Promise\\TaskQueue") {
        return false;
    }
    let above = || top.stack().take_while(|above| above.id() != frame.id());
    is_synchronous(frame)
        && above().any(|above| is_in(above, "GuzzleHttp\\Handler\\CurlHandler"))
        && !above().any(|above| is_in(above, "GuzzleHttp\\Client"))
}

/// For a call that has been interrupted. If Guzzle made it to wait for a request, Guzzle would reject that
/// request's promise and leave the transfer running; the next task to use the client would wait for it,
/// and then fail on finding the promise settled.
pub fn withdraw_request() -> PhpResult {
    let promise = Frame::with_current(|top| {
        let is_handler = |frame: &Frame| is_in(*frame, "GuzzleHttp\\Handler\\CurlMultiHandler");
        let waiter = top.caller().filter(is_handler)?.stack().find(|frame| !is_handler(frame))?;
        waiter.this().filter(|_| is_in(waiter, "GuzzleHttp\\Promise\\Promise")).cloned()
    });
    let Some(promise) = promise else { return Ok(()) };
    // A pool that this task is waiting for is given up too, with its other transfers.
    let pools: Vec<_> = Frame::with_current(|top| {
        let pools = top.stack().filter(|frame| is_in(*frame, "GuzzleHttp\\Promise\\EachPromise"));
        let pending = |pool: &Value| Some(pool.class()?.and_parents().find_map(|it| it.property("pending"))?.get(pool));
        pools.filter_map(Frame::this).filter_map(pending).collect()
    });
    let others = pools.iter().flat_map(Value::entries).map(|(_, pending)| pending);
    [promise].into_iter().chain(others).try_for_each(|promise| promise.call_method("cancel", &[]).map(drop))
}
