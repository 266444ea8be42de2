//! What is done before and after those of PHP's functions that must know of requests or tasks.

use super::context::RequestContext;
use super::lock::RequestLock;
use super::outcomes::both;
use super::serving::Request;
use super::{locals, scope};
use crate::call::gate;
use crate::engine::Around;
use crate::engine::Native;
use crate::engine::request::directory::{self, Directory};
use crate::engine::request::{IsolatedGlobals, Region, RequestGlobals, request_headers, server, session};
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::spec::{Access, HookSpec, direct};
use crate::{core, request_local, sys};
use std::cell::RefCell;
use std::rc::Rc;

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
    ("date_default_timezone_set", change_region),
    ("locale_set_default", change_region),
    ("locale::setdefault", change_region),
    ("ini_set", change_setting),
    ("ini_alter", change_setting),
    ("ini_restore", change_setting),
    ("php_sapi_name", name_sapi),
    ("connection_aborted", ask_server),
    ("connection_status", ask_server),
    ("session_register_shutdown", close_session_at_end),
    ("phasync\\hooked\\request_parse_body", parse_body),
    ("request_parse_body", parse_body),
    ("setlocale", set_locale),
    ("chdir", change_directory),
    ("getallheaders", list_headers),
    ("apache_request_headers", list_headers),
    ("pcntl_signal_dispatch", dispatch_signals),
];

request_local! {
    /// For the tasks that share the worker's session.
    static WORKER: RefCell<Rc<RequestLock>>;
}

/// They come before the catalog's own specs of these functions, which then stand around them.
pub fn specs() -> impl Iterator<Item = HookSpec> {
    let writers = WRITERS.iter().map(|&name| (name, write as Around));
    let sessions = super::catalog::SESSION.into_iter().map(|name| (name, use_session as Around));
    let all = writers.chain(sessions).chain(OTHERS.iter().copied());
    all.map(|(name, around)| direct(name, Access::None).around(around))
}

fn change_handler(args: &mut Args, native: Native) -> PhpResult {
    locals::own_handlers();
    native.run(args);
    Ok(())
}

fn change_region(args: &mut Args, native: Native) -> PhpResult {
    locals::own_region();
    native.run(args);
    Ok(())
}

fn change_setting(args: &mut Args, native: Native) -> PhpResult {
    // A name that is no string yet may become one of those.
    if args.get(0).and_then(Value::as_bytes).is_none_or(Region::has_setting) {
        locals::own_region();
    }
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
    super::server::catch_up()
}

fn name_sapi(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    Thrown::check()?;
    scope::sapi_name()?.into_iter().for_each(|name| args.set_result(name));
    Ok(())
}

fn ask_server(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    Thrown::check()?;
    if let (Some(request), Some(status)) = (Request::current(), args.result().as_int()) {
        args.set_result((status | i64::from(request.client.is_gone()?)).into());
    }
    Ok(())
}

fn set_locale(args: &mut Args, native: Native) -> PhpResult {
    // All threads of a threaded server have one locale, which each switch would change under the others.
    if cfg!(not(php_zts)) || sys::process::is_main_thread() {
        Request::with_isolation(|isolation| isolation.globals.borrow_mut().own_locale());
    }
    native.run(args);
    Ok(())
}

fn change_directory(args: &mut Args, native: Native) -> PhpResult {
    if directory::is_announcing() {
        return Ok(());
    }
    let refuse =
        |error| Thrown::error(&format!("chdir(): Cannot keep the working directories of requests apart: {error}"));
    Request::with_isolation(|_| Directory::keep_workers()).transpose().map_err(refuse)?;
    native.run(args);
    if !args.result().is_true() {
        return Ok(());
    }
    let noted = Request::with_isolation(|isolation| isolation.globals.borrow_mut().directory.note_change());
    noted.unwrap_or_else(Directory::note_workers_change).map_err(refuse)
}

/// For the functions of `headers.php`.
pub fn headers(_: &Args) -> PhpResult<Value> {
    Ok(request_headers(RequestContext::current().request.is_some()))
}

/// For those of a real SAPI that has them.
fn list_headers(args: &mut Args, native: Native) -> PhpResult {
    match Request::with_isolation(|_| request_headers(true)).filter(|_| args.get(0).is_none()) {
        Some(headers) => args.set_result(headers),
        None => native.run(args),
    }
    Ok(())
}

fn dispatch_signals(args: &mut Args, native: Native) -> PhpResult {
    native.run(args);
    Thrown::note_exit_by_signal();
    Ok(())
}

/// A request's session is closed at its end anyway, and the worker's shutdown functions would pile up.
fn close_session_at_end(args: &mut Args, native: Native) -> PhpResult {
    if Request::current().is_none_or(|request| request.isolation.is_some()) || args.get(0).is_some() {
        native.run(args);
    }
    Ok(())
}

/// Runs `call`, which may park with pointers into the session or the form, when no other task is
/// inside one of those. **Suspends.**
fn locked(args: &mut Args, call: impl FnOnce(&mut Args)) -> PhpResult {
    let take = |lock: &RequestLock| {
        let call = || {
            call(args);
            Ok(())
        };
        // A save handler may call the session functions.
        if lock.is_ours() { call().map(Some) } else { lock.take(true, call) }
    };
    let request = Request::current();
    let called = match &request {
        Some(request) => take(&request.native),
        None => take(&WORKER.with_borrow(Rc::clone)),
    };
    called?.ok_or_else(|| {
        let name = args.frame().name();
        Thrown::error(&format!("{name}(): Cannot wait here for another task to finish with the session or the form"))
    })?;
    match &request {
        Some(request) if request.has_ended() => both(Thrown::check(), request.release()),
        _ => Ok(()),
    }
}

fn use_session(args: &mut Args, native: Native) -> PhpResult {
    if core::existing().is_none() && RequestContext::current().is_default() {
        native.run(args);
        return Ok(());
    }
    locked(args, |args| {
        native.run(args);
        // The files handler goes on without the lock when its wait for that is cancelled.
        if gate::call_is_aborted() && !server::is_throwing() {
            session::abort();
        }
    })
}

fn parse_body(args: &mut Args, native: Native) -> PhpResult {
    let Some(request) = Request::current() else {
        native.run(args);
        return Ok(());
    };
    locked(args, |args| {
        let replaced = RequestGlobals::parse_again(|| native.run(args));
        request.bodies.borrow_mut().extend(replaced);
        let fields = args.result().entries().next().filter(|_| request.isolation.is_some());
        fields.into_iter().for_each(|(_, fields)| IsolatedGlobals::set_form(fields));
    })
}
