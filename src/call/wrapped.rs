//! A call of a wrapped function, as the shims under it see it.

use super::driver_wait::{DriverWait, Park};
use super::held::{self, Held};
use super::sessions;
use crate::atomic::{self, Patience, check, loans};
use crate::core::{self, Abort, Blocker, Component, Condition, Task, Wait, Woken};
use crate::engine::fiber::Stack;
use crate::engine::file_object::FileObject;
use crate::engine::{Args, Frame, FrameId, HeldWarnings, Native, PhpResult, Slot, Thrown, Value};
use crate::spec::{Caller, Kind};
use crate::sys::Instant;
use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

/// Why a shim gives up on waiting cooperatively.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// The system call fails with this `errno`.
    Fail(c_int),
    /// Nothing is gained by waiting in any other way, so the system call blocks as it does natively.
    Block,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TlsStep {
    Read,
    Write,
}

fn lock_of_other_task(waiter: &Task, holder: &Task) -> Thrown {
    let place = holder.waiting().map(|(function, site)| format!(", which waits in {function}() at {site},"));
    Thrown::error(&format!(
        "{}(): task {} needs a lock that task {}{} holds, and PHP cannot switch to it from here",
        Frame::current_name(),
        waiter.id(),
        holder.id(),
        place.unwrap_or_default(),
    ))
}

/// A call under which the shims may wait.
pub struct Call<'a> {
    pub caller: &'a Caller,
    pub driver: Option<&'a dyn DriverWait>,
    pub(super) frame: FrameId,
    pub held: &'a [Option<Held>; 2],
    /// The call whose callback, a stream wrapper or filter, made this one.
    outer: Option<&'a Call<'a>>,
    /// Set while PHP writes its own output, which must block.
    pub(super) is_shut: Cell<bool>,
    /// Once set, every further system call under this call fails with it.
    failure: Cell<Option<c_int>>,
    abort: Cell<Option<Abort>>,
    warnings: Cell<Option<HeldWarnings>>,
    inner_was_aborted: Cell<bool>,
    patience: Patience,
    /// The descriptor that `poll` last reported ready, and that wait's deadline.
    pub polled: Cell<Option<(RawFd, Option<Instant>)>>,
    /// The socket on which the call has sent something, and not yet waited or received.
    pub asked_on: Cell<Option<RawFd>>,
    /// Whether a socket is readable, from a send on it or a wait for it until the next use of any.
    pub known_readiness: Cell<Option<(RawFd, bool)>>,
    /// What OpenSSL could not finish, if that is why PHP waits.
    pub tls_step: Cell<Option<TlsStep>>,
}

