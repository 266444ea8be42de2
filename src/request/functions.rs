//! What is done before and after those of PHP's functions that must know of requests or tasks.

use super::place::Place;
use super::turn::Turn;
use super::{delivery, locals, scope};
use crate::engine::function::Native;
use crate::engine::request::intercept::{Around, intercept};
use crate::engine::request::{RequestGlobals, server, session};
use crate::engine::{Args, PhpResult, Thrown};
use crate::{hooks, scheduler};

/// Functions whose output waits in the queue until they have returned.
#[rustfmt::skip]
const WRITERS: &[&str] = &[
    "debug_print_backtrace", "debug_zval_dump", "file_put_contents", "fprintf", "fputcsv", "ob_end_flush", "ob_flush",
    "ob_get_flush", "print_r", "printf", "var_dump", "var_export", "vfprintf", "vprintf",
];

const OTHERS: &[(&str, Around)] = &[
    ("set_error_handler", change_handler),
    ("restore_error_handler", change_handler),
    ("ob_start", start_buffer),
    ("php_sapi_name", name_sapi),
    ("connection_aborted", ask_host),
    ("connection_status", ask_host),
    ("session_register_shutdown", close_session_at_end),
    ("phasync\\hooked\\request_parse_body", parse_body),
    ("request_parse_body", parse_body),
];

thread_local! {
    /// For the tasks that share the worker's session.
    static WORKER: Turn = Turn::default();
}

/// Must run before the catalog wraps these functions and makes their twins.
pub fn install() {
    #[cfg(not(php84))]
    crate::engine::function::Function::find("phasync\\hooked\\request_parse_body")
        .inspect(|function| function.show_as("request_parse_body"));
    let writers = WRITERS.iter().map(|&name| (name, write as Around));
    let sessions = hooks::SESSION_FUNCTIONS.into_iter().map(|name| (name, use_session as Around));
    intercept(writers.chain(sessions).chain(OTHERS.iter().copied()));
}

pub fn revoke_turn() {
    WORKER.with(Turn::revoke);
}

fn change_handler(args: &mut Args, native: Native) -> PhpResult {
    locals::own_handlers();
    native.run(args);
    Ok(())
}

fn start_buffer(args: &mut Args, native: Native) -> PhpResult {
    locals::own_next_buffer();
    native.run(args);
    Ok(())
}

fn write(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    delivery::catch_up()
}

fn name_sapi(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    Thrown::check()?;
    scope::sapi_name()?.into_iter().for_each(|name| args.set_result(name));
    Ok(())
}

fn ask_host(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    Thrown::check()?;
    if let (Some(request), Some(status)) = (&Place::current().request, args.result().as_int()) {
        args.set_result((status | i64::from(request.client.is_gone()?)).into());
    }
    Ok(())
}

/// A request's session is closed at its end anyway, and shutdown functions would pile up.
fn close_session_at_end(args: &mut Args, native: Native) -> PhpResult {
    if Place::current().request.is_none() || args.get(0).is_some() {
        native.run(args);
    }
    Ok(())
}

/// Runs `call`, which may park with pointers into the session or the form, when no other task is
/// inside one of those. **Suspends.**
fn in_turn(args: &Args, call: impl FnOnce()) -> PhpResult {
    let take = |turn: &Turn| {
        let call = || {
            call();
            Ok(())
        };
        // A save handler may call the session functions.
        if turn.is_ours() { call().map(Some) } else { turn.take(true, call) }
    };
    let place = Place::current();
    let called = match &place.request {
        Some(request) => take(&request.native),
        None => WORKER.with(take),
    };
    called?.ok_or_else(|| {
        let name = args.frame().name();
        Thrown::error(&format!("{name}(): Cannot wait here for another task to finish with the session or the form"))
    })?;
    match &place.request {
        Some(request) if request.has_ended() => super::both(Thrown::check(), request.release()),
        _ => Ok(()),
    }
}

/// Runs `code`; if that closes the session, those who wait for a lock try again at once.
pub fn unlocking(code: impl FnOnce()) {
    let was_active = scheduler::existing().is_some() && session::is_active();
    code();
    if was_active && !session::is_active() {
        hooks::notify_lock_waiters();
    }
}

fn use_session(args: &mut Args, native: Native) -> PhpResult {
    if scheduler::existing().is_none() && Place::current().is_default() {
        native.run(args);
        return Ok(());
    }
    in_turn(args, || {
        unlocking(|| {
            native.run(args);
            // The files handler goes on without the lock when its wait for that is cancelled.
            if hooks::call_is_aborted() && !server::is_throwing() {
                session::abort();
            }
        });
    })
}

fn parse_body(args: &mut Args, native: Native) -> PhpResult {
    let Some(request) = Place::current().request.clone() else {
        native.run(args);
        return Ok(());
    };
    in_turn(args, || {
        let replaced = RequestGlobals::parse_again(|| native.run(args));
        request.bodies.borrow_mut().extend(replaced);
    })
}
