//! curl.
//!
//! An easy handle is a connection like any other. Of the tasks that share a multi handle, each moves all
//! transfers on, so none needs a lock; but one may take the answer that another is selecting for, and
//! must then wake it.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::call::stream_lock::Need;
use crate::call::{Call, DriverWait, Park, streams};
use crate::connection::{Driver, DriverCall, Features, Handle, Role};
use crate::core::{Abort, Condition, Wait, Woken};
use crate::engine::drivers::curl::{self, is_easy_handle};
use crate::engine::{Args, Native, PhpResult, Value};
use crate::shims::{transferring, wait_for_any};
use crate::spec::{Caller, DRIVER_CALL, HookSpec, Kind};
use crate::sys::Instant;
use std::cell::Cell;

pub static SPEC: DriverSpec = DriverSpec { function_prefix: Some("curl_"), inside, ..DriverSpec::of(&Curl, entry) };

struct Curl;

fn multi_handle(args: &Args) -> Value {
    args.get(0).cloned().unwrap_or_default()
}

/// `curl_multi_select`. libcurl refuses all calls on a multi handle while one is inside, so the wait
/// that it asks for is only noted, and made once it has returned.
#[derive(Default)]
struct Selecting {
    multi: Value,
    asked: Cell<Option<(Vec<libc::pollfd>, Option<Instant>)>>,
    is_outside: Cell<bool>,
}

impl DriverWait for Selecting {
    /// Another task may have taken what this one was woken for, so it must look at its transfers.
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        if self.is_outside.get() {
            Condition::of(&self.multi, |progress| park(&Wait { condition: Some(progress), ..*wait }))?;
        } else {
            self.asked.set(Some((wait.descriptors.to_vec(), wait.deadline)));
        }
        Ok(Woken::TimedOut)
    }
}

fn select(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    // With nothing to watch it returns at once, and its callers spin.
    caller.give_way()?;
    let selecting = Selecting { multi: multi_handle(args), ..Selecting::default() };
    Call::of_driver(caller, &selecting, || {
        native.run(args);
        let asked = selecting.asked.take().filter(|_| args.result().as_int() == Some(0));
        let Some((mut descriptors, deadline)) = asked else { return };
        selecting.is_outside.set(true);
        let is_ready = wait_for_any(&mut descriptors, deadline);
        selecting.is_outside.set(false);
        // The count is libcurl's to make.
        if is_ready {
            native.run(args);
        }
    })
}

/// `curl_multi_exec`, and whether any transfer has got on.
struct Driving(Cell<bool>);

impl DriverWait for Driving {
    fn note_progress(&self) {
        self.0.set(true);
    }
}

fn drive(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    let driving = Driving(false.into());
    let outcome = Call::of_driver(caller, &driving, || native.run(args));
    if driving.0.get() {
        Condition::notify_of(&multi_handle(args));
    }
    outcome
}

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    Some(match name {
        "exec" => (Handling::As(Role::Listens), DRIVER_CALL.with(Kind::BearsCallbacks)),
        "multi_select" => (Handling::By(select), DRIVER_CALL),
        "multi_exec" | "multi_remove_handle" => (Handling::By(drive), HookSpec { waits: false, ..DRIVER_CALL }),
        "close" | "copy_handle" | "errno" | "error" | "getinfo" | "multi_add_handle" | "reset" | "setopt"
        | "setopt_array" | "upkeep" => usual(Role::Uses),
        _ => return None,
    })
}

/// libcurl holds the `FILE`s of a transfer's streams, so whoever closes one must wait for its end.
fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    if call.role != Role::Listens || !call.caller.cooperates {
        return call.run(args, native);
    }
    let _held = curl::streams(call.object)
        .iter()
        .map(|it| streams::pin(call.caller, it, Need::Shared))
        .collect::<PhpResult<Vec<_>>>()?;
    transferring(|| call.run(args, native))
}

impl Driver for Curl {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_easy_handle(value).then(|| Handle::alone(value, false))
    }

    /// `curl_getinfo` and `curl_error` belong with the transfer before them.
    fn features(&self) -> Features {
        Features { insists_on_turn: true, ..Features::default() }
    }

    fn may_wait(&self, _: &Value, role: Role) -> bool {
        role == Role::Listens
    }
}
