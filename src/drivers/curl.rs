//! curl.
//!
//! An easy handle is a connection like any other. Of the tasks that share a multi handle, each moves all
//! transfers on, so none needs a lock; but one may take the answer that another is selecting for, and
//! must then wake it.

use super::call::DriverCall;
use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use crate::core::{self, Abort, Wait, Woken};
use crate::engine::drivers::curl::{is_easy_handle, streams};
use crate::engine::function::Native;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::{Kind, Row};
use crate::hooks::stream_lock::{self, Need};
use crate::hooks::{Caller, DriverWait, Park, transferring};
use crate::sys::Instant;
use std::cell::Cell;

pub struct Curl;

fn key_of_multi(args: &Args) -> usize {
    args.get(0).map_or(0, Value::identity)
}

/// `curl_multi_select`. libcurl refuses all calls on a multi handle while one is inside, so the wait
/// that it asks for is only noted, and made once it has returned.
#[derive(Default)]
struct Selecting {
    key: usize,
    asked: Cell<Option<(Vec<libc::pollfd>, Option<Instant>)>>,
    is_outside: Cell<bool>,
}

impl DriverWait for Selecting {
    /// Another task may have taken what this one was woken for, so it must look at its transfers.
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        if self.is_outside.get() {
            park(&Wait { key: self.key, ..*wait })?;
        } else {
            self.asked.set(Some((wait.descriptors.to_vec(), wait.deadline)));
        }
        Ok(Woken::TimedOut)
    }
}

fn select(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    // With nothing to watch it returns at once, and its callers spin.
    caller.give_way()?;
    let selecting = Selecting { key: key_of_multi(args), ..Selecting::default() };
    caller.gated(&selecting, || {
        native.run(args);
        let asked = selecting.asked.take().filter(|_| args.result().as_int() == Some(0));
        let Some((mut descriptors, deadline)) = asked else { return };
        selecting.is_outside.set(true);
        let is_ready = caller.wait_for_any(&mut descriptors, deadline);
        selecting.is_outside.set(false);
        // The count is libcurl's to make.
        is_ready.then(|| native.run(args));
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
    let outcome = caller.gated(&driving, || native.run(args));
    driving.0.get().then(|| core::get().notify_key(key_of_multi(args)));
    outcome
}

impl Driver for Curl {
    fn names(&self) -> Names {
        Names { function_prefix: Some("curl_"), ..Names::default() }
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        Some(match name {
            "exec" => (Handling::As(Role::Listens), USUAL.with(Kind::BearsCallbacks)),
            "multi_select" => (Handling::By(select), USUAL),
            "multi_exec" | "multi_remove_handle" => (Handling::By(drive), Row { waits: false, ..USUAL }),
            "close" | "copy_handle" | "errno" | "error" | "getinfo" | "multi_add_handle" | "reset" | "setopt"
            | "setopt_array" | "upkeep" => usual(Role::Uses),
            _ => return None,
        })
    }

    fn owns(&self, object: &Value) -> bool {
        is_easy_handle(object)
    }

    fn may_wait(&self, _: &Value, role: Role) -> bool {
        role == Role::Listens
    }

    /// `curl_getinfo` and `curl_error` belong with the transfer before them.
    fn has_whole_calls(&self) -> bool {
        false
    }

    /// libcurl holds the `FILE`s of a transfer's streams, so whoever closes one must wait for its end.
    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let hold = |resource: StreamResource| {
            let mut guard = stream_lock::take(call.caller, resource.identity(), Need::Shared)?;
            guard.pin(&resource);
            Ok(guard)
        };
        if call.role != Role::Listens || !call.caller.cooperates {
            return native(args);
        }
        let _held = streams(call.object).into_iter().map(hold).collect::<PhpResult<Vec<_>>>()?;
        transferring(|| native(args))
    }
}
