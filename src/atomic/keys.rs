//! Methods that take a lock by its key, and give up if it is taken. In turn no sibling would have had it, so a task
//! first waits for the sibling that is in such a method with the same key.

use super::rules::{self, Kind};
use super::verdict::terms;
use crate::core::{self, Blocker, Child, Condition, Current, Locals, Task, TaskState, UntilNextWait, Wait};
use crate::engine::swap::{self, Extent, Swapped};
use crate::engine::{Frame, PhpResult, Thrown, Value};
use crate::request_local;
use crate::sys::Instant;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::time::Duration;

/// A holder that has waited this long for other tasks alone may be waiting for this one.
const PATIENCE: Duration = Duration::from_secs(1);

struct Holding {
    key: Vec<u8>,
    /// The identity of the object whose method it is.
    object: usize,
    holder: Blocker,
    ended: Condition,
    /// What its holder, and the tasks that that has spawned meanwhile, are waiting for.
    wanted: RefCell<Vec<Rc<Holding>>>,
}

request_local! {
    static HELD: RefCell<FxHashMap<Vec<u8>, Rc<Holding>>>;
}

/// What a task may be holding. Nothing tells when it leaves the method, so it looks whenever it stops.
struct Own {
    this: Weak<Own>,
    holdings: RefCell<Vec<Rc<Holding>>>,
}

/// What its spawners were holding, and it must not wait for.
struct Inherited(Vec<Rc<Holding>>);

impl TaskState for Inherited {}

pub fn inherit(parent: &Locals, _: Child) -> Option<Rc<dyn TaskState>> {
    if HELD.with_borrow(FxHashMap::is_empty) {
        return None;
    }
    let mut all = parent.get::<Inherited>().map(|it| it.0.clone()).unwrap_or_default();
    all.retain(Holding::is_current);
    all.extend(
        parent.get::<Own>().iter().flat_map(|own| own.holdings.borrow().clone()).filter(|it| is_inside(it.object)),
    );
    Some(Rc::new(Inherited(all)))
}

fn is_inside(object: usize) -> bool {
    let is_keyed =
        |frame: Frame| frame.this().is_some_and(|it| it.identity() == object) && rules::lists(frame, Kind::Keyed);
    Frame::with_current(|top| top.stack().any(is_keyed))
}

impl Holding {
    fn is_current(self: &Rc<Self>) -> bool {
        HELD.with_borrow(|held| held.get(&self.key).is_some_and(|it| Rc::ptr_eq(it, self)))
    }

    /// No ring is ever closed, so this ends.
    fn leads_to(self: &Rc<Self>, ours: &[Rc<Self>]) -> bool {
        ours.iter().any(|it| Rc::ptr_eq(it, self)) || self.wanted.borrow().iter().any(|next| next.leads_to(ours))
    }

    fn end(self: &Rc<Self>) {
        if self.is_current() {
            HELD.with_borrow_mut(|held| held.remove(&self.key));
        }
        self.ended.notify();
    }
}

impl Own {
    fn end_those_left(&self) {
        let left: Vec<_> = self.holdings.borrow_mut().extract_if(.., |holding| !is_inside(holding.object)).collect();
        left.iter().for_each(Holding::end);
    }
}

impl UntilNextWait for Own {
    fn let_go(self: Rc<Self>) {
        self.end_those_left();
    }
}

/// After each wait, it looks again before the next.
impl Swapped for Own {
    fn extent(&self) -> Extent {
        Extent::Task
    }

    fn leave(&self) {}

    fn enter(&self) {
        if let Some(own) = self.this.upgrade().filter(|own| !own.holdings.borrow().is_empty()) {
            core::get().keep_until_next_wait(own);
        }
    }
}

impl TaskState for Own {
    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        swap::remove::<Self>();
        self.holdings.take().iter().for_each(Holding::end);
        Ok(())
    }
}

/// **Suspends.**
pub fn using_key(object: &Value, key: &Value) -> PhpResult {
    let (Some(current), Some(key)) = (Current::find().filter(|it| it.scope.is_some()), key.as_bytes()) else {
        return Ok(());
    };
    let own = current.task.locals.get::<Own>().unwrap_or_else(|| {
        let own = Rc::new_cyclic(|this| Own { this: this.clone(), holdings: RefCell::default() });
        current.task.locals.add(Some(own.clone()));
        swap::add(own.clone());
        own
    });
    own.end_those_left();
    while let Some(held) = HELD.with_borrow(|held| held.get(key).cloned()).filter(|held| !held.holder.task.is_gone()) {
        let task: &Task = &held.holder.task;
        let mut ours = own.holdings.borrow().clone();
        ours.extend(current.task.locals.get::<Inherited>().iter().flat_map(|all| all.0.clone()));
        let is_stuck = task.waits_only_for_tasks() && task.waited().is_some_and(|waited| waited >= PATIENCE);
        if held.leads_to(&ours) || is_stuck || !is_inside(object.identity()) || !current.can_wait_for_tasks() {
            return Ok(());
        }
        let wait = Wait { condition: Some(&held.ended), deadline: Instant::after(PATIENCE), ..Wait::default() };
        ours.iter().for_each(|it| it.wanted.borrow_mut().push(held.clone()));
        let waited = current.wait_for_tasks(&wait, terms(&current, true), || vec![held.holder.clone()]);
        for mut wanted in ours.iter().map(|it| it.wanted.borrow_mut()) {
            if let Some(index) = wanted.iter().position(|it| Rc::ptr_eq(it, &held)) {
                wanted.swap_remove(index);
            }
        }
        waited.map_err(|abort| abort.into_thrown(&current))?;
    }
    let holder = Blocker::with_tasks_since(&current.task, core::get().next_serial());
    let holding = Rc::new(Holding {
        key: key.into(),
        object: object.identity(),
        holder,
        ended: Condition::default(),
        wanted: RefCell::default(),
    });
    HELD.with_borrow_mut(|held| held.insert(key.into(), holding.clone()));
    own.holdings.borrow_mut().push(holding);
    own.enter();
    Ok(())
}
