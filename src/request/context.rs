//! Where the running code is (in which `\Scope`, which request, and under which buffers, error
//! handlers and region), and keeping the engine's globals in step with that as fibers switch.

use super::buffers::{self, Layer, Shown, same};
use crate::core::{self, is_callback_fiber};
use crate::engine::fiber::Stack;
use crate::engine::fiber::observers::Kind;
use crate::engine::request::{ErrorHandlers, Region, superglobals};
use crate::engine::swap::{self, Extent, OwnState, Swapped};
use crate::engine::{self, PhpResult, Value};
use crate::request_local;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

/// What a context needs of its request.
pub trait RequestState: Any {
    fn swap_in(&self);
    fn swap_out(&self);
    fn shown(&self) -> &Shown;
}

/// What a task has of its own. `None` stands for what the request or the worker has.
#[derive(Clone, Default)]
pub struct TaskGlobals {
    pub buffers: Option<Rc<Layer>>,
    pub handlers: Option<Rc<RefCell<ErrorHandlers>>>,
    /// It is changed in place, since no two tasks have the same. `None` is always the worker's.
    pub region: Option<Rc<RefCell<Region>>>,
}

#[derive(Clone, Default)]
pub struct ContextParts {
    /// The `\Scope` object, if it is of our class, and its state. `None` is the root scope.
    pub scope: Option<(Value, Value)>,
    pub request: Option<Rc<dyn RequestState>>,
    /// The id of the request whose `$sapi` object has been called here, or 0.
    pub adapter_of: i64,
    pub locals: TaskGlobals,
    /// What the task started with, once it has changed its locals.
    pub inherited: Option<TaskGlobals>,
}

/// Immutable, and free to copy. The default is where a script starts.
#[derive(Clone, Default)]
pub struct RequestContext(Option<Rc<ContextParts>>);

/// The state of a stack that is not in the default context.
#[derive(Default)]
struct StackContext {
    /// Where it was when it stopped running.
    context: Cell<RequestContext>,
    /// Whether it resumed a Fiber without lending it its locals.
    kept_locals: Cell<bool>,
}

request_local! {
    static CURRENT: RefCell<RequestContext> = RequestContext(None);
    static HAS_SHUT_DOWN: Cell<bool> = false;
}

pub fn is_in_scope() -> bool {
    core::existing().is_some() && Stack::with_current(|top| top.and_resumers().any(Stack::is_in_scope))
}

impl Deref for RequestContext {
    type Target = ContextParts;

    fn deref(&self) -> &ContextParts {
        const START: &ContextParts =
            &ContextParts { scope: None, request: None, adapter_of: 0, locals: TaskGlobals::NONE, inherited: None };
        self.0.as_deref().unwrap_or(START)
    }
}

impl TaskGlobals {
    const NONE: Self = Self { buffers: None, handlers: None, region: None };

    fn is(&self, other: &Self) -> bool {
        same(&self.buffers, &other.buffers)
            && same(&self.handlers, &other.handlers)
            && same(&self.region, &other.region)
    }

    /// For code that starts with the region of these, which are in force, and must not change it.
    pub fn copy_region(&self) -> Option<Rc<RefCell<Region>>> {
        self.region.as_ref().map(|_| Rc::new(Region::copy().into()))
    }
}

impl From<ContextParts> for RequestContext {
    fn from(parts: ContextParts) -> Self {
        let is_default = parts.scope.is_none() && parts.request.is_none() && parts.locals.is(&TaskGlobals::NONE);
        Self((!is_default || parts.adapter_of != 0 || parts.inherited.is_some()).then(|| Rc::new(parts)))
    }
}

impl RequestContext {
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub fn is_default(&self) -> bool {
        self.0.is_none()
    }

    pub fn parts(&self) -> ContextParts {
        ContextParts::clone(self)
    }

    /// Whether other code has the error handlers of this, the current context, too.
    pub fn shares_handlers(&self) -> bool {
        // `CURRENT` and `self` make two.
        self.0.as_ref().is_none_or(|parts| Rc::strong_count(parts) > 2)
            || self.locals.handlers.as_ref().is_none_or(|handlers| Rc::strong_count(handlers) > 1)
    }

    /// Whether no border of a request, or of a call of its `$sapi` object, lies between the two.
    fn adjoins(&self, other: &Self) -> bool {
        same(&self.request, &other.request) && self.adapter_of == other.adapter_of
    }

    /// This context, with the locals of `other` if the two adjoin.
    fn carrying(self, other: &Self) -> Self {
        if !self.adjoins(other) || self.locals.is(&other.locals) {
            return self;
        }
        ContextParts { locals: other.locals.clone(), inherited: other.inherited.clone(), ..self.parts() }.into()
    }

