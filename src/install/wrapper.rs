//! What stands around a native function: taking its locks, and opening the gate.

use crate::call::{self, Call, after_call, sessions, stream_lock, streams};
use crate::connection::{self, exchanges};
use crate::core::{self, Current};
use crate::engine::swap::{self, ContextOptions, Swapped};
use crate::engine::{self, Args, PhpResult, Value};
use crate::spec::{Access, Caller, Hook, Kind};
use crate::{atomic, shims};

pub fn run_plain(hook: &'static Hook, args: &mut Args) {
    let spec = &hook.spec;
    let needs_us = || {
        spec.waits
            || spec.wrapper.is_some()
            || matches!(spec.kind, Kind::Forks | Kind::ListsResources)
            || spec.access != Access::None && !stream_lock::are_all_free()
    };
    if core::existing().is_none() || !needs_us() {
        return hook.native.run(args);
    }
    finish(args, |args| match spec.wrapper {
        Some(wrapper) => wrapper.run(&Caller::plain(spec), args, hook.native),
        None if spec.kind == Kind::ListsResources => {
            hook.native.run(args);
            streams::hide_private_streams(args);
            Ok(())
        }
        None if spec.kind == Kind::Forks => {
            let found = Current::find();
            hook.native.run(args);
            core::get().notice_fork(found.as_ref());
            Ok(())
        }
        None => run(hook, args, true),
    });
}

pub fn run_twin(hook: &'static Hook, args: &mut Args) {
    finish(args, |args| run(hook, args, false));
}

fn finish(args: &mut Args, run: impl FnOnce(&mut Args) -> PhpResult) {
    if let Err(thrown) = engine::without_panic(|| after_call(run(args))) {
        args.set_result(Value::null());
        thrown.throw();
    }
}

fn run(hook: &'static Hook, args: &mut Args, is_plain: bool) -> PhpResult {
    let spec = &hook.spec;
    let (found, is_plain) = (Current::find(), is_plain && spec.kind != Kind::InRequest);
    let cooperates = spec.waits && call::cooperates(found.as_ref(), is_plain);
    let has_connections = connection::are_any_in_use();
    if !cooperates && stream_lock::are_all_free() && !has_connections {
        hook.native.run(args);
        return Ok(());
    }
    shims::require_shims()?;
    let caller = Caller::new(spec, found, is_plain, cooperates);
    if cooperates && spec.uses_context {
        return atomic::around_opening(&caller.current, args, |args| open(&caller, hook, args));
    }
    match spec.access {
        Access::Read | Access::Write if has_connections || is_plain && spec.access == Access::Write => {
            exchanges::around_stream_call(&caller, args, |args| run_on_streams(&caller, hook, args))
        }
        _ => {
            let _connecting = streams::lock_to_connect(&caller, args)?;
            run_on_streams(&caller, hook, args)
        }
    }
}

/// For a call that opens something by its stream context.
#[inline(never)] // Its locals would stay on the stack of every parked task.
fn open(caller: &Caller, hook: &Hook, args: &mut Args) -> PhpResult {
    let context = ContextOptions::of(args, hook.spec.kind == Kind::ParsesXml);
    if hook.spec.connects {
        atomic::note_connect(&caller.current, None);
    }
    let outcome = swap::keeping(context.clone().map(|context| context as _), || {
        let _connecting = streams::lock_to_connect(caller, args)?;
        exchanges::around_stream_call(caller, args, |args| run_on_streams(caller, hook, args))
    });
    context.iter().for_each(|context| context.leave());
    outcome
}

#[inline(always)]
fn run_on_streams(caller: &Caller, hook: &Hook, args: &mut Args) -> PhpResult {
    let (spec, mut held) = (&hook.spec, [None, None]);
    if !streams::take_locks(caller, args, &mut held)? {
        return Ok(());
    }
    let gated = |args: &mut Args| Call::on_streams(caller, &held, args, hook.native);
    let outcome = match caller.cooperates {
        true if hook.takes_references => args.with_private_references(spec.appends_to, gated),
        true => gated(args),
        false => {
            hook.native.run(args);
            Ok(())
        }
    };
    if spec.kind == Kind::InRequest {
        sessions::note(&caller.current);
    }
    if spec.access == Access::Peek {
        streams::nudge_reader(args);
    }
    outcome
}
