//! What curl needs besides its easy handle's turn.
//!
//! Of the tasks that share a multi handle, each moves all transfers on, so none needs a turn; but one
//! may take the answer that another is selecting for, and must then wake it.

use super::catalog::Role;
use super::line::Line;
use crate::engine::drivers::Subject;
use crate::engine::function::Native;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::call::Caller;
use crate::hooks::turns::{self, Lanes, Pass};
use crate::scheduler;

/// libcurl holds the `FILE`s of a transfer's streams, so whoever closes one must wait for its end. **Suspends.**
pub fn hold_streams(caller: &Caller, handle: Subject) -> PhpResult<Vec<Pass>> {
    let hold = |resource: StreamResource| {
        let mut pass = turns::take(caller, resource.identity(), Lanes::Shared)?;
        resource.open().inspect(|&stream| pass.pin(&resource, stream));
        Ok(pass)
    };
    handle.streams().into_iter().map(hold).collect()
}

pub fn run_multi(caller: &Caller, role: Role, args: &Args, native: Native) -> PhpResult {
    let key = args.get(0).map_or(0, Value::identity);
    if role == Role::Selects {
        // With nothing to watch it returns at once, and its callers spin.
        caller.give_way()?;
        return caller.gated(Some(&Line::Selecting(key)), || native.run(args));
    }
    let line = Line::Driving(false.into());
    let outcome = caller.gated(Some(&line), || native.run(args));
    if matches!(&line, Line::Driving(has_progressed) if has_progressed.get()) {
        scheduler::get().notify_key(key);
    }
    outcome
}
