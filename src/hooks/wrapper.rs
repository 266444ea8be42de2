//! What stands around a native function: taking its locks, and opening the gate.

use super::call::{Call, DriverWait, Resources};
use super::catalog::{Access, Kind, Row};
use super::install::{Hook, hook_of};
use super::layers::layers;
use super::settings::settings;
use super::{atomic, check, gate, require_shims, stream_lock, streams};
use crate::core::{self, Current, Terms};
use crate::engine::function::Native;
use crate::engine::stream_context::ContextOptions;
use crate::engine::{self, Args, PhpResult, Value};
use std::cell::RefCell;

/// Runs the functions of a higher layer, in a request that has a scheduler.
pub trait Wrapper: Sync {
    /// **Suspends.**
    fn run(&self, caller: &Caller, args: &mut Args, native: Native) -> PhpResult;

    /// The running call is about to fail, and its native code to unwind.
    fn interrupting(&self) {}
}

/// Who is making a call, and on what terms.
pub struct Caller {
    pub row: &'static Row,
    pub current: Current,
    pub is_plain: bool,
    /// Whether the call is to let other tasks run while it waits.
    pub cooperates: bool,
}

impl Caller {
    #[inline(always)]
    pub fn plain(row: &'static Row) -> Self {
        let found = Current::find();
        let cooperates = cooperates(found.as_ref(), true);
        Self::new(row, found, true, cooperates)
    }

    #[inline(always)]
    fn new(row: &'static Row, found: Option<Current>, is_plain: bool, cooperates: bool) -> Self {
        Self { row, current: Current::or_outside(found, is_plain), is_plain, cooperates }
    }

    /// False if the scope is cancelled and the call may run to its end all the same, as clean-up may.
    #[inline]
    pub fn is_cancellable(&self) -> bool {
        !self.current.is_cancelled() || self.current.must_stop()
    }

    /// For a wait for other tasks.
    pub fn terms(&self) -> Terms {
        gate::terms(&self.current, true)
    }

    /// Lets other tasks run, if calls that might have waited have long kept them out. **Suspends.**
    #[inline(always)]
    pub fn give_way(&self) -> PhpResult {
        if self.cooperates && self.current.is_hogging() && gate::may_park(&self.current) {
            self.current.give_way()?;
        }
        Ok(())
    }

    /// Runs a driver's native code, with the gate open if the call cooperates. Fails only if that
    /// code was interrupted. **Suspends.**
    #[inline]
    pub fn gated(&self, driver: &dyn DriverWait, native: impl FnOnce()) -> PhpResult {
        if !self.cooperates {
            native();
            return Ok(());
        }
        Call::run(self, Resources { driver: Some(driver), held: &[None, None], context: None }, None, native)
    }
}

#[inline]
fn cooperates(found: Option<&Current>, is_plain: bool) -> bool {
    found.is_some_and(|current| !is_plain || current.scope.is_some() && settings().plain_calls)
}

#[inline(never)]
pub fn run_plain(args: Args) {
    let hook = hook_of(&args);
    let row = hook.row;
    let needs_us = || {
        row.waits
            || row.wrapper.is_some()
            || matches!(row.kind, Kind::Forks | Kind::ListsResources)
            || !stream_lock::are_all_free()
    };
    if core::existing().is_none() || !needs_us() {
        return hook.native.run(&args);
    }
    finish(args, |args| match row.wrapper {
        Some(wrapper) => wrapper.run(&Caller::plain(row), args, hook.native),
        None if row.kind == Kind::ListsResources => {
            hook.native.run(args);
            streams::hide_private_streams(args);
            Ok(())
        }
        None => run(hook, args, true),
    });
}

#[inline(always)]
pub fn run_twin(args: Args) {
    finish(args, |args| run(hook_of(args), args, false));
}

#[inline(always)]
fn finish(mut args: Args, run: impl FnOnce(&mut Args) -> PhpResult) {
    if let Err(thrown) = engine::without_panic(|| after_call(run(&mut args))) {
        args.set_result(Value::null());
        thrown.throw();
    }
}

