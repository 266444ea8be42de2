//! The permits of `Semaphore` and `Pool` objects.

use crate::atomic;
use crate::call::after_call;
use crate::core::{Current, Semaphore};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::{method, request_local};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"withPermit", call_with_permit, [(c"owner", Type::OBJECT), (c"permits", Type::INT), (c"callback", Type::CLOSURE)], [], Type::MIXED),
];

request_local! {
    /// Those of the objects that are in use, by their identity.
    static PERMITS: RefCell<FxHashMap<usize, Rc<Semaphore>>>;
}

/// Runs `body` with one of the `count` permits of `owner`. **Suspends.**
pub fn with_permit(owner: &Value, count: usize, body: impl FnOnce(&Current) -> PhpResult<Value>) -> PhpResult<Value> {
    after_call(with_permit_as(&Current::anywhere(), owner, count, body))
}

/// Whether any task has or wants a permit of `owner`.
pub fn is_in_use(owner: &Value) -> bool {
    PERMITS.with_borrow(|all| all.contains_key(&owner.identity()))
}

/// **Suspends.**
pub fn with_permit_as(
    current: &Current,
    owner: &Value,
    count: usize,
    body: impl FnOnce(&Current) -> PhpResult<Value>,
) -> PhpResult<Value> {
    let permits = PERMITS.with_borrow_mut(|all| all.entry(owner.identity()).or_default().clone());
    let refreshed = || current.scope.as_ref().map_or(Ok(()), |scope| scope.refresh());
    let permit = refreshed().and_then(|()| {
        permits.acquire(current, count, || atomic::terms(current, true)).map_err(|abort| abort.into_thrown(current))
    });
    let result = permit.and_then(|_permit| body(current));
    if Rc::strong_count(&permits) == 2 {
        PERMITS.with_borrow_mut(|all| all.remove(&owner.identity()));
    }
    Thrown::check().map_err(|late| late.superseding(&result)).and(result)
}

fn call_with_permit(args: &Args) -> PhpResult<Value> {
    let callback = args.closure(2)?;
    with_permit(args.any(0), args.int(1, "int")? as usize, |_| callback.call(&[]))
}
