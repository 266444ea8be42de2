//! The native half of `\Scope`, and the SAPI name.

use super::buffers::same;
use super::context::{ContextParts, RequestContext, TaskGlobals};
use super::locals::flush;
use super::outcomes::both;
use super::serving::Request;
use crate::engine::request::{server, superglobals};
use crate::engine::{Args, Class, PhpResult, Property, Value};
use crate::request_local;
use std::cell::RefCell;

/// An object of `ScopeState.php`.
#[derive(Clone)]
pub struct ScopeState(Value);

const SAPI_NAME: &str = "sapiName";

/// The properties that hold the id of a request.
#[derive(Clone, Copy)]
struct Links {
    runs: Property,
    belongs_to: Property,
}

request_local! {
    static LINKS: RefCell<Option<Links>> = None;
    static ROOT: RefCell<Option<ScopeState>> = None;
}

fn state_class() -> PhpResult<Class> {
    Class::load("Phaenon\\Internal\\ScopeState")
}

impl ScopeState {
    /// That of a scope made now.
    pub fn new() -> PhpResult<Self> {
        let state = Self(state_class()?.allocate()?);
        superglobals::copy_to(&state.0);
        if let Some(request) = Request::current() {
            state.links().belongs_to.set(&state.0, request.id.into());
        }
        Ok(state)
    }

    fn links(&self) -> Links {
        let find = || Links { runs: self.0.declared("runs"), belongs_to: self.0.declared("belongsTo") };
        LINKS.with_borrow_mut(|found| *found.get_or_insert_with(find))
    }

    fn root() -> PhpResult<Self> {
        if let Some(root) = ROOT.with_borrow(Clone::clone) {
            return Ok(root);
        }
        let root = Self(state_class()?.allocate()?);
        ROOT.set(Some(root.clone()));
        Ok(root)
    }

    fn of(scope: &Value) -> PhpResult<Self> {
        match scope.class().is_some_and(Class::is_supplied) {
            true => Ok(Self(scope.property("state"))),
            false => state_class()?.call("offoreign", std::slice::from_ref(scope)).map(Self),
        }
    }

    pub fn current() -> PhpResult<Self> {
        if let Some(class) = foreign_class() {
            return Self::of(&class.call("getcurrent", &[])?);
        }
        RequestContext::current().scope.as_ref().map_or_else(Self::root, |(_, state)| Ok(Self(state.clone())))
    }

    pub fn into_object(self) -> Value {
        self.0
    }

    fn request(&self, link: Property) -> Option<std::rc::Rc<Request>> {
        Request::open(link.get(&self.0).as_int().filter(|&id| id != 0)?)
    }

    pub fn running(&self) -> Option<std::rc::Rc<Request>> {
        self.request(self.links().runs)
    }

    pub fn set_running(&self, request: &Request) {
        self.links().runs.set(&self.0, request.id.into());
    }
}

/// The loaded `\Scope` class, if it is a library's take on ours.
pub fn foreign_class() -> Option<Class> {
    let is_alike = |class: &Class| ["getcurrent", "getrootscope"].into_iter().all(|name| class.has_static_method(name));
    Class::loaded("scope").filter(|class| !class.is_supplied() && is_alike(class))
}

pub fn new_state(_: &Args) -> PhpResult<Value> {
    ScopeState::new().map(|state| state.0)
}

pub fn root_state(_: &Args) -> PhpResult<Value> {
    ScopeState::root().map(|state| state.0)
}

pub fn current_scope(_: &Args) -> PhpResult<Value> {
    Ok(RequestContext::current().scope.as_ref().map(|(scope, _)| scope.clone()).into())
}

/// `run(Scope $scope, ScopeState $state, Closure $closure, array $args)`.
pub fn run(args: &Args) -> PhpResult<Value> {
    let (scope, state, closure) = (args.any(0), args.any(1), args.closure(2)?);
    if !state.is_a(state_class()?) || !args.any(3).is_array() {
        return Err(args.wrong_type(1, "ScopeState"));
    }
    let (state, call) = (ScopeState(state.clone()), || closure.call_unpacking(args.any(3)));
    let (from, root) = (RequestContext::current(), ScopeState::root()?);
    if state.0.identity() == from.scope.as_ref().map_or(&root.0, |(_, current)| current).identity() {
        return call();
    }

    let request = state.running().or_else(|| state.request(state.links().belongs_to));
    let scope = (state.0.identity() != root.0.identity()).then(|| (scope.clone(), state.0));
    if same(&request, &from.request) {
        let context = RequestContext::from(ContextParts { scope, ..from.parts() });
        drop(from);
        return context.run(call);
    }
    let locals = request.as_ref().map_or_else(TaskGlobals::default, |request| request.admit());
    let request = request.map(|request| request as _);
    let context =
        RequestContext::from(ContextParts { scope, request, locals: locals.clone(), ..ContextParts::default() });
    context.run(|| {
        let outcome = call();
        let flushed = flush(outcome.as_ref().err(), &locals);
        both(outcome, flushed)
    })
}

/// The name that replaces the real SAPI's for the running code, if any.
pub fn sapi_name() -> PhpResult<Option<Value>> {
    let context = RequestContext::current();
    if Class::loaded("phaenon\\internal\\scopestate").is_none() {
        return Ok(None);
    }
    let state = ScopeState::current()?;
    let own = Some(state.0.property(SAPI_NAME)).filter(|name| !name.is_null());
    let request = Request::of(&context).map(|request| request.name.borrow().clone()).filter(|name| !name.is_null());
    Ok(if same(&state.running(), &context.request) { request.or(own) } else { own.or(request) })
}

pub fn php_sapi(_: &Args) -> PhpResult<Value> {
    Ok(sapi_name()?.unwrap_or_else(server::name))
}

pub fn set_sapi_name(args: &Args) -> PhpResult<Value> {
    if !Class::loaded("scope").is_some_and(|class| args.any(0).is_a(class)) {
        return Err(args.wrong_type(0, "Scope"));
    }
    let name = args.any(1);
    if !name.is_null() && name.as_bytes().is_none() {
        return Err(args.wrong_type(1, "?string"));
    }
    let state = ScopeState::of(args.any(0))?;
    state.0.set_property(SAPI_NAME, name.clone());
    if let Some(request) = state.running() {
        drop(request.name.replace(name.clone()));
    }
    Ok(Value::null())
}