/// For the end of any native call that may have waited, once it has given back its locks. **Suspends.**
#[inline(always)]
pub fn after_call<T>(outcome: PhpResult<T>) -> PhpResult<T> {
    if core::existing().is_some_and(|scheduler| scheduler.is_excluding() || check::has_findings()) {
        check::report().and_then(|()| atomic::step_aside(false)).map_err(|late| late.superseding(&outcome))?;
    }
    if outcome.is_err() {
        after_failure().map_err(|late| late.superseding(&outcome))?;
    }
    outcome
}

/// **Suspends**, so that a loop which catches the cancellation keeps no other task from running.
#[cold]
fn after_failure() -> PhpResult {
    let Some((is_at_once, current)) = Current::find().and_then(|it| Some((it.take_interruption()?, it))) else {
        return Ok(());
    };
    atomic::guzzle::withdraw_request()?;
    if is_at_once && gate::may_park(&current) {
        current.give_way()?;
    }
    Ok(())
}

#[inline(always)]
fn run(hook: &Hook, args: &mut Args, is_plain: bool) -> PhpResult {
    let row = hook.row;
    if row.kind == Kind::Forks {
        fork(hook, args);
        return Ok(());
    }
    let (found, is_plain) = (Current::find(), is_plain && row.kind != Kind::InRequest);
    let cooperates = row.waits && cooperates(found.as_ref(), is_plain);
    let has_connections = layers().connections.are_in_use();
    if !cooperates && stream_lock::are_all_free() && !has_connections {
        hook.native.run(args);
        return Ok(());
    }

    require_shims()?;
    let caller = Caller::new(row, found, is_plain, cooperates);
    let involves_connection = is_plain && row.access == Access::Write || has_connections;
    if cooperates && row.uses_context {
        return atomic::around_opening(&caller.current, args, |args| run_in_full(&caller, hook, args));
    }
    if !cooperates || involves_connection || hook.takes_references || row.kind == Kind::InRequest {
        return run_in_full(&caller, hook, args);
    }
    let mut held = [None, None];
    if !streams::take_locks(&caller, args, &mut held)? {
        return Ok(());
    }
    Call::run(&caller, Resources { driver: None, held: &held, context: None }, Some(args), || hook.native.run(args))
}

#[cold]
fn fork(hook: &Hook, args: &Args) {
    let found = Current::find();
    hook.native.run(args);
    core::get().notice_fork(found.as_ref());
}

/// What only some calls need is kept apart, so that the others run less code on less stack.
#[inline(never)]
fn run_in_full(caller: &Caller, hook: &Hook, args: &mut Args) -> PhpResult {
    let row = hook.row;
    let context = (row.uses_context && caller.cooperates)
        .then(|| ContextOptions::of(args, row.kind == Kind::ParsesXml))
        .flatten()
        .map(RefCell::new);
    (row.connects && caller.cooperates).then(|| atomic::note_connect(&caller.current, None));
    let _connecting = match row.kind {
        Kind::MayPersist | Kind::Persists => streams::lock_to_connect(caller, args)?,
        _ => None,
    };
    layers().connections.around_stream_call(caller, args, &mut |args| {
        let mut held = [None, None];
        if !streams::take_locks(caller, args, &mut held)? {
            return Ok(());
        }
        let resources = Resources { driver: None, held: &held, context: context.as_ref() };
        let gated = || Call::run(caller, resources, Some(args), || hook.native.run(args));
        context.iter().for_each(|context| context.borrow_mut().enter());
        let result = match caller.cooperates {
            true if hook.takes_references => args.with_private_references(row.appends_to, gated),
            true => gated(),
            false => {
                hook.native.run(args);
                Ok(())
            }
        };
        context.iter().for_each(|context| context.borrow_mut().leave());
        if row.kind == Kind::InRequest {
            super::sessions::note(&caller.current);
        }
        if row.access == Access::Peek {
            streams::nudge_reader(args);
        }
        result
    })
}
