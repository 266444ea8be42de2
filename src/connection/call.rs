//! Running one call on a driver's connection.

use super::connecting;
use super::driver::{Driver, Locks, Role};
use super::guard::ConnectionGuard;
use super::query_wait::{Listening, QueryWait};
use super::record::Connection;
use super::status::{self, Visit};
use super::transaction::{Declared, LibraryCount, Undo};
use super::turn::{self, Turn};
use crate::atomic::{self, loans};
use crate::call::Call;
use crate::core::per_task;
use crate::core::{self, Abort};
use crate::engine::weak::WeakObject;
use crate::engine::{Args, Frame, Native, PhpResult, Thrown, Value};
use crate::spec::Caller;
use std::rc::Rc;

/// What a driver does once a call is inside its connection. At its plainest that is [`DriverCall::run`]. **Suspends.**
pub type Inside = fn(&DriverCall, &mut Args, Native) -> PhpResult;

/// A call that is inside its connection.
pub struct DriverCall<'a> {
    driver: &'static dyn Driver,
    pub caller: &'a Caller,
    pub role: Role,
    pub object: &'a Value,
    pub connection: &'a Rc<Connection>,
    /// See [`Driver::second_lock`].
    pub second: Option<&'a Rc<Connection>>,
    pub visit: Visit<'a>,
}

/// Whether the call fetches what the task has just been sent, and so needs none of the rules.
fn reads_own_rows(driver: &'static dyn Driver, caller: &Caller, args: &Args) -> bool {
    let is_buffered = |object: &&Value| driver.sql().is_some_and(|sql| sql.has_buffered_rows(object, args));
    let Some(object) = args.this().filter(is_buffered) else { return false };
    driver.key(object).and_then(Connection::find).is_some_and(|connection| {
        connection.is_kept_by(&caller.current.task)
            && !connection.has_unread.get()
            && Visit::new(&caller.current, &connection).has_own_rows(object)
    })
}

/// **Suspends.**
pub fn run(
    driver: &'static dyn Driver,
    caller: &Caller,
    role: Role,
    args: &mut Args,
    native: Native,
    inside: Inside,
) -> PhpResult {
    if role == Role::Fetches && reads_own_rows(driver, caller, args) {
        native.run(args);
        return Ok(());
    }
    if role == Role::Connects && caller.cooperates {
        atomic::note_connect(&caller.current, driver.objects(args).next());
    }
    let outcome = turn::take(driver, caller, role, args, native).and_then(|turn| match turn {
        Turn::Over => Ok(()),
        Turn::Unguarded => {
            native.run(args);
            Ok(())
        }
        Turn::Unconnected(_guard) => Call::of_driver(caller, &QueryWait::on(caller, None), || native.run(args)),
        Turn::Inside { object, mut guard, second, sets_savepoint } => {
            let was_in_transaction = guard.connection.is_in_transaction();
            let call = DriverCall {
                second: second.as_ref().map(|it| &it.connection),
                ..DriverCall::new(driver, caller, role, &object, &guard)
            };
            let outcome = call.run_by(inside, args, native);
            let is_in_transaction = guard.connection.is_in_transaction();
            call.note_level(&outcome, is_in_transaction && !was_in_transaction, sets_savepoint)?;
            if !driver.features().insists_on_turn {
                guard.make_way(&caller.current);
            }
            drop((second, guard));
            if was_in_transaction && !is_in_transaction {
                atomic::step_aside(true).map_err(|late| late.superseding(&outcome))?;
            }
            outcome
        }
    });
    if outcome.is_err() && role == Role::Connects {
        connecting::give_up(driver, caller, args);
    }
    outcome
}

impl<'a> DriverCall<'a> {
    pub(super) fn new(
        driver: &'static dyn Driver,
        caller: &'a Caller,
        role: Role,
        object: &'a Value,
        guard: &'a ConnectionGuard,
    ) -> Self {
        let connection = &guard.connection;
        Self { driver, caller, role, object, connection, second: None, visit: Visit::new(&caller.current, connection) }
    }