    /// Makes this the current context, and returns the one that was. Runs no PHP code.
    #[must_use = "dropping a context may run destructors"]
    pub fn enter(self) -> Self {
        if self.is_default() {
            swap::remove::<StackContext>();
        } else if swap::find::<StackContext>().is_none() {
            swap::add(Rc::new(StackContext::default()));
        }
        self.put_in_force()
    }

    fn put_in_force(self) -> Self {
        let old = CURRENT.replace(self.clone());
        if same(&old.0, &self.0) {
            return old;
        }
        let states = [&old, &self].map(|context| context.scope.as_ref().map(|(_, state)| state));
        if states[0].map(Value::identity) != states[1].map(Value::identity) {
            states.into_iter().flatten().for_each(superglobals::swap);
        }
        let changes_request = !same(&old.request, &self.request);
        if changes_request || !same(&old.locals.region, &self.locals.region) {
            // A region has ini settings, which the swaps of a request must find as the worker has it.
            old.locals.region.iter().for_each(|region| region.borrow_mut().swap());
            if changes_request {
                old.request.iter().for_each(|request| request.swap_out());
                self.request.iter().for_each(|request| request.swap_in());
            }
            self.locals.region.iter().for_each(|region| region.borrow_mut().swap());
        }
        if !same(&old.locals.handlers, &self.locals.handlers) {
            let both = [&old.locals.handlers, &self.locals.handlers];
            both.into_iter().flatten().for_each(|handlers| handlers.borrow_mut().swap());
        }
        buffers::show(self.request.as_ref().map(|request| request.shown()), &self.locals.buffers);
        old
    }

    /// Runs `code` here, and comes back even from a fatal error. Changes that it makes to the locals
    /// stay, unless it ran in another request.
    pub fn run<T>(self, code: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
        let home = self.enter();
        let outcome = engine::catch_bailout(code);
        drop(home.carrying(&Self::current()).enter());
        outcome.unwrap_or_else(|| engine::bail_out())
    }

    /// Leaves the context. The locals in force stay so, for the engine to free.
    pub fn shut_down() {
        let ContextParts { mut locals, request, .. } = Self::current().parts();
        // The engine is about to restore the settings, which must be the worker's for that.
        let region = locals.region.take().filter(|_| request.is_none());
        drop(request);
        drop(Self::from(ContextParts { locals, ..ContextParts::default() }).enter());
        region.into_iter().for_each(|region| region.borrow().choose_zone());
        HAS_SHUT_DOWN.set(true);
        swap::remove::<StackContext>();
        swap::forget_stopped::<StackContext>();
        // Swapped in, these hold what they displaced, which is theirs to free.
        CURRENT.take();
        buffers::shut_down();
    }

    pub fn has_shut_down() -> bool {
        HAS_SHUT_DOWN.get()
    }
}

impl Swapped for StackContext {
    fn extent(&self) -> Extent {
        Extent::Stack
    }

    fn leave(&self) {
        self.context.set(RequestContext::default().put_in_force());
    }

    /// Tasks of one request then swap none of its globals.
    fn leave_for(&self, next: &OwnState) {
        if next.find::<Self>().is_some() { self.context.set(RequestContext::current()) } else { self.leave() }
    }

    fn enter(&self) {
        buffers::discard_later(self.context.take().put_in_force().0);
    }
}

/// A plain Fiber borrows the locals of the code that resumes it, and hands them back as they then
/// are, just as when PHP has only one set. That stops at the border of a request or of a scope.
pub fn hand_over(kind: Kind, leaving: &mut OwnState, coming: &mut OwnState) {
    let from = RequestContext::current();
    let (left, kept_locals) =
        coming.remove::<StackContext>().map(|it| (it.context.take(), it.kept_locals.get())).unwrap_or_default();
    let takes_locals = match kind {
        Kind::Start(_) => true,
        Kind::Resume(fiber) => !fiber.stack().is_in_scope(),
        Kind::Suspend(fiber) => !fiber.stack().is_in_scope() && !kept_locals,
        Kind::End => !kept_locals,
        // The error's message is in the buffers that were open, which PHP will flush.
        Kind::Fatal => true,
        Kind::Other => false,
    };
    let to = match kind {
        // Revolt reuses its Fibers for all callbacks, whoever happened to start them.
        Kind::Start(fiber) if !is_callback_fiber(fiber) => from.clone(),
        _ if takes_locals => left.clone().carrying(&from),
        _ => left.clone(),
    };
    buffers::discard_later(left.0);
    let keeps_locals = matches!(kind, Kind::Start(_) | Kind::Resume(_)) && !(takes_locals && to.adjoins(&from));
    match leaving.find::<StackContext>() {
        Some(own) => own.kept_locals.set(keeps_locals),
        None if keeps_locals => leaving.add(Rc::new(StackContext { kept_locals: true.into(), ..Default::default() })),
        None => {}
    }
    if !to.is_default() {
        coming.add(Rc::new(StackContext { context: to.into(), ..Default::default() }));
    }
}
