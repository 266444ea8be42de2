//! One call of a wrapped function, from taking its turns to throwing its cancellation.

use super::catalog::{Access, Row, Trait};
use super::streams::{self, Held};
use super::{Hook, PLAIN_CALLS, hook_of, may_park, turns};
use crate::engine::fiber::{Context, Slot};
use crate::engine::{self, Args, Frame, HeldWarnings, PhpResult, Value};
use crate::reactor::Instant;
use crate::scheduler::{self, Abort, Here, Wait, Woken};
use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

/// Why a shim gives up on waiting cooperatively.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// The system call fails with this `errno`.
    Fail(c_int),
    /// The gate refuses to park here, so the system call blocks as it does natively.
    Block,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TlsStep {
    Read,
    Write,
}

/// A call under which the shims may park.
pub struct Call<'a> {
    pub row: &'static Row,
    pub here: &'a Here,
    pub(super) frame: Frame,
    pub(super) held: &'a [Option<Held>; 2],
    is_plain: bool,
    /// The call whose callback, a stream wrapper or filter, made this one.
    outer: Option<&'a Call<'a>>,
    /// Set while PHP writes its own output, which must block.
    pub(super) is_shut: Cell<bool>,
    /// Once set, every further system call under this call fails with it.
    failure: Cell<Option<c_int>>,
    abort: Cell<Option<Abort>>,
    warnings: Cell<Option<HeldWarnings>>,
    inner_was_aborted: Cell<bool>,
    /// The descriptor that `poll` last reported ready, and that wait's deadline.
    pub(super) polled: Cell<Option<(RawFd, Option<Instant>)>>,
    /// What OpenSSL could not finish, if that is why PHP waits.
    pub(super) tls_step: Cell<Option<TlsStep>>,
}

impl Call<'_> {
    /// The innermost call in the current fiber.
    #[inline]
    pub(super) fn innermost<'a>() -> Option<&'a Call<'a>> {
        // SAFETY: the slot points at a `Call` only while that is on this fiber's stack; after a
        // fatal error, callers have let the scheduler clear it.
        unsafe { Context::current().get::<Call>(Slot::Call).as_ref() }
    }

    pub(super) fn and_outer_calls(&self) -> impl Iterator<Item = &Call<'_>> {
        std::iter::successors(Some(self), |call| call.outer)
    }

    /// Fails if the call has been cancelled, or its stream closed.
    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        self.failure.get().map_or(Ok(()), |errno| Err(Stop::Fail(errno)))
    }

    #[inline]
    pub fn is_cancellable(&self) -> bool {
        is_cancellable(self.here, self.is_plain)
    }

    /// Makes the native function unwind, quietly, and the call then throw.
    #[cold]
    pub fn abort(&self, abort: Abort) -> Stop {
        if self.failure.replace(Some(libc::ECANCELED)) != Some(libc::ECANCELED) {
            crate::request::before_handler_is_held();
            self.warnings.set(Some(HeldWarnings::new()));
        }
        self.abort.set(Some(abort));
        Stop::Fail(libc::ECANCELED)
    }

    #[inline]
    fn check_open(&self) -> Result<(), Stop> {
        if self.and_outer_calls().any(|call| call.held.iter().flatten().any(Held::is_closing)) {
            self.failure.set(self.failure.get().or(Some(libc::EBADF)));
        }
        self.check()
    }

    /// Parks, if the gate allows it, under this call's rules for cancellation and signals.
    /// An abort is returned, not yet made, so that the caller can take a last look. **Suspends.**
    #[inline]
    pub fn try_park(&self, wait: Wait) -> Result<Result<Woken, Abort>, Stop> {
        self.check_open()?;
        // A wait on the reactor itself is that of another event loop, which runs the tasks for us.
        let is_host = !wait.lasting && wait.descriptors.iter().any(|wanted| scheduler::get().is_reactor(wanted.fd));
        if is_host || !may_park(self.here) {
            return Err(Stop::Block);
        }
        let wait = Wait { cancellable: self.is_cancellable(), signals: self.row.signals, ..wait };
        let woken = streams::lending(self.held, || self.here.park(&wait));
        match woken {
            Ok(Woken::Signalled) => return Err(Stop::Fail(libc::EINTR)),
            Ok(Woken::Closed) => self.failure.set(Some(libc::EBADF)),
            Ok(_) => {}
            Err(_) => return Ok(woken),
        }
        self.check_open().map(|()| woken)
    }

    /// As [`Self::try_park`], aborting the call if the wait is. **Suspends.**
    pub fn park(&self, wait: Wait) -> Result<Woken, Stop> {
        self.try_park(wait)?.map_err(|abort| self.abort(abort))
    }

    /// A short wait that not even an aborted call can do without. **Suspends.**
    pub fn park_to_clean_up(&self, wait: &Wait) -> Option<Woken> {
        if !may_park(self.here) {
            return None;
        }
        let was_holding = self.warnings.take().is_some();
        let woken = self.here.park(wait);
        self.warnings.set(was_holding.then(HeldWarnings::new));
        woken.map_err(|abort| self.abort(abort)).ok()
    }
}