impl Call<'_> {
    /// Runs `native` with the gate open. Fails only if it was interrupted. **Suspends.**
    pub fn on_streams(caller: &Caller, held: &[Option<Held>; 2], args: &mut Args, native: Native) -> PhpResult {
        Self::run(caller, None, held, Some(args), |args| args.into_iter().for_each(|args| native.run(args)))
    }

    /// As [`Self::on_streams`], for a driver's native code. The gate stays shut unless the call cooperates. **Suspends.**
    pub fn of_driver(caller: &Caller, driver: &dyn DriverWait, native: impl FnOnce()) -> PhpResult {
        if !caller.cooperates {
            native();
            return Ok(());
        }
        Self::run(caller, Some(driver), &[None, None], None, |_| native())
    }

    fn run(
        caller: &Caller,
        driver: Option<&dyn DriverWait>,
        held: &[Option<Held>; 2],
        mut args: Option<&mut Args>,
        native: impl FnOnce(Option<&mut Args>),
    ) -> PhpResult {
        Stack::with_current(|stack| {
            let outer = stack.get(Slot::Call);
            let call = Call {
                caller,
                driver,
                frame: FrameId::current(),
                held,
                // SAFETY: see `with_innermost`. That call outlasts this one.
                outer: unsafe { outer.cast::<Call>().as_ref() },
                is_shut: false.into(),
                failure: None.into(),
                abort: None.into(),
                warnings: None.into(),
                inner_was_aborted: false.into(),
                patience: Patience::default(),
                polled: None.into(),
                asked_on: None.into(),
                known_readiness: None.into(),
                tls_step: None.into(),
            };
            // SAFETY: the slot is put back before `call` goes. A panic cannot leave native code, and
            // after a fatal error the scheduler clears the slot.
            unsafe {
                stack.set(Slot::Call, (&raw const call).cast());
                native(args.as_deref_mut());
                stack.set(Slot::Call, outer);
            }
            if call.failure.get().is_none() && !call.inner_was_aborted.get() {
                return Ok(());
            }
            call.conclude_aborted(args.as_deref())
        })
    }

    /// Lets `act` see the innermost call in the current fiber.
    pub(super) fn with_innermost<T>(act: impl FnOnce(Option<&Call>) -> T) -> T {
        // SAFETY: the slot points at a `Call` only while that is on this fiber's stack; after a
        // fatal error, callers have let the scheduler clear it.
        act(unsafe { Stack::with_current(|stack| stack.get(Slot::Call)).cast::<Call>().as_ref() })
    }

    pub(super) fn and_outer_calls(&self) -> impl Iterator<Item = &Call<'_>> {
        std::iter::successors(Some(self), |call| call.outer)
    }

    pub fn has_own_socket(&self) -> bool {
        self.driver.is_some_and(DriverWait::has_own_socket)
    }

    /// Fails if the call has been cancelled, or its stream closed.
    pub fn check(&self) -> Result<(), Stop> {
        self.failure.get().map_or(Ok(()), |errno| Err(Stop::Fail(errno)))
    }

    /// Makes the native function unwind, quietly, and the call then throw.
    pub fn abort(&self, abort: Abort) -> Stop {
        if self.failure.replace(Some(libc::ECANCELED)) != Some(libc::ECANCELED) {
            core::tell_components(Component::suspending_error_handler);
            self.warnings.set(Some(HeldWarnings::new()));
        }
        self.abort.set(Some(abort));
        Stop::Fail(libc::ECANCELED)
    }

    #[inline(always)]
    fn check_open(&self) -> Result<(), Stop> {
        if self.and_outer_calls().any(|call| call.held.iter().flatten().any(Held::is_closing)) {
            self.failure.set(self.failure.get().or(Some(libc::EBADF)));
        }
        self.check()
    }

    /// Waits under this call's rules for cancellation and signals. An abort is returned, not yet
    /// made, so that the caller can take a last look. **Suspends.**
    #[inline(always)]
    pub fn try_park(&self, wait: Wait) -> Result<Result<Woken, Abort>, Stop> {
        self.check_open()?;
        // A wait on the reactor itself is that of another event loop, which runs the tasks for us.
        let is_event_loop = !wait.lasting && wait.descriptors.iter().any(|wanted| core::get().is_reactor(wanted.fd));
        let Caller { current, spec, .. } = self.caller;
        if is_event_loop || !spec.waits {
            return Err(Stop::Block);
        }
        let wait = Wait { cancellable: true, signals: spec.signals, ..wait };
        let woken = if spec.kind == Kind::KeepsGlobals || !atomic::may_park(current) {
            self.wait_atomically(&wait)?
        } else {
            self.wait_by(&wait, &|wait| check::watching(current, || current.park(wait)))
        };
        match woken {
            Ok(Woken::Signalled) => return Err(Stop::Fail(libc::EINTR)),
            Ok(Woken::Closed) => self.failure.set(Some(libc::EBADF)),
            Ok(_) => {}
            Err(_) => return Ok(woken),
        }
        self.check_open().map(|()| woken)
    }

    /// **Suspends.**
    #[inline(always)]
    fn wait_by(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        let park = |wait: &Wait| match park(wait) {
            Err(Abort::Cancelled) if atomic::is_shielded(&self.caller.current) => {
                park(&Wait { cancellable: false, ..*wait })
            }
            woken => woken,
        };
        match self.driver {
            Some(driver) => driver.wait(wait, &park),
            None => held::sharing_sockets(self.held, || park(wait)),
        }
    }

    /// **Suspends**, but only to let tasks that are in the way get on.
    #[cold]
    fn wait_atomically(&self, wait: &Wait) -> Result<Result<Woken, Abort>, Stop> {
        let current = &self.caller.current;
        if !current.is_worth_blocking_for(wait) {
            return Err(Stop::Block);
        }
        let suspects = || self.driver.map(DriverWait::suspects).unwrap_or_default();
        Ok(self.wait_by(wait, &|wait| atomic::wait(current, wait, &self.patience, suspects)))
    }

    /// As [`Self::try_park`], aborting the call if the wait is. **Suspends.**
    pub fn park(&self, wait: Wait) -> Result<Woken, Stop> {
        self.try_park(wait)?.map_err(|abort| self.abort(abort))
    }

    /// Lets the tasks that hold a lock get on, if they could not otherwise, until `released` is notified. Returns
    /// false if there are none such. **Suspends.**
    pub fn wait_for_holders(&self, released: &Condition, holders: impl FnOnce() -> Vec<Blocker>) -> Result<bool, Stop> {
        let (current, terms) = (&self.caller.current, self.caller.terms());
        let holders = if terms.is_atomic || core::get().is_excluding() { holders() } else { Vec::new() };
        let Some(holder) = holders.first() else { return Ok(false) };
        if !current.can_wait_for_tasks() {
            return Err(self.abort(lock_of_other_task(&current.task, &holder.task).into()));
        }
        // With no deadline, the wait shows that it depends on those tasks alone.
        let woken = current.wait_for_tasks(&Wait { condition: Some(released), ..Wait::default() }, terms, || holders);
        woken.map(|_| true).map_err(|abort| self.abort(abort))
    }

    /// The tasks that may hold the lock between whose tries this call is sleeping.
    pub fn lock_suspects(&self) -> Vec<Blocker> {
        match self.driver {
            Some(driver) => driver.suspects(),
            None if self.caller.spec.kind == Kind::InRequest => sessions::holders(&self.caller.current),
            None => Vec::new(),
        }
    }

    /// As [`Self::park`], but `suspects` run meanwhile even if this is atomic code. **Suspends.**
    pub fn park_past(&self, wait: Wait, suspects: impl FnOnce() -> Vec<Blocker>) -> Result<Woken, Stop> {
        let (current, suspects) = (&self.caller.current, suspects());
        if suspects.is_empty() || !current.can_wait_for_tasks() {
            return self.park(wait);
        }
        let park = |wait: &Wait| current.wait_for_tasks(wait, self.caller.terms(), || suspects.clone());
        self.wait_by(&Wait { cancellable: true, ..wait }, &park).map_err(|abort| self.abort(abort))
    }

    /// Takes what it does not yet hold of its streams, if it can without waiting.
    pub fn hold_whole_streams(&self) -> bool {
        self.and_outer_calls().all(|call| call.held.iter().flatten().all(Held::try_hold_whole))
    }

    /// A short wait that not even an aborted call can do without. **Suspends.**
    pub fn park_to_clean_up(&self, wait: &Wait) -> Option<Woken> {
        if !atomic::may_park(&self.caller.current) {
            return None;
        }
        let was_holding = self.warnings.take().is_some();
        let woken = self.caller.current.park(wait);
        self.warnings.set(was_holding.then(HeldWarnings::new));
        woken.map_err(|abort| self.abort(abort)).ok()
    }

    #[cold]
    fn conclude_aborted(&self, args: Option<&Args>) -> PhpResult {
        let input = args.and_then(|args| args.result().as_bytes());
        drop(self.warnings.take());
        let (abort, kind) = (self.abort.take(), self.caller.spec.kind);
        // A filter can hold back a whole record until the read under it fails.
        let is_complete = kind == Kind::ReturnsRecord && input.is_some() && matches!(abort, Some(Abort::Cancelled));
        if is_complete || abort.is_none() && !(self.inner_was_aborted.get() && Thrown::is_pending()) {
            return Ok(());
        }
        // What the native function threw in its turn (a PDOException, say) is only a symptom.
        let native = Thrown::check();
        let line = (kind == Kind::KeepsLine).then(|| FileObject::of(args?.this()?)?.take_line()).flatten();
        let input = if kind == Kind::ReturnsInput { input } else { line.as_ref().and_then(Value::as_bytes) };
        if let Some((input, held)) = input.zip(self.held[0].as_ref()) {
            held.put_back(input);
        }
        if self.driver.is_some() || self.held[0].is_some() {
            loans::spoil(&self.caller.current);
        }
        if let Some(outer) = self.outer {
            outer.inner_was_aborted.set(true);
        }
        match (abort, native) {
            (_, Err(exit)) if exit.is_exit() => Err(exit),
            (Some(abort), _) => Err(abort.into_thrown(&self.caller.current)),
            (None, native) => native,
        }
    }
}
