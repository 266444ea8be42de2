//! Finding properties that another task has changed while a task was waiting inside their object or class.

use super::warnings::warn_once;
use crate::atomic::frames::frames_in_scope;
use crate::core::Current;
use crate::engine::snapshot::Snapshot;
use crate::engine::{Class, Frame, PhpResult, Site, Thrown, Value};
use crate::request_local;
use crate::spec::settings;
use std::cell::RefCell;

/// Classes that are written to be changed during their waits, by the start of their names.
const MADE_FOR_IT: &[&str] = &[
    "Amp\\",
    "GuzzleHttp\\Handler\\",
    "GuzzleHttp\\Promise\\EachPromise",
    "GuzzleHttp\\Promise\\Promise",
    "Phaenon\\Concurrent\\",
    "Phaenon\\Internal\\",
    "Revolt\\",
    "Symfony\\Component\\HttpClient\\",
    "Twig\\",
];

struct Finding {
    task: u64,
    place: String,
    message: String,
}

request_local! {
    /// They are reported once the task's native call has returned.
    static FINDINGS: RefCell<Vec<Finding>> = Vec::new();
}

/// An object, or with null a class, that the task is inside.
struct Watched {
    object: Value,
    class: Class,
    site: Site,
    before: Snapshot,
}

impl Watched {
    fn snapshot(object: &Value, class: Class) -> Snapshot {
        if object.is_null() { Snapshot::of_statics(class) } else { Snapshot::of_object(object) }
    }

    fn all(current: &Current, top: Frame) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for frame in frames_in_scope(current, top).filter(|frame| !frame.is_under(MADE_FOR_IT)) {
            let Some(class) = frame.called_class() else { continue };
            for object in frame.this().cloned().into_iter().chain([Value::null()]) {
                if !all.iter().any(|known| known.class == class && known.object.identity() == object.identity()) {
                    all.push(Self { before: Self::snapshot(&object, class), object, class, site: frame.site() });
                }
            }
        }
        all
    }

    fn compare(&self, task: u64) -> Vec<Finding> {
        let (now, site) = (Self::snapshot(&self.object, self.class), &self.site);
        let finding = |(declaring, property): (Option<Class>, &str)| {
            let class = declaring.unwrap_or(self.class).name();
            let message = format!(
                "Race: another task changed {class}::${property} while this one waited at {site}. Mark {class} \
                 #[Phaenon\\Concurrent\\Atomic], list it in phaenon.atomic, or give each task an object of its own from a Pool"
            );
            Finding { task, place: format!("{class}::${property} {site}"), message }
        };
        self.before.changes(&now).map(finding).collect()
    }
}

/// Notes what other tasks change during `wait`, if the checker is on. **Suspends.**
pub fn watching<T>(current: &Current, wait: impl FnOnce() -> T) -> T {
    if settings().check { compare_around(current, wait) } else { wait() }
}

#[inline(never)] // Its locals would stay on the stack of a parked task.
fn compare_around<T>(current: &Current, wait: impl FnOnce() -> T) -> T {
    let watched = Frame::with_current(|top| Watched::all(current, top));
    let woken = wait();
    for finding in watched.iter().flat_map(|watched| watched.compare(current.task.id())) {
        FINDINGS.with_borrow_mut(|all| {
            if all.iter().all(|known| known.place != finding.place) {
                all.push(finding)
            }
        });
    }
    woken
}

pub fn has_findings() -> bool {
    FINDINGS.with_borrow(|findings| !findings.is_empty())
}

/// Warns of what the running task has found. Fails if an error handler throws.
#[cold]
pub fn report() -> PhpResult {
    let Some(current) = has_findings().then(Current::find).flatten() else { return Ok(()) };
    // The race may well be why the call has thrown.
    let pending = Thrown::check();
    if !pending.as_ref().is_err_and(Thrown::is_exit) {
        let own: Vec<_> =
            FINDINGS.with_borrow_mut(|all| all.extract_if(.., |finding| finding.task == current.task.id()).collect());
        own.into_iter().for_each(|finding| warn_once(finding.place, &finding.message));
    }
    let reported = Thrown::check();
    pending.unwrap_or_else(Thrown::throw);
    reported
}
