//! A call of a wrapped function, as the shims under it see it.

use super::catalog::Kind;
use super::layers::layers;
use super::streams::{self, Held};
use super::{Caller, atomic, gate, loans, sessions};
use crate::core::{self, Abort, Blocker, Task, Wait, Woken};
use crate::engine::fiber::{Slot, Stack};
use crate::engine::file_object::FileObject;
use crate::engine::stream_context::ContextOptions;
use crate::engine::{Args, Frame, FrameId, HeldWarnings, PhpResult, Thrown, Value};
use crate::sys::Instant;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::time::Duration;

/// A question with less time for its answer is not held in a batch, which could use that time up.
const SHORT_TIMEOUT: Duration = Duration::from_millis(100);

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

/// Waits in the way that the code on the stack allows. **Suspends.**
pub type Park<'a> = &'a dyn Fn(&Wait) -> Result<Woken, Abort>;

/// How a driver's call waits, and what an interruption does to it.
pub trait DriverWait {
    /// **Suspends.**
    fn wait(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        park(wait)
    }

    /// Shuts `fd`, which the interrupted call is about to use, if that is how this call ends.
    fn hang_up(&self, _fd: RawFd) -> bool {
        false
    }

    /// Whether even a `poll` that does not wait must fail once the call is interrupted.
    fn fails_every_poll(&self) -> bool {
        false
    }

    /// The call has found a socket ready, or has read from, opened or closed one.
    fn note_progress(&self) {}

    /// Whether the call makes blocking system calls of its own, where others use `poll`.
    fn blocks_in_kernel(&self) -> bool {
        false
    }

    /// Whether only this call reads its socket, and we are sure to see that closed.
    fn has_own_socket(&self) -> bool {
        false
    }

    /// Whether, right after it has sent on a socket, it only watches a second descriptor for form's sake.
    fn only_awaits_answer(&self) -> bool {
        false
    }

    /// The socket to which it writes with `write`.
    fn socket(&self) -> Option<RawFd> {
        None
    }

    /// The address of the connection that the call is inside.
    fn connection(&self) -> Option<usize> {
        None
    }

    /// The tasks that the server may be waiting for before it can answer.
    fn suspects(&self) -> Vec<Blocker> {
        Vec::new()
    }
}

#[cold]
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

/// What a call has besides its caller.
#[derive(Clone, Copy)]
pub(super) struct Resources<'a> {
    pub driver: Option<&'a dyn DriverWait>,
    pub held: &'a [Option<Held>; 2],
    pub context: Option<&'a RefCell<ContextOptions>>,
}

/// A call under which the shims may wait.
pub struct Call<'a> {
    pub caller: &'a Caller,
    pub driver: Option<&'a dyn DriverWait>,
    pub(super) frame: FrameId,
    pub(super) held: &'a [Option<Held>; 2],
    context: Option<&'a RefCell<ContextOptions>>,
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
    /// The socket on which the call has sent something, and not yet waited or received.
    pub(super) asked_on: Cell<Option<RawFd>>,
    /// Whether it has offered a question to the batch, and not waited since.
    pub(super) owes_wait: Cell<bool>,
    /// Whether a socket is readable, from a send on it or a wait for it until the next use of any.
    pub(super) known_readiness: Cell<Option<(RawFd, bool)>>,
    /// What OpenSSL could not finish, if that is why PHP waits.
    pub(super) tls_step: Cell<Option<TlsStep>>,
}

