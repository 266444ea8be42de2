//! `sapi()`: running a page as a request.

use super::context::RequestContext;
use super::delivery::PIECE;
use super::isolation::Isolation;
use super::outcomes::{both, is_own_exit};
use super::scope::{self, ScopeState};
use super::server::Sapi;
use super::serving::{self, Request};
use super::{buffers, isolated_page};
use crate::core::per_task;
use crate::engine::function::Function;
use crate::engine::request::errors::ExitStatus;
use crate::engine::request::{RequestGlobals, server};
use crate::engine::{self, Args, Class, PhpResult, Thrown, Value};
use crate::spec::SAPI_ADAPTER;

fn start() -> PhpResult {
    let wants_session = RequestGlobals::start();
    // The twin can wait for the session's lock, where the extension's own start would block.
    let session_start = wants_session.then(|| Function::find("phasync\\hooked\\session_start")).flatten();
    session_start.map_or(Ok(()), |function| function.call(&[]).map(drop))
}

fn buffer_size(args: &Args) -> PhpResult<usize> {
    let size = args.get(3).map_or(Ok(0), |_| args.int(3, "int"))?;
    let refuse = || args.complain(Class::value_error(), 3, &format!("must be between 0 and {PIECE}"));
    usize::try_from(size).ok().filter(|&size| size <= PIECE).ok_or_else(refuse)
}

pub fn sapi(args: &Args) -> PhpResult<Value> {
    let code = args.closure(0)?;
    if args.any(1).class().is_none() {
        return Err(args.wrong_type(1, "object"));
    }
    let (is_isolated, buffer) = (args.flag(2)?, buffer_size(args)?);
    let adapter = Class::load(SAPI_ADAPTER)?.construct(std::slice::from_ref(args.any(1)))?;
    let state = ScopeState::current()?;
    // Another class of scopes swaps the superglobals only for its own event loop.
    let own_superglobals =
        scope::foreign_class().map(|_| ScopeState::new().map(ScopeState::into_object)).transpose()?;
    if state.running().is_some() {
        return Err(Thrown::error("phasync\\hooked\\sapi(): A request is already running in this Scope"));
    }

    if !serving::has_served_any() {
        server::install::<Sapi>();
    }
    let status = ExitStatus::current();
    let request = Request::new(adapter, own_superglobals, is_isolated.then(Isolation::new).transpose()?, buffer);
    state.set_running(&request);
    // Kept until the client has its answer, since dropping the page's handlers may run destructors.
    let mut finished_in = None;
    let outcome = request.context(None).run(|| {
        let page = || start().and_then(|()| code.call(&[]));
        let outcome = request.isolation.as_ref().map_or_else(page, |it| per_task::apart(|| it.run(&request, page)));
        let finished = match outcome.as_ref().err().filter(|thrown| thrown.is_exit()) {
            // Newer versions of PHP unwind from the memory limit as from an exit, and call no code
            // until shutdown. So `shut_down` gets the request, as after any other fatal error.
            Some(exit) if exit.is_script_exit() && engine::has_bailed_out() => Ok(()),
            Some(_) if request.is_inherited() => Ok(()),
            Some(exit) if !is_own_exit(exit) || is_isolated => request.cut_short(),
            _ => {
                let finished = request.finish();
                finished_in = Some(RequestContext::current());
                finished
            }
        };
        both(outcome, finished)
    });
    let outcome = if finished_in.is_some() { both(outcome, request.close()) } else { outcome };
    drop(finished_in);
    buffers::free_discarded();
    drop(request);
    if is_isolated { both(outcome, isolated_page::check_remains(status)) } else { outcome }
}
