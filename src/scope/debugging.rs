//! `Scope::tasks()`.

use crate::core::{self, TaskReport};
use crate::engine::{Args, Array, PhpResult, Value};
use rustc_hash::FxHashSet;

fn list() -> Vec<TaskReport> {
    core::existing()
        .inspect(|scheduler| scheduler.recover())
        .map(|scheduler| scheduler.list_tasks())
        .unwrap_or_default()
}

fn state(task: &TaskReport) -> &'static str {
    task.started.as_ref().map_or("queued", |task| if task.waiting().is_some() { "waiting" } else { "running" })
}

pub fn tasks(_: &Args) -> PhpResult<Value> {
    let tasks = list();
    let live: FxHashSet<_> = tasks.iter().map(|task| task.id).collect();
    let rows = tasks.iter().map(|task| {
        let started = task.started.as_deref();
        let (call, site) = started.and_then(|task| task.waiting()).map(|(call, site)| (call, site.to_string())).unzip();
        let columns: [(&str, Option<Value>); _] = [
            ("id", Some((task.id as i64).into())),
            ("spawned", Some(task.spawned.to_string().as_str().into())),
            ("state", Some(state(task).into())),
            ("waitsFor", Some(call.as_deref().into())),
            ("at", Some(site.as_deref().into())),
            ("parent", task.parent(&live).map(|id| (id as i64).into())),
            ("waited", started.and_then(|task| task.waited()).map(|time| time.as_secs_f64().into())),
            ("backtrace", started.and_then(|task| task.backtrace())),
        ];
        let mut row = Array::new();
        columns.iter().for_each(|(key, value)| value.iter().for_each(|value| row.set(&(*key).into(), value)));
        row.into()
    });
    Ok(rows.collect::<Array>().into())
}
