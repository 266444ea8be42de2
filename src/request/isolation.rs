//! What an isolated request has of its own.

use super::time_limit::TimeLimit;
use crate::core::{CancelScope, Current, Reason};
use crate::engine::request::errors::ExitStatus;
use crate::engine::request::{IsolatedGlobals, LastCalls};
use crate::engine::{PhpResult, Thrown, embedded_php};
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub struct Isolation {
    pub globals: RefCell<IsolatedGlobals>,
    pub limit: TimeLimit,
    /// That of the step that is running.
    pub scope: RefCell<Option<Rc<CancelScope>>>,
    has_shut_down: Cell<bool>,
    pub status: ExitStatus,
}

request_local! {
    static IS_IN_USE: Cell<bool> = false;
}

impl Isolation {
    pub fn new() -> PhpResult<Rc<Self>> {
        if !IS_IN_USE.replace(true) {
            embedded_php::declare("php/headers.php", include_str!("php/headers.php"))?;
        }
        Ok(Rc::new(Self {
            globals: IsolatedGlobals::new().into(),
            limit: TimeLimit::default(),
            scope: RefCell::default(),
            has_shut_down: false.into(),
            status: ExitStatus::current(),
        }))
    }

    /// Calls the shutdown functions, unless that has been begun before. **Suspends.**
    pub fn shut_down(&self) -> PhpResult {
        if self.has_shut_down.replace(true) { Ok(()) } else { LastCalls::call_shutdown_functions() }
    }

    /// The exit that stops a page whose client has gone, if it is to stop and the running code is part of it.
    pub fn stop(&self) -> Option<Thrown> {
        let (own, current) = (self.scope.borrow().clone()?, Current::find()?);
        std::iter::successors(current.scope.as_ref(), |scope| scope.parent()).find(|scope| Rc::ptr_eq(scope, &own))?;
        // A native function such as `passthru()` goes on under an exit, until its next wait fails.
        own.cancel(Reason::Ended);
        Some(Thrown::exit())
    }
}
