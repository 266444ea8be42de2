//! Properties of which each task has its own value, swapped in whenever it runs.
//!
//! This is how the framework packages keep a shared object's state apart. Code outside any spawned task,
//! such as an outermost scope's body, has one value for all.

use crate::core::{Child, Locals, Task, TaskState};
use crate::engine::fiber::observers::{Kind, Switch};
use crate::engine::weak::WeakObject;
use crate::engine::{PhpResult, Property, Thrown, Value};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// One set of values for the properties of one object. It is empty while they are in the object.
#[derive(Default)]
struct Values {
    saved: RefCell<Vec<Value>>,
    /// Its transaction has ended, so those who shared it start afresh.
    is_over: Cell<bool>,
}

struct Separated {
    id: u64,
    object: WeakObject,
    properties: Vec<Property>,
    /// For a transaction's state, whose first property is its depth: the values outside one. A task that is
    /// spawned inside one shares its values. For other state, a task starts with a copy of its spawner's.
    idle: Option<Vec<Value>>,
    in_object: RefCell<Rc<Values>>,
    outside: RefCell<Rc<Values>>,
}

/// A task's values, by the id of their object.
#[derive(Default)]
struct Own {
    values: RefCell<FxHashMap<u64, Rc<Values>>>,
    has_ended: Cell<bool>,
}

request_local! {
    static SEPARATED: RefCell<Vec<Separated>> = Vec::new();
    /// Not 0 once anything has been separated.
    static LAST_ID: Cell<u64> = 0;
}

fn holding(saved: Vec<Value>) -> Rc<Values> {
    Rc::new(Values { saved: saved.into(), is_over: false.into() })
}

impl Separated {
    fn copy(&self, object: &Value, values: &Rc<Values>) -> Vec<Value> {
        match Rc::ptr_eq(values, &self.in_object.borrow()) {
            true => self.properties.iter().map(|property| property.get(object)).collect(),
            false => values.saved.borrow().clone(),
        }
    }

    fn fresh(&self, object: &Value) -> Rc<Values> {
        holding(self.idle.clone().unwrap_or_else(|| self.copy(object, &self.outside.borrow())))
    }

    fn for_child(&self, object: &Value) -> Rc<Values> {
        let current = self.in_object.borrow();
        match &self.idle {
            Some(_) if self.properties[0].get(object).is_truthy() => current.clone(),
            Some(idle) => holding(idle.clone()),
            None => holding(self.copy(object, &current)),
        }
    }

    /// Makes `values` those of the task, or of the code outside.
    fn assign(&self, own: Option<&Own>, values: Rc<Values>) -> Rc<Values> {
        match own {
            Some(own) => _ = own.values.borrow_mut().insert(self.id, values.clone()),
            None => _ = self.outside.replace(values.clone()),
        }
        values
    }

    /// Returns the values that were in the object, which may be the last reference to them.
    fn swap_in(&self, object: &Value, own: Option<&Own>) -> Option<Rc<Values>> {
        let known =
            own.map_or_else(|| Some(self.outside.borrow().clone()), |own| own.values.borrow().get(&self.id).cloned());
        let wanted = known.filter(|it| !it.is_over.get()).unwrap_or_else(|| self.assign(own, self.fresh(object)));
        if Rc::ptr_eq(&wanted, &self.in_object.borrow()) {
            return None;
        }
        let mut values = wanted.saved.take();
        self.properties.iter().zip(&mut values).for_each(|(property, value)| property.swap(object, value));
        let earlier = self.in_object.replace(wanted);
        earlier.saved.replace(values);
        Some(earlier)
    }
}

fn own_of(task: Option<Rc<Task>>) -> Option<Rc<Own>> {
    task.filter(|task| task.is_assigned())
        .map(|task| task.locals.get_or_insert(Own::default))
        .filter(|own| !own.has_ended.get())
}

/// Runs no PHP code: values that nobody has any more, as after a fatal error, go with the request.
fn activate(task: Option<Rc<Task>>) {
    let own = own_of(task);
    SEPARATED.with_borrow(|all| {
        for separated in all {
            let earlier = separated.object.with(|object| separated.swap_in(object, own.as_deref())).flatten();
            std::mem::forget(earlier.and_then(Rc::into_inner));
        }
    });
}

/// For when a task starts on a fiber that may have run another.
pub fn begin_task() {
    if LAST_ID.get() != 0 {
        activate(Task::spawned());
    }
}

impl TaskState for Own {
    fn end(&self, _: Option<&Thrown>) -> PhpResult {
        self.has_ended.set(true);
        activate(None);
        drop(self.values.take());
        Thrown::check()
    }
}

pub fn inherit(parent: &Locals, child: Child) -> Option<Rc<dyn TaskState>> {
    if LAST_ID.get() == 0 || child == Child::Body && parent.get::<Own>().is_none() {
        return None;
    }
    let values = SEPARATED.with_borrow(|all| {
        all.iter()
            .filter_map(|it| Some((it.id, it.object.with(|object| it.for_child(object))?)))
            .collect::<FxHashMap<_, _>>()
    });
    Some(Rc::new(Own { values: values.into(), has_ended: false.into() }))
}

fn follow(switch: Switch) {
    // A Fiber of PHP code acts for whoever runs it.
    if !matches!(switch.kind(), Kind::Start(_) | Kind::Resume(_)) {
        activate(Task::spawned_among(switch.destination()));
    }
}

pub fn switching(switch: Switch) {
    if LAST_ID.get() != 0 {
        follow(switch);
    }
}

fn with_separated<T>(object: &Value, act: impl Fn(&Separated) -> Option<T>) -> Option<T> {
    SEPARATED.with_borrow(|all| all.iter().filter(|it| it.object.is(object)).find_map(act))
}

/// The present values become those of all code. `weak` is a `WeakReference` to `object`.
pub fn separate(object: &Value, weak: WeakObject, properties: Vec<Property>, is_transaction: bool) {
    if with_separated(object, |it| it.properties.iter().any(|known| properties.contains(known)).then_some(())).is_some()
    {
        return;
    }
    LAST_ID.set(LAST_ID.get() + 1);
    let (present, in_object) =
        (properties.iter().map(|property| property.get(object)).collect::<Vec<_>>(), Rc::<Values>::default());
    let separated = Separated {
        id: LAST_ID.get(),
        object: weak,
        properties,
        idle: is_transaction.then(|| present.clone()),
        in_object: Rc::clone(&in_object).into(),
        outside: holding(present).into(),
    };
    separated.assign(own_of(Task::spawned()).as_deref(), in_object);
    let _of_freed_objects: Vec<_> = SEPARATED.with_borrow_mut(|all| {
        all.push(separated);
        all.extract_if(.., |it| it.object.with(|_| ()).is_none()).collect()
    });
}

/// The running code has ended the transaction on `object`, and no longer shares its state.
pub fn end_transaction(object: &Value) {
    let own = own_of(Task::spawned());
    with_separated(object, |separated| {
        separated.idle.as_ref()?;
        separated.in_object.replace(separated.assign(own.as_deref(), Rc::default())).is_over.set(true);
        Some(())
    });
}

/// Whether `object` has a transaction's state, and the running task shares that with no other.
pub fn is_own(object: &Value) -> bool {
    // The object and the task hold it.
    let is_alone = |it: &Separated| it.idle.as_ref().map(|_| Rc::strong_count(&it.in_object.borrow()) == 2);
    LAST_ID.get() != 0 && with_separated(object, is_alone) == Some(true)
}
