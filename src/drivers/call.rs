//! One call on a driver's connection.

use super::asking::{Asking, Listening};
use super::connection::{Connection, ConnectionGuard};
use super::driver::{Driver, Locks, Role};
use super::{connecting, rollback, status, usage};
use crate::core::Abort;
use crate::engine::drivers::State;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Thrown, Value};
use crate::hooks::{Caller, atomic, loans};
use std::hint::cold_path;

/// A call that is inside its connection.
pub struct DriverCall<'a> {
    pub caller: &'a Caller,
    pub role: Role,
    pub object: &'a Value,
    pub guard: &'a ConnectionGuard,
    /// See [`Driver::second_lock`].
    pub second: Option<&'a ConnectionGuard>,
}

#[inline(always)]
pub fn objects<'a>(driver: &'a (impl Driver + ?Sized), args: &'a Args) -> impl Iterator<Item = &'a Value> {
    args.this().into_iter().chain(args.all()).filter(|value| driver.owns(value))
}

/// The first object that leads to a connection.
#[inline(always)]
fn object_of(driver: &impl Driver, role: Role, args: &Args) -> Option<Value> {
    match args.this() {
        Some(this) if driver.owns(this) && driver.address(this).is_some() => Some(this.clone()),
        _ => search_for_object(driver, role, args),
    }
}

#[inline(never)]
fn search_for_object(driver: &impl Driver, role: Role, args: &Args) -> Option<Value> {
    let mut objects = objects(driver, args).peekable();
    if objects.peek().is_none() {
        return driver.default_object(role);
    }
    objects.find(|object| driver.address(object).is_some()).cloned()
}

/// Waits for the connection, which may have been closed or replaced by then. **Suspends.**
pub fn enter(driver: &impl Driver, caller: &Caller, object: &Value) -> PhpResult<Option<ConnectionGuard>> {
    while let Some(key) = driver.address(object) {
        let Some(connection) = Connection::for_call(caller, key) else { break };
        let is_same = || driver.address(object) == Some(key);
        let guard =
            ConnectionGuard::enter(
                caller,
                connection,
                || if is_same() { driver.state(object) } else { State::UNKNOWN },
            )?;
        if is_same() && guard.connection.is_known() {
            return Ok(Some(guard));
        }
    }
    Ok(None)
}

impl DriverCall<'_> {
    /// Runs `native`, after keeping what it will replace. Fails only if it was interrupted. **Suspends.**
    pub fn converse(&self, driver: &impl Driver, args: Option<&Args>, native: impl FnOnce()) -> PhpResult {
        let &Self { caller, role, object, guard, .. } = self;
        let may_wait = driver.may_wait(object, role);
        let run = |work: &mut dyn FnMut()| match role {
            _ if !may_wait => {
                work();
                Ok(())
            }
            Role::Listens => caller.gated(&Listening, work),
            _ => {
                let asking = Asking::on(caller, Some(&guard.connection)).through(driver, object, args);
                caller.gated(&asking.in_role(role), work)
            }
        };
        if role == Role::Fetches {
            status::check_rows(guard, object)?;
        }
        if role.is_sure_to_ask() && may_wait && caller.cooperates && caller.current.is_cancelled() {
            self.refuse_to_ask(driver, args)?;
        }
        let must_free = || role.is_sure_to_ask() && guard.connection.has_deferred();
        if status::is_own(guard) && !must_free() {
            status::forget_copy(driver, guard);
        } else {
            run(&mut || {
                status::take_over(driver, self);
                if must_free() {
                    guard.connection.free_deferred();
                    // That has kept the status which this call is about to replace.
                    status::take_over(driver, self);
                }
            })?;
        }
        Thrown::check()?;
        let mut native = Some(native);
        run(&mut || _ = native.take().map(|native| native()))
    }

    /// For a call in a cancelled scope. Interrupting it a moment later would cost the connection.
    #[cold]
    fn refuse_to_ask(&self, driver: &dyn Driver, args: Option<&Args>) -> PhpResult {
        let &Self { caller, role, object, .. } = self;
        if caller.is_cancellable()
            && !atomic::is_in_whole_step(&caller.current)
            && !is_rollback(args.and_then(|args| driver.sql(object, role, args)).as_ref())
            && driver.locks(object) != Some(Locks::File)
        {
            return Err(Abort::Cancelled.into_thrown(&caller.current));
        }
        Ok(())
    }

    /// Hanging up does a rollback's work, so one succeeds after it, even if it was the call that was `interrupted`.
    /// A failure would hide the cancellation, or keep a library from lowering its count of transactions.
    #[cold]
    fn is_rolled_back(&self, driver: &dyn Driver, args: &mut Args, interrupted: Option<&Thrown>) -> bool {
        let can_succeed = |_: &Value| interrupted.is_none_or(|it| self.caller.current.postpone_cancellation(it));
        driver.result_of_rollback(self, args).filter(can_succeed).map(|result| args.set_result(result)).is_some()
    }

    /// Notes what the call has begun or ended.
    #[inline]
    pub fn conclude(&self, driver: &impl Driver) {
        let (object, connection) = (self.object, &self.guard.connection);
        if driver.address(object) != Some(connection.key) {
            cold_path();
            return if driver.is_root(object) { connection.forget() } else { connection.look_again() };
        }
        let state = driver.state(object);
        connection.observe(state, Some((self.caller, &self.guard.usage)));
        connection.is_in_transaction().then(|| connection.locks.set(driver.locks(object)));
        state.is_dead.then(|| loans::spoil(&self.caller.current));
    }
}

