//! The native half of `TaskLocal.php`.
//!
//! A binding belongs to the stack that made it, so that two coroutines or Fibers never see each other's.
//! A Fiber sees those of the code that runs it, and a task starts with those that its spawner saw.

use crate::core::{Child, Current, Locals, TaskState};
use crate::engine::fiber::{Stack, StackId};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, PhpResult, Value};
use crate::{method, request_local};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::rc::Rc;

const LOCAL: (&std::ffi::CStr, Type) = (c"local", Type::OBJECT);

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"local", local, [LOCAL, (c"default", Type::MIXED)], [], Type::MIXED),
    method!(c"bind", bind, [LOCAL, (c"value", Type::MIXED), (c"body", Type::CLOSURE)], [], Type::MIXED),
];

/// A `TaskLocal`, and its value.
type Binding = (Value, Value);

request_local! {
    /// Innermost last.
    static BOUND: RefCell<FxHashMap<StackId, Vec<Binding>>> = FxHashMap::with_hasher(FxBuildHasher);
}

/// Innermost first.
struct Inherited(Vec<Binding>);

impl TaskState for Inherited {
    fn start(&self) {
        BOUND.with_borrow_mut(|bound| bound.insert(StackId::current(), self.0.iter().rev().cloned().collect()));
    }

    fn end(&self, _: Option<&crate::engine::Thrown>) -> PhpResult {
        drop(BOUND.with_borrow_mut(|bound| bound.remove(&StackId::current())));
        Ok(())
    }
}

/// Lets `read` see the bindings in force, innermost first.
fn with_visible<T>(read: impl FnOnce(&mut dyn Iterator<Item = &Binding>) -> T) -> T {
    let base = Current::find().filter(Current::is_independent).map(|current| current.base());
    Stack::with_current(|top| {
        let mut is_past_base = false;
        let own =
            top.and_resumers().take_while(|stack| !std::mem::replace(&mut is_past_base, Some(stack.id()) == base));
        BOUND.with_borrow(|bound| {
            read(&mut own.filter_map(|stack| bound.get(&stack.id())).flat_map(|bindings| bindings.iter().rev()))
        })
    })
}

/// A scope's body is on its opener's stack, and needs nothing.
pub fn inherit(_: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    if child == Child::Body || BOUND.with_borrow(FxHashMap::is_empty) {
        return None;
    }
    let mut visible: Vec<Binding> = Vec::new();
    with_visible(|all| {
        for binding in all {
            if visible.iter().all(|(local, _)| local.identity() != binding.0.identity()) {
                visible.push(binding.clone());
            }
        }
    });
    (!visible.is_empty()).then(|| Rc::new(Inherited(visible)) as _)
}

/// After a fatal error, which leaves stacks without unbinding.
pub fn forget() {
    BOUND.take().into_values().for_each(std::mem::forget);
}

fn local(args: &Args) -> PhpResult<Value> {
    let bound = with_visible(|all| {
        all.filter(|(local, _)| local.identity() == args.any(0).identity()).map(|(_, value)| value.clone()).next()
    });
    Ok(bound.unwrap_or_else(|| args.any(1).clone()))
}

fn bind(args: &Args) -> PhpResult<Value> {
    // The scheduler is what notices a fatal error.
    crate::core::get().recover();
    let (body, stack) = (args.closure(2)?, StackId::current());
    BOUND.with_borrow_mut(|bound| bound.entry(stack).or_default().push((args.any(0).clone(), args.any(1).clone())));
    let result = body.call(&[]);
    let _dropped_after_the_borrow = BOUND.with_borrow_mut(|bound| {
        let binding = bound.get_mut(&stack)?.pop();
        if bound[&stack].is_empty() {
            bound.remove(&stack);
        }
        binding
    });
    result
}
