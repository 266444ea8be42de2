//! Tasks that share a curl multi handle. Each moves all transfers on, so none needs a turn; but one
//! may take the answer that another is selecting for, and must then wake it.

use super::catalog::Role;
use super::line::Line;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::call::Caller;
use crate::scheduler;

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
