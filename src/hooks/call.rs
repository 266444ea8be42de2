//! One call of a wrapped function, from taking its turns to throwing its cancellation.

use super::catalog::{Access, Row, Trait};
use super::connections::exchanges::Exchange;
use super::connections::{self, Line, Tenant};
use super::streams::{self, Held};
use super::{Hook, PLAIN_CALLS, hook_of, may_park, turns};
use crate::engine::fiber::{Context, Slot};
use crate::engine::stream::StreamResource;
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
    pub caller: &'a Caller,
    /// Set if this is a driver's call.
    pub line: Option<&'a Line<'a>>,
    pub(super) frame: Frame,
    pub(super) held: &'a [Option<Held>; 2],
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
    #[inline(always)]
    pub fn try_park(&self, wait: Wait) -> Result<Result<Woken, Abort>, Stop> {
        self.check_open()?;
        // A wait on the reactor itself is that of another event loop, which runs the tasks for us.
        let is_host = !wait.lasting && wait.descriptors.iter().any(|wanted| scheduler::get().is_reactor(wanted.fd));
        let Caller { here, row, .. } = self.caller;
        if is_host || !row.waits || !may_park(here) {
            return Err(Stop::Block);
        }
        let wait = Wait { cancellable: self.caller.is_cancellable(), signals: row.signals, ..wait };
        self.held[0].as_ref().inspect(|held| held.leave_footprint(&mut here.strand.footprint.borrow_mut()));
        let woken = match self.line {
            Some(line) => line.park(here, &wait),
            None => streams::lending(self.held, || here.park(&wait)),
        };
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
        if !may_park(&self.caller.here) {
            return None;
        }
        let was_holding = self.warnings.take().is_some();
        let woken = self.caller.here.park(wait);
        self.warnings.set(was_holding.then(HeldWarnings::new));
        woken.map_err(|abort| self.abort(abort)).ok()
    }
}

/// Who is making a call, and on what terms.
pub struct Caller {
    pub row: &'static Row,
    pub here: Here,
    pub is_plain: bool,
    /// Whether the call is to let other tasks run while it waits.
    pub cooperates: bool,
}

impl Caller {
    pub fn plain(row: &'static Row) -> Self {
        let found = Here::find();
        let cooperates = cooperates(found.as_ref(), true);
        Self { row, here: found.unwrap_or_else(Here::anywhere), is_plain: true, cooperates }
    }

    /// A plain call is interrupted only once, so that a library's clean-up can still do I/O.
    #[inline]
    pub fn is_cancellable(&self) -> bool {
        !self.is_plain || self.here.has_unheard_cancellation()
    }

    /// Lets other tasks run, if calls that might have waited have long kept them out. **Suspends.**
    #[inline]
    pub fn give_way(&self) -> PhpResult {
        if self.cooperates && self.here.is_hogging() && may_park(&self.here) {
            self.here.wait(&Wait { yields: true, ..Wait::default() })?;
        }
        Ok(())
    }

    /// Runs a driver's native code, with the gate open if the call cooperates. Fails only if that
    /// code was interrupted. **Suspends.**
    pub fn gated(&self, line: Option<&Line>, native: impl FnOnce()) -> PhpResult {
        if !self.cooperates {
            native();
            return Ok(());
        }
        self.open_gate(line, &[None, None], None, native)
    }

