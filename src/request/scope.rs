//! The native half of `\Scope`, and the SAPI name.

use super::lifecycle::Request;
use super::locals::flush_after;
use super::place::{Locals, Parts, Place, same};
use crate::engine::request::{server, superglobals};
use crate::engine::{Args, Class, PhpResult, Value};
use crate::library;
use std::cell::RefCell;

/// An object of `ScopeState.php`.
#[derive(Clone)]
pub struct ScopeState(Value);

const SAPI_NAME: usize = 6;
const RUNS: usize = 7;
const BELONGS_TO: usize = 8;

thread_local! {
    static ROOT: RefCell<Option<ScopeState>> = const { RefCell::new(None) };
}

impl ScopeState {
    /// That of a scope made now.
    pub fn new() -> PhpResult<Self> {
        let state = library::scope_state()?.allocate()?;
        superglobals::copy_to(&state);
        state.set_property(BELONGS_TO, Place::current().request.as_ref().map_or(0, |request| request.id).into());
        Ok(Self(state))
    }

    fn root() -> PhpResult<Self> {
        if let Some(root) = ROOT.with_borrow(Clone::clone) {
            return Ok(root);
        }
        let root = Self(library::scope_state()?.allocate()?);
        ROOT.set(Some(root.clone()));
        Ok(root)
    }

    fn of(scope: &Value) -> PhpResult<Self> {
        match library::has_supplied_scope() {
            true => Ok(Self(scope.property(0))),
            false => library::scope_state()?.call("offoreign", std::slice::from_ref(scope)).map(Self),
        }
    }

    pub fn current() -> PhpResult<Self> {
        if let Some(class) = foreign_class() {
            return Self::of(&class.call("getcurrent", &[])?);
        }
        Place::current().scope.as_ref().map_or_else(Self::root, |(_, state)| Ok(state.clone()))
    }

    pub fn object(&self) -> &Value {
        &self.0
    }

    fn request(&self, property: usize) -> Option<std::rc::Rc<Request>> {
        Request::open(self.0.property(property).as_int()?)
    }

    pub fn running(&self) -> Option<std::rc::Rc<Request>> {
        self.request(RUNS)
    }

    pub fn set_running(&self, request: &Request) {
        self.0.set_property(RUNS, request.id.into());
    }
}

/// The loaded `\Scope` class, if it is a library's take on ours.
pub fn foreign_class() -> Option<Class> {
    let is_alike = |class: &Class| ["getcurrent", "getrootscope"].into_iter().all(|name| class.has_static_method(name));
    Class::loaded("scope").filter(|class| !library::has_supplied_scope() && is_alike(class))
}

pub fn new_state(_: &Args) -> PhpResult<Value> {
    ScopeState::new().map(|state| state.0)
}

pub fn root_state(_: &Args) -> PhpResult<Value> {
    ScopeState::root().map(|state| state.0)
}

pub fn current_scope(_: &Args) -> PhpResult<Value> {
    Ok(Place::current().scope.as_ref().map(|(scope, _)| scope.clone()).into())
}

/// `run(Scope $scope, ScopeState $state, Closure $closure, array $args)`.
pub fn run(args: &Args) -> PhpResult<Value> {
    let (scope, state, closure) = (args.any(0), args.any(1), args.closure(2)?);
    if !state.is_a(library::scope_state()?) || !args.any(3).is_array() {
        return Err(args.wrong_type(1, "ScopeState"));
    }
    let (state, call) = (ScopeState(state.clone()), || closure.call_unpacking(args.any(3)));
    let (from, root) = (Place::current(), ScopeState::root()?);
    if state.0.identity() == from.scope.as_ref().map_or(&root, |(_, current)| current).0.identity() {
        return call();
    }

    let request = state.running().or_else(|| state.request(BELONGS_TO));
    let scope = (state.0.identity() != root.0.identity()).then(|| (scope.clone(), state));
    if same(&request, &from.request) {
        let place = Place::from(Parts { scope, ..from.parts() });
        drop(from);
        return place.visit(call);
    }
    let locals = request.as_ref().map_or_else(Locals::default, |request| request.admit());
    let place = Place::from(Parts { scope, request, locals: locals.clone(), ..Parts::default() });
    place.visit(|| flush_after(call(), &locals))
}

/// The name that replaces the real SAPI's for the running code, if any.
pub fn sapi_name() -> PhpResult<Option<Value>> {
    let place = Place::current();
    if Class::loaded("phaenon\\internal\\scopestate").is_none() {
        return Ok(None);
    }
    let state = ScopeState::current()?;
    let own = Some(state.0.property(SAPI_NAME)).filter(|name| !name.is_null());
    let request = place.request.as_ref().map(|request| request.name.borrow().clone()).filter(|name| !name.is_null());
    Ok(if same(&state.running(), &place.request) { request.or(own) } else { own.or(request) })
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
    state.running().inspect(|request| drop(request.name.replace(name.clone())));
    Ok(Value::null())
}

pub fn shut_down() {
    ROOT.take();
}