fn starts_with(sql: Option<&Value>, word: &[u8]) -> bool {
    let start = sql.and_then(Value::as_bytes).and_then(|sql| sql.get(..word.len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn is_rollback(sql: Option<&Value>) -> bool {
    starts_with(sql, b"rollback")
}

/// Whether it is a rollback and no more, of the connection's own transaction.
pub fn only_rolls_back(sql: Option<&Value>) -> bool {
    let Some(text) = sql.filter(|_| is_rollback(sql)).and_then(Value::as_bytes).map(String::from_utf8_lossy) else {
        return false;
    };
    let is_prepared = text.split_whitespace().nth(1).is_some_and(|word| word.eq_ignore_ascii_case("prepared"));
    !is_prepared && !text.trim_end().trim_end_matches(';').contains(';')
}

fn is_savepoint(sql: Option<&Value>) -> bool {
    starts_with(sql, b"save")
}

/// A library that counts its transactions has taken another task's for this one's, and wants to nest in it.
#[cold]
fn refuse_nesting(driver: &dyn Driver, caller: &Caller, object: &Value, args: &Args) -> PhpResult {
    let connection = driver.address(object).and_then(Connection::find);
    if connection.is_some_and(|connection| connection.is_in_atomic_transaction_of_other(&caller.current)) {
        let function = args.frame().name();
        return Err(Thrown::error(&format!(
            "{function}(): cannot begin a transaction while another task waits for other tasks inside its own, on the same connection"
        )));
    }
    Ok(())
}

/// Whether the call fetches what the task has just been sent, and so needs none of the rules.
#[inline(always)]
fn reads_own_rows(driver: &impl Driver, caller: &Caller, args: &Args) -> bool {
    let Some(object) = args.this().filter(|object| driver.has_buffered_rows(object, args)) else { return false };
    driver.address(object).and_then(Connection::find).is_some_and(|connection| {
        connection.is_kept_by(&caller.current.task)
            && !connection.has_unread()
            && status::has_own_rows(&connection, &caller.current, object)
    })
}

/// **Suspends.**
#[inline(always)]
pub fn run(driver: &'static impl Driver, caller: &Caller, role: Role, args: &mut Args, native: Native) -> PhpResult {
    if status::is_copying() || role == Role::Fetches && reads_own_rows(driver, caller, args) {
        native.run(args);
        return Ok(());
    }
    let outcome = take_turn(driver, caller, role, args, native);
    (outcome.is_err() && role == Role::Connects).then(|| connecting::give_up(driver, caller, args));
    outcome
}

/// Any wait may find the object closed, connected or replaced by another task, so each is followed by
/// deciding anew. **Suspends.**
#[inline(never)]
fn take_turn(driver: &'static impl Driver, caller: &Caller, role: Role, args: &mut Args, native: Native) -> PhpResult {
    if role == Role::Connects && caller.cooperates {
        atomic::note_connect(&caller.current, objects(driver, args).next());
    }
    let must_connect_alone = |args: &Args| role == Role::Connects && driver.connects_alone(args).is_some();
    loop {
        if must_connect_alone(args) {
            if connecting::try_alone(driver, caller, args, native)? {
                return Ok(());
            }
            continue;
        }
        let Some(object) = object_of(driver, role, args) else {
            cold_path();
            let guard = connecting::lock_object(driver, caller, args)?;
            if guard.is_none() || object_of(driver, role, args).is_none() && !must_connect_alone(args) {
                return caller.gated(&Asking::on(caller, None), || native.run(args));
            }
            continue;
        };
        if role == Role::Reports && driver.report(&object, args, native)? {
            return Ok(());
        }
        let sets_savepoint = is_savepoint(driver.sql(&object, role, args).as_ref());
        sets_savepoint.then(|| refuse_nesting(driver, caller, &object, args)).transpose()?;
        let guard = match (role == Role::Closes).then(|| Connection::find(driver.address(&object)?)).flatten() {
            Some(connection) => connection.ending_subscriptions(|| enter(driver, caller, &object))?,
            None => enter(driver, caller, &object)?,
        };
        let second = driver.second_lock(&object, args).and_then(|key| Connection::for_call(caller, key));
        let second = second.map(|second| ConnectionGuard::enter(caller, second, || State::IDLE)).transpose()?;
        (role.is_sure_to_ask() && guard.is_some()).then(|| usage::free_deferred(caller)).transpose()?;
        if object_of(driver, role, args).is_none_or(|now| now.identity() != object.identity())
            && driver.is_root(&object)
            || must_connect_alone(args)
        {
            cold_path();
            continue;
        }
        let Some(mut guard) = guard else {
            cold_path();
            native.run(args);
            return Ok(());
        };
        let was_in_transaction = guard.connection.is_in_transaction();
        let call = DriverCall { caller, role, object: &object, guard: &guard, second: second.as_ref() };
        let outcome = run_inside(driver, &call, args, native);
        let has_begun = !was_in_transaction && guard.connection.is_in_transaction();
        if (has_begun || sets_savepoint) && caller.cooperates && outcome.is_ok() && !Thrown::is_pending() {
            cold_path();
            sets_savepoint.then(|| atomic::note_savepoint(&caller.current));
            rollback::note_call(driver, &call, has_begun)?;
        }
        (sets_savepoint && outcome.is_err()).then(|| atomic::uncount_savepoint(&caller.current));
        let has_ended_transaction = was_in_transaction && !guard.connection.is_in_transaction();
        driver.has_whole_calls().then(|| guard.make_way(&caller.current));
        drop((second, guard));
        has_ended_transaction
            .then(|| atomic::step_aside(true))
            .transpose()
            .map_err(|late| late.superseding(&outcome))?;
        return outcome;
    }
}

/// **Suspends.**
#[inline(always)]
fn run_inside(driver: &impl Driver, call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let &DriverCall { role, object, guard, .. } = call;
    // The task before it in the queue may have replaced the status.
    if role == Role::Reports && driver.report(object, args, native)? {
        return Ok(());
    }
    if guard.connection.is_severed.get() && call.is_rolled_back(driver, args, None) {
        return Ok(());
    }
    let hang_ups = guard.connection.hang_ups.get();
    let outcome = driver.around(call, args, &|args| call.converse(driver, Some(args), || native.run(args)));
    let has_hung_up = outcome.is_err() && guard.connection.hang_ups.get() != hang_ups;
    has_hung_up.then(|| driver.after_hanging_up(object));
    (role == Role::Executes).then(|| status::note_execution(guard, object));
    call.conclude(driver);
    match outcome {
        Err(thrown) if has_hung_up && call.is_rolled_back(driver, args, Some(&thrown)) => Ok(()),
        outcome => outcome,
    }
}