impl Call<'_> {
    /// Runs `native` with the gate open. Fails only if it was interrupted. **Suspends.**
    #[inline(always)]
    pub(super) fn run(caller: &Caller, resources: Resources, args: Option<&Args>, native: impl FnOnce()) -> PhpResult {
        Stack::with_current(|stack| {
            let outer = stack.get(Slot::Call);
            let call = Call {
                caller,
                driver: resources.driver,
                frame: FrameId::current(),
                held: resources.held,
                context: resources.context,
                // SAFETY: see `with_innermost`. That call outlasts this one.
                outer: unsafe { outer.cast::<Call>().as_ref() },
                is_shut: false.into(),
                failure: None.into(),
                abort: None.into(),
                warnings: None.into(),
                inner_was_aborted: false.into(),
                polled: None.into(),
                asked_on: None.into(),
                owes_wait: false.into(),
                known_readiness: None.into(),
                tls_step: None.into(),
            };
            // SAFETY: the slot is put back before `call` goes. A panic cannot leave native code, and
            // after a fatal error the scheduler clears the slot.
            unsafe {
                stack.set(Slot::Call, (&raw const call).cast());
                native();
                stack.set(Slot::Call, outer);
            }
            // The task goes on, perhaps to work while the server does.
            call.owes_wait.get().then(core::release_messages);
            if call.failure.get().is_none() && !call.inner_was_aborted.get() {
                return Ok(());
            }
            call.conclude_aborted(args)
        })
    }

    /// Lets `act` see the innermost call in the current fiber.
    #[inline(always)]
    pub(super) fn with_innermost<T>(act: impl FnOnce(Option<&Call>) -> T) -> T {
        // SAFETY: the slot points at a `Call` only while that is on this fiber's stack; after a
        // fatal error, callers have let the scheduler clear it.
        act(unsafe { Stack::with_current(|stack| stack.get(Slot::Call)).cast::<Call>().as_ref() })
    }

    pub(super) fn and_outer_calls(&self) -> impl Iterator<Item = &Call<'_>> {
        std::iter::successors(Some(self), |call| call.outer)
    }

    #[inline]
    pub(super) fn has_own_socket(&self) -> bool {
        self.driver.is_some_and(DriverWait::has_own_socket)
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
            self.caller.row.wrapper.inspect(|wrapper| wrapper.interrupting());
            (layers().holding_warnings)();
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

    /// Waits under this call's rules for cancellation and signals. An abort is returned, not yet
    /// made, so that the caller can take a last look. **Suspends.**
    #[inline(always)]
    pub fn try_park(&self, wait: Wait) -> Result<Result<Woken, Abort>, Stop> {
        self.check_open()?;
        // A wait on the reactor itself is that of another event loop, which runs the tasks for us.
        let is_event_loop = !wait.lasting && wait.descriptors.iter().any(|wanted| core::get().is_reactor(wanted.fd));
        let Caller { current, row, .. } = self.caller;
        if is_event_loop || !row.waits {
            return Err(Stop::Block);
        }
        let deadline = || wait.deadline.into_iter().chain(current.scope.as_ref().and_then(|it| it.deadline())).min();
        if self.owes_wait.take() && deadline().is_some_and(|at| at.since(Instant::roughly_now()) < SHORT_TIMEOUT) {
            core::release_messages();
        }
        let wait = Wait { cancellable: true, signals: row.signals, ..wait };
        let woken = if row.kind == Kind::KeepsGlobals || !gate::may_park(current) {
            self.wait_atomically(&wait)?
        } else if self.driver.is_none() && self.context.is_none() {
            self.held[0].as_ref().inspect(|held| held.describe(&mut current.task.working_set.borrow_mut()));
            streams::lending(self.held, || gate::park(current, &wait))
        } else {
            self.wait_by(&wait, &|wait| gate::park(current, wait))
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
    #[inline(never)]
    fn wait_by(&self, wait: &Wait, park: Park) -> Result<Woken, Abort> {
        self.context.inspect(|context| context.borrow_mut().leave());
        let woken = match self.driver {
            Some(driver) => driver.wait(wait, park),
            None => streams::lending(self.held, || park(wait)),
        };
        self.context.inspect(|context| context.borrow_mut().enter());
        woken
    }

    /// **Suspends**, but only to let tasks that are in the way get on.
    #[cold]
    fn wait_atomically(&self, wait: &Wait) -> Result<Result<Woken, Abort>, Stop> {
        let current = &self.caller.current;
        if !atomic::is_better_than_blocking(current, wait) {
            return Err(Stop::Block);
        }
        let suspects = || self.driver.map(DriverWait::suspects).unwrap_or_default();
        Ok(self.wait_by(wait, &|wait| atomic::wait(current, wait, &suspects)))
    }

    /// As [`Self::try_park`], aborting the call if the wait is. **Suspends.**
    pub fn park(&self, wait: Wait) -> Result<Woken, Stop> {
        self.try_park(wait)?.map_err(|abort| self.abort(abort))
    }

    /// Lets the tasks that hold a lock get on, if they could not otherwise, until `key` is notified. Returns
    /// false if there are none such. **Suspends.**
    pub fn wait_for_holders(&self, key: usize, holders: impl FnOnce() -> Vec<Blocker>) -> Result<bool, Stop> {
        let (current, terms) = (&self.caller.current, self.caller.terms());
        let holders = if terms.is_atomic || core::get().is_excluding() { holders() } else { Vec::new() };
        let Some(holder) = holders.first() else { return Ok(false) };
        if !current.can_wait_for_tasks() {
            return Err(self.abort(lock_of_other_task(&current.task, &holder.task).into()));
        }
        // With no deadline, the wait shows that it depends on those tasks alone.
        let woken = current.wait_for_tasks(&Wait { key, ..Wait::default() }, terms, || holders);
        woken.map(|_| true).map_err(|abort| self.abort(abort))
    }

    /// The tasks that may hold the lock between whose tries this call is sleeping.
    pub fn lock_suspects(&self) -> Vec<Blocker> {
        match self.driver {
            Some(driver) => driver.suspects(),
            None if self.caller.row.kind == Kind::InRequest => sessions::holders(&self.caller.current),
            None => Vec::new(),
        }
    }

    /// As [`Self::park`], but `suspects` run meanwhile even if this is atomic code. **Suspends.**
    #[inline]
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
        if !gate::may_park(&self.caller.current) {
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
        let (abort, kind) = (self.abort.take(), self.caller.row.kind);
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
        self.outer.inspect(|outer| outer.inner_was_aborted.set(true));
        match (abort, native) {
            (_, Err(exit)) if exit.is_exit() => Err(exit),
            (Some(abort), _) => Err(abort.into_thrown(&self.caller.current)),
            (None, native) => native,
        }
    }
}
