//! `map`, `settle`, `each` and `first`: scopes whose body only starts tasks.

use super::collector::{Collector, Goal};
use super::futures;
use super::supervisor::{self, Scope};
use crate::call::after_call;
use crate::core::{self, Current, Limits, NewTask, Wait};
use crate::engine::{Args, Class, Items, PhpResult, Value};
use std::rc::Rc;

/// `each` lets its tasks start after this many, or an endless source would only ever queue them.
const BATCH: usize = 64;

impl Collector {
    fn start(
        &self,
        current: &Current,
        scope: &Rc<Scope>,
        closure: Value,
        argument: Option<Value>,
        key: Value,
    ) -> PhpResult {
        supervisor::before_spawn(&scope.cancel_scope)?;
        self.under_way.update(|count| count + 1);
        core::get().spawn(NewTask::new(Some(current), scope.clone(), closure, argument, key));
        Ok(())
    }

    /// Gives `key` its position in the results.
    fn reserve(&self, args: &Args, key: &Value) -> PhpResult {
        if key.as_int().is_none() && key.as_bytes().is_none() {
            let complaint = format!("must have keys of type int or string, {} given", key.type_name());
            return Err(args.complain(Class::type_error(), 0, &complaint));
        }
        let mut results = self.results.take();
        let before = results.len();
        results.set(key, &Value::null());
        let is_new = results.len() > before;
        self.results.replace(results);
        if is_new {
            return Ok(());
        }
        let text = key.as_bytes().map(|text| format!("\"{}\"", String::from_utf8_lossy(text)));
        let shown = text.unwrap_or_else(|| key.as_int().unwrap_or_default().to_string());
        Err(args.complain(Class::value_error(), 0, &format!("must not repeat a key, {shown} came twice")))
    }

    /// Waits until fewer than `limit` tasks are under way. **Suspends.**
    fn wait_for_room(&self, current: &Current, limit: usize) -> PhpResult {
        while self.under_way.get() >= limit {
            self.wants_room.set(true);
            current.wait(&Wait { cancellable: true, joins: true, ..Wait::default() })?;
        }
        current.throw_if_cancelled()
    }

    fn open(self: &Rc<Self>, body: impl FnOnce(&Rc<Scope>, &Current) -> PhpResult) -> PhpResult {
        let body = |scope: &Rc<Scope>, current: &Current| body(scope, current).map(|()| Value::null());
        after_call(supervisor::open(Limits::default(), Some(self.clone()), body))?;
        self.lost.get().cloned().map_or(Ok(()), Err)
    }
}

fn for_each_item(args: &Args, goal: Goal) -> PhpResult<Value> {
    let (items, mut task) = (args.iterable(0)?, args.closure(1)?.clone());
    let limit = args.optional(2).map(|_| args.int(2, "?int")).transpose()?.unwrap_or(i64::MAX);
    if limit < 1 {
        return Err(args.complain(Class::value_error(), 2, "must be greater than 0"));
    }
    if args.optional(3).is_some() {
        task = futures::helpers()?.call("guard", &[task, args.closure(3)?.clone()])?;
    }
    let collector = Collector::new(goal);
    collector.open(|scope, current| {
        let mut items = Items::of(items)?;
        for drawn in 1.. {
            collector.wait_for_room(current, limit as usize)?;
            let Some((key, item)) = items.draw()? else { break };
            if goal != Goal::Nothing {
                collector.reserve(args, &key)?;
            }
            collector.start(
                current,
                scope,
                task.clone(),
                Some(item),
                if goal == Goal::Nothing { true.into() } else { key },
            )?;
            if goal == Goal::Nothing && drawn % BATCH == 0 {
                current.give_way()?;
            }
        }
        Ok(())
    })?;
    Ok(collector.results.take().into())
}

pub fn map(args: &Args) -> PhpResult<Value> {
    for_each_item(args, Goal::Values)
}

pub fn settle(args: &Args) -> PhpResult<Value> {
    for_each_item(args, Goal::Futures)
}

pub fn each(args: &Args) -> PhpResult<Value> {
    for_each_item(args, Goal::Nothing).map(|_| Value::null())
}

pub fn first(args: &Args) -> PhpResult<Value> {
    // All are checked before any starts.
    let (mut items, mut closures) = (Items::of(args.iterable(0)?)?, Vec::new());
    while let Some((_, item)) = items.draw()? {
        if !item.is_a(Class::closure()) {
            let complaint = format!("must contain only Closure objects, {} given", item.type_name());
            return Err(args.complain(Class::type_error(), 0, &complaint));
        }
        closures.push(item);
    }
    if closures.is_empty() {
        return Err(args.complain(Class::value_error(), 0, "must not be empty"));
    }
    let collector = Collector::new(Goal::First);
    let joined = collector.open(|scope, current| {
        current.throw_if_cancelled()?;
        closures.into_iter().try_for_each(|closure| collector.start(current, scope, closure, None, true.into()))
    });
    match (collector.decided.get().cloned(), joined) {
        (_, Err(exit)) if exit.is_exit() => Err(exit),
        (Some(Ok(value)), _) => Ok(value),
        (decided, joined) => joined.and(decided.unwrap_or(Ok(Value::null()))),
    }
}