    #[inline(always)]
    fn open_gate(
        &self,
        line: Option<&Line>,
        held: &[Option<Held>; 2],
        args: Option<&Args>,
        native: impl FnOnce(),
    ) -> PhpResult {
        let call = Call {
            caller: self,
            line,
            frame: Frame::current(),
            held,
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
        native();
        context.set(Slot::Call, call.outer.map_or(std::ptr::null(), std::ptr::from_ref));
        if call.failure.get().is_none() && !call.inner_was_aborted.get() {
            return Ok(());
        }
        conclude_aborted(&call, args.and_then(|args| args.result().as_bytes()))
    }
}

#[inline]
fn cooperates(found: Option<&Here>, is_plain: bool) -> bool {
    found.is_some_and(|here| !is_plain || here.scope.is_some() && engine::ini_flag(PLAIN_CALLS))
}

#[inline]
fn nothing_is_held() -> bool {
    turns::are_all_free() && connections::are_none()
}

#[inline(never)]
pub fn run_plain(args: Args) {
    let hook = hook_of(&args);
    let needs_us = || {
        hook.row.waits
            || matches!(hook.row.special, Trait::Forks | Trait::ListsResources | Trait::Driver(_))
            || !turns::are_all_free()
    };
    if scheduler::existing().is_none() || !needs_us() {
        return hook.native.run(&args);
    }
    finish(args, |args| match hook.row.special {
        Trait::Driver(role) => connections::run(hook.row, role, args, hook.native),
        Trait::ListsResources => {
            hook.native.run(args);
            streams::hide_private_streams(args);
            Ok(())
        }
        _ => run(hook, args, true),
    });
}

#[inline(always)]
pub fn run_twin(args: Args) {
    finish(args, |args| run(hook_of(args), args, false));
}

#[inline(always)]
fn finish(mut args: Args, run: impl FnOnce(&mut Args) -> PhpResult) {
    if let Err(thrown) = engine::without_panic(|| run(&mut args)) {
        args.set_result(Value::null());
        thrown.throw();
    }
}

#[inline(always)]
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
    let cooperates = row.waits && cooperates(found.as_ref(), is_plain);
    if !cooperates && nothing_is_held() {
        hook.native.run(args);
        return Ok(());
    }

    super::require_shims()?;
    let caller = Caller { row, here: found.unwrap_or_else(Here::anywhere), is_plain, cooperates };
    let involves_connection = is_plain && row.access == Access::Write || !connections::are_none();
    let may_persist = matches!(row.special, Trait::MayPersist | Trait::Persists);
    if !cooperates || involves_connection || may_persist || hook.takes_references {
        return run_in_full(&caller, hook, args);
    }
    let mut held = [None, None];
    if !streams::take_turns(&caller, args, &mut held)? {
        return Ok(());
    }
    caller.open_gate(None, &held, Some(args), || hook.native.run(args))
}

/// What only some calls need is kept apart, so that the others run less code on less stack.
#[inline(never)]
fn run_in_full(caller: &Caller, hook: &Hook, args: &mut Args) -> PhpResult {
    let row = hook.row;
    let exchange = Exchange::begin_on_stream(caller, args)?;
    if exchange.is_some() && args.get(0).and_then(StreamResource::of).is_none() {
        // It was closed while this call queued to write, which then fails as it would inside.
        args.set_result(if row.name.ends_with("printf") { 0i64.into() } else { false.into() });
        return Ok(());
    }
    let _connecting = match row.special {
        Trait::MayPersist | Trait::Persists => streams::take_turn_to_connect(caller, args)?,
        _ => None,
    };
    let mut held = [None, None];
    if !streams::take_turns(caller, args, &mut held)? {
        return Ok(());
    }
    let gated = || caller.open_gate(None, &held, Some(args), || hook.native.run(args));
    let result = match caller.cooperates {
        true if hook.takes_references => args.with_private_references(gated),
        true => gated(),
        false => {
            hook.native.run(args);
            Ok(())
        }
    };
    exchange.inspect(|exchange| exchange.end(&result));
    if row.access == Access::Peek {
        streams::nudge_reader(args);
    }
    result
}

/// `input` is the string that the call returned.
#[cold]
fn conclude_aborted(call: &Call, input: Option<&[u8]>) -> PhpResult {
    drop(call.warnings.take());
    let (abort, special) = (call.abort.take(), call.caller.row.special);
    // A filter can hold back a whole record until the read under it fails.
    let is_complete = special == Trait::ReturnsRecord && input.is_some() && matches!(abort, Some(Abort::Cancelled));
    if is_complete || abort.is_none() && !(call.inner_was_aborted.get() && engine::Thrown::is_pending()) {
        return Ok(());
    }
    // What the native function threw in its turn (a PDOException, say) is only a symptom.
    let native = engine::Thrown::check();
    if let (Trait::ReturnsInput, Some(input), Some(held)) = (special, input, &call.held[0]) {
        held.put_back(input);
    }
    if call.line.is_some() || call.held[0].is_some() {
        Tenant::spoil_loans();
    }
    call.outer.inspect(|outer| outer.inner_was_aborted.set(true));
    match (abort, native) {
        (_, Err(exit)) if exit.is_exit() => Err(exit),
        (Some(abort), _) => Err(abort.into_thrown(&call.caller.here)),
        (None, native) => native,
    }
}