    /// **Suspends.**
    fn run_by(&self, inside: Inside, args: &mut Args, native: Native) -> PhpResult {
        let &Self { driver, role, object, connection, .. } = self;
        // The task before it in the queue may have replaced the status.
        if status::report(driver, object, role, args, native)?
            || connection.is_severed.get() && self.is_rolled_back(args, None)
        {
            return Ok(());
        }
        let hang_ups = connection.hang_ups.get();
        let outcome = inside(self, args, native);
        let has_hung_up = outcome.is_err() && connection.hang_ups.get() != hang_ups;
        if has_hung_up && let Some(sql) = driver.sql() {
            sql.mark_dead(object);
        }
        if role == Role::Executes {
            self.visit.note_execution(object);
        }
        self.conclude();
        match outcome {
            Err(thrown) if has_hung_up && self.is_rolled_back(args, Some(&thrown)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Runs the native function. Fails only if that was interrupted. **Suspends.**
    pub fn run(&self, args: &mut Args, native: Native) -> PhpResult {
        if self.role.is_sure_to_ask() && self.caller.cooperates && self.caller.current.is_cancelled() {
            self.refuse_to_ask(args)?;
        }
        args.watching_result(|args, result| self.converse(result, || native.run(args)))
    }

    /// Runs native code, after keeping the status that it will replace. `result` copies what the call is
    /// going to return. **Suspends.**
    pub fn converse(&self, result: &dyn Fn() -> Value, mut native: impl FnMut()) -> PhpResult {
        let Self { driver, caller, role, object, connection, visit, .. } = self;
        let (driver, role) = (*driver, *role);
        let gated = |work: &mut dyn FnMut()| match role {
            _ if !driver.may_wait(object, role) => {
                work();
                Ok(())
            }
            Role::Listens => Call::of_driver(caller, &Listening, work),
            _ => Call::of_driver(
                caller,
                &QueryWait::on(caller, Some(connection)).of((driver, object, result), role),
                work,
            ),
        };
        if role == Role::Fetches {
            visit.check_rows(object)?;
        }
        let must_free = || role.is_sure_to_ask() && connection.has_deferred();
        if visit.is_own() && !must_free() {
            visit.forget_copy(driver);
        } else {
            gated(&mut || {
                visit.take_over(driver, object, role);
                if must_free() {
                    connection.free_deferred();
                    // That has kept the status which this call is about to replace.
                    visit.take_over(driver, object, role);
                }
            })?;
        }
        Thrown::check()?;
        gated(&mut native)
    }

    /// For a driver that cannot report its transactions: `after` says what this call has made of one.
    pub fn declare(&self, after: impl FnOnce(Declared) -> Declared) {
        self.connection.declare(after(self.connection.declared()), self.caller);
    }

    /// For a call in a cancelled scope. Interrupting it a moment later would cost the connection.
    fn refuse_to_ask(&self, args: &Args) -> PhpResult {
        let &Self { driver, caller, role, object, .. } = self;
        if driver.may_wait(object, role)
            && caller.is_cancellable()
            && !atomic::is_in_uninterruptible_step(&caller.current)
            && driver.with_text(object, role, args, |sql| sql.starts_with_rollback()) != Some(true)
            && driver.locks(object) != Some(Locks::File)
        {
            return Err(Abort::Cancelled.into_thrown(&caller.current));
        }
        Ok(())
    }

    /// Hanging up does a rollback's work, so one succeeds after it, even if it was the call that was `interrupted`.
    /// A failure would hide the cancellation, or keep a library from lowering its count of transactions.
    fn is_rolled_back(&self, args: &mut Args, interrupted: Option<&Thrown>) -> bool {
        let can_succeed = |_: &Value| interrupted.is_none_or(|it| self.caller.current.postpone_cancellation(it));
        let result = self.driver.result_of_rollback(self.object, self.role, args);
        result.filter(can_succeed).map(|result| args.set_result(result)).is_some()
    }

    /// Notes what the call has begun or ended.
    pub(super) fn conclude(&self) {
        let &Self { driver, object, connection, .. } = self;
        if driver.key(object) != Some(connection.key) {
            return if driver.is_root(object) { connection.forget() } else { connection.look_again() };
        }
        let state = driver.state(object);
        connection.observe(state, Some(self.caller));
        if let Some(transaction) = connection.transaction() {
            transaction.locks.set(driver.locks(object));
        }
        if state.is_dead {
            loans::spoil(&self.caller.current);
        }
    }

    /// Enters a `BEGIN` or a savepoint in the transaction's record, with the count that a library keeps of it.
    fn note_level(&self, outcome: &PhpResult, has_begun: bool, sets_savepoint: bool) -> PhpResult {
        let can_be_cut_off = core::get().has_hard_deadlines();
        if !(sets_savepoint || has_begun && can_be_cut_off) {
            return Ok(());
        }
        Frame::with_current(|top| self.note_level_at(top, outcome, has_begun && can_be_cut_off, sets_savepoint))
    }

    fn note_level_at(&self, top: Frame, outcome: &PhpResult, has_begun: bool, sets_savepoint: bool) -> PhpResult {
        let current = &self.caller.current;
        let counter = atomic::transaction_counter(current, top);
        if outcome.is_err() && sets_savepoint && atomic::is_in_uninterruptible_step(current) {
            // A library that has counted it already would stay one level too deep.
            counter.iter().for_each(|(library, property, before)| property.set(library, (*before).into()));
        }
        if outcome.is_err() || !self.caller.cooperates || Thrown::is_pending() {
            return Ok(());
        }
        if has_begun {
            self.note_begin()?;
        }
        let Some((library, property, before)) = counter else { return Ok(()) };
        let count = || WeakObject::to(library).map(|library| LibraryCount { library, property, before });
        if sets_savepoint && !per_task::may_overlap(library) && !atomic::is_private(current, library) {
            let count = count()?;
            atomic::stay_atomic_in_transaction(current, move || count.excess() > 0);
        }
        // As the later level, the library is asked first, so that its count and its callbacks are right.
        if core::get().has_hard_deadlines() {
            self.connection.add_level(current, Undo::Library(count()?));
        }
        Ok(())
    }

    fn note_begin(&self) -> PhpResult {
        let &Self { driver, object, .. } = self;
        // A `PooledPdo` has to learn of the end too.
        let is_pool = |object: &&Value| driver.owns(object) && object.class().is_some_and(|class| class.is_supplied());
        let pool = Frame::with_current(|top| top.stack().filter_map(Frame::this).find(is_pool).cloned());
        let is_pooled = pool.is_some();
        if let Some(root) = pool.or_else(|| driver.sql().map_or_else(|| Some(object.clone()), |sql| sql.root(object))) {
            self.connection
                .add_level(&self.caller.current, Undo::Driver { driver, root: WeakObject::to(&root)?, is_pooled });
        }
        Ok(())
    }
}
