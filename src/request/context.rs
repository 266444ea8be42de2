//! Where the running code is (in which `\Scope`, which request, and under which buffers and error
//! handlers), and keeping the engine's globals in step with that as fibers switch.

use super::buffers::{self, Layer};
use super::sapi::Request;
use super::scope::ScopeState;
use crate::core::is_callback_fiber;
use crate::engine::fiber::{Stack, StackId, without_switching};
use crate::engine::request::observers::{Kind, Observer, Switch, report_switches};
use crate::engine::request::{ErrorHandlers, superglobals};
use crate::engine::{self, PhpResult, Value};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

/// What a task has of its own. `None` stands for what the request or the worker has.
#[derive(Clone, Default)]
pub struct OutputState {
    pub buffers: Option<Rc<Layer>>,
    pub handlers: Option<Rc<RefCell<ErrorHandlers>>>,
}

#[derive(Clone, Default)]
pub struct ContextParts {
    /// The `\Scope` object, if it is of our class, and its state. `None` is the root scope.
    pub scope: Option<(Value, ScopeState)>,
    pub request: Option<Rc<Request>>,
    /// The id of the request whose `$sapi` object has been called here, or 0.
    pub adapter_of: i64,
    pub locals: OutputState,
    /// What the task started with, once it has changed its locals.
    pub inherited: Option<OutputState>,
}

/// Immutable, and free to copy. The default is where a script starts.
#[derive(Clone, Default)]
pub struct RequestContext(Option<Rc<ContextParts>>);

/// Where a fiber was when it stopped running.
#[derive(Default)]
struct Left {
    context: RequestContext,
    /// Whether it resumed another without lending it its locals.
    kept_locals: bool,
}

request_local! {
    /// False while all code is in the default context, so that a switch has nothing to do.
    static IN_USE: Cell<bool> = false;
    static CURRENT: RefCell<RequestContext> = RequestContext(None);
    /// The fibers that are not running, but for those whose entry would be the default.
    static LEFT: RefCell<FxHashMap<StackId, Left>>;
}

pub fn same<T>(one: &Option<Rc<T>>, other: &Option<Rc<T>>) -> bool {
    one.as_ref().map(Rc::as_ptr) == other.as_ref().map(Rc::as_ptr)
}

impl Deref for RequestContext {
    type Target = ContextParts;

    #[inline]
    fn deref(&self) -> &ContextParts {
        const START: &ContextParts =
            &ContextParts { scope: None, request: None, adapter_of: 0, locals: OutputState::NONE, inherited: None };
        self.0.as_deref().unwrap_or(START)
    }
}

impl OutputState {
    const NONE: Self = Self { buffers: None, handlers: None };

    fn is(&self, other: &Self) -> bool {
        same(&self.buffers, &other.buffers) && same(&self.handlers, &other.handlers)
    }
}

impl From<ContextParts> for RequestContext {
    fn from(parts: ContextParts) -> Self {
        let is_default = parts.scope.is_none() && parts.request.is_none() && parts.locals.is(&OutputState::NONE);
        Self((!is_default || parts.adapter_of != 0 || parts.inherited.is_some()).then(|| Rc::new(parts)))
    }
}

impl RequestContext {
    #[inline]
    pub fn current() -> Self {
        if !IN_USE.get() {
            return Self(None);
        }
        CURRENT.with_borrow(Self::clone)
    }

    #[inline]
    pub fn is_default(&self) -> bool {
        self.0.is_none()
    }

    /// Whether dropping this would drop its parts.
    pub fn is_last(&self) -> bool {
        self.0.as_ref().is_some_and(|parts| Rc::strong_count(parts) == 1)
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
    #[inline(never)]
    pub fn enter(self) -> Self {
        report_switches();
        IN_USE.set(true);
        let old = CURRENT.replace(self.clone());
        if same(&old.0, &self.0) {
            return old;
        }
        let states = [&old, &self].map(|context| context.scope.as_ref().map(|(_, state)| state.object()));
        if states[0].map(Value::identity) != states[1].map(Value::identity) {
            states.into_iter().flatten().for_each(superglobals::swap);
        }
        if !same(&old.request, &self.request) {
            old.request.iter().for_each(|request| request.swap_out());
            self.request.iter().for_each(|request| request.swap_in());
        }
        if !same(&old.locals.handlers, &self.locals.handlers) {
            let both = [&old.locals.handlers, &self.locals.handlers];
            both.into_iter().flatten().for_each(|handlers| handlers.borrow_mut().swap());
        }
        buffers::show(&self);
        old
    }

    /// Replaces the locals of this, the current context.
    pub fn set_locals(self, locals: OutputState) {
        let inherited = self.inherited.clone().or_else(|| Some(self.locals.clone()));
        super::locals::end_with_task();
        drop(Self::from(ContextParts { locals, inherited, ..self.parts() }).enter());
    }

    /// Runs `code` here, and comes back even from a fatal error. Changes that it makes to the locals
    /// stay, unless it ran in another request.
    pub fn run<T>(self, code: impl FnOnce() -> PhpResult<T>) -> PhpResult<T> {
        let home = self.enter();
        let outcome = engine::catch_bailout(code);
        drop(home.carrying(&Self::current()).enter());
        outcome.unwrap_or_else(|| engine::bail_out())
    }

    /// Forgets all contexts. The locals in force stay so, for the engine to free.
    pub fn shut_down() {
        if IN_USE.get() {
            let locals = Self::current().locals.clone();
            let kept = Self::from(ContextParts { locals, ..ContextParts::default() });
            let dropped = (kept.enter(), LEFT.take());
            drop(dropped);
            // Swapped in, these hold what they displaced, which is theirs to free.
            CURRENT.take();
            buffers::shut_down();
            IN_USE.set(false);
        }
    }
}

pub struct Tracker;

impl Tracker {
    /// A plain Fiber borrows the locals of the code that resumes it, and hands them back as they then
    /// are, just as when PHP has only one set. That stops at the border of a request or of a scope.
    #[inline(never)]
    fn switch(switch: Switch) {
        let from = RequestContext::current();
        let Left { context: left, kept_locals } =
            LEFT.with_borrow_mut(|left| left.remove(&switch.to.id())).unwrap_or_default();
        let kind = switch.kind();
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
        let is_call = matches!(kind, Kind::Start(_) | Kind::Resume(_));
        let kept_locals = is_call && !(takes_locals && to.adjoins(&from));
        buffers::discard_later(left);

        let is_default = to.is_default();
        let context = to.enter();
        LEFT.with_borrow_mut(|left| {
            if kept_locals || !context.is_default() {
                left.insert(switch.from.id(), Left { context, kept_locals });
            }
            IN_USE.set(!is_default || !left.is_empty());
        });
    }
}

impl Observer for Tracker {
    #[inline]
    fn switching(switch: Switch) {
        if IN_USE.get() {
            Self::switch(switch);
        }
    }

    fn destroying(stack: Stack) {
        if IN_USE.get() {
            let context = LEFT.with_borrow_mut(|left| left.remove(&stack.id()));
            without_switching(|| drop(context));
        }
    }

    fn raising() {
        super::locals::before_handler_is_held();
    }
}