/// A plain call is interrupted only once, so that a library's clean-up can still do I/O.
#[inline]
pub(super) fn is_cancellable(here: &Here, is_plain: bool) -> bool {
    !is_plain || here.has_unheard_cancellation()
}

#[inline(never)]
pub fn run_plain(args: Args) {
    let hook = hook_of(&args);
    if scheduler::existing().is_none() || !hook.row.waits && hook.row.special != Trait::Forks && turns::are_all_free() {
        return hook.native.run(&args);
    }
    finish(args, |args| run(hook, args, true));
}

pub fn run_twin(args: Args) {
    finish(args, |args| run(hook_of(args), args, false));
}

#[inline]
fn finish(mut args: Args, run: impl FnOnce(&mut Args) -> PhpResult) {
    if let Err(thrown) = engine::without_panic(|| run(&mut args)) {
        args.set_result(Value::null());
        thrown.throw();
    }
}

#[inline]
fn run(hook: &Hook, args: &mut Args, is_plain: bool) -> PhpResult {
    let (row, found) = (hook.row, Here::find());
    let is_plain = is_plain && row.special != Trait::InRequest;
    if row.special == Trait::Forks {
        hook.native.run(args);
        if args.result().as_int() == Some(0) {
            scheduler::get().isolate_after_fork(found.as_ref());
        }
        return Ok(());
    }
    let opens_gate = row.waits
        && found.as_ref().is_some_and(|here| !is_plain || here.scope.is_some() && engine::ini_flag(PLAIN_CALLS));
    if !opens_gate && turns::are_all_free() {
        hook.native.run(args);
        return Ok(());
    }

    let here = &found.unwrap_or_else(Here::anywhere);
    let mut held = [None, None];
    if !streams::take_turns(here, row, args, is_plain, &mut held)? {
        return Ok(());
    }
    let result = if opens_gate {
        run_gated(hook, args, here, is_plain, &held)
    } else {
        hook.native.run(args);
        Ok(())
    };
    if row.access == Access::Peek {
        streams::nudge_reader(args);
    }
    result
}

#[inline]
fn run_gated(hook: &Hook, args: &Args, here: &Here, is_plain: bool, held: &[Option<Held>; 2]) -> PhpResult {
    let call = Call {
        row: hook.row,
        here,
        frame: args.frame(),
        held,
        is_plain,
        outer: Call::innermost(),
        is_shut: false.into(),
        failure: None.into(),
        abort: None.into(),
        warnings: None.into(),
        inner_was_aborted: false.into(),
        polled: None.into(),
        tls_step: None.into(),
    };
    let context = Context::current();
    context.set(Slot::Call, &raw const call);
    hook.native.run(args);
    context.set(Slot::Call, call.outer.map_or(std::ptr::null(), std::ptr::from_ref));
    if call.failure.get().is_none() && !call.inner_was_aborted.get() {
        return Ok(());
    }
    conclude_aborted(&call, args)
}

#[cold]
fn conclude_aborted(call: &Call, args: &Args) -> PhpResult {
    drop(call.warnings.take());
    // What the native function threw in its turn (a PDOException, say) is only a symptom.
    let (abort, native) = (call.abort.take(), engine::Thrown::check());
    if abort.is_none() && native.is_ok() {
        return Ok(());
    }
    if let (Trait::ReturnsInput, Some(input), Some(held)) = (call.row.special, args.result().as_bytes(), &call.held[0])
    {
        held.put_back(input);
    }
    call.outer.inspect(|outer| outer.inner_was_aborted.set(true));
    match (abort, native) {
        (_, Err(exit)) if exit.is_exit() => Err(exit),
        (Some(abort), _) => Err(abort.into_thrown(call.here)),
        (None, native) => native,
    }
}
