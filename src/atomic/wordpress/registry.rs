//! Reading and changing WordPress's `$wp_filter`. A [`Registry`] neither runs PHP code nor frees an object.

use crate::engine::without_collecting;
use crate::engine::{Array, Class, Property, Value, Variable};
use crate::request_local;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::Any;
use std::cell::RefCell;
use std::hash::BuildHasher;

/// WordPress adds and removes [`SANITIZERS`] on these whenever the user changes. `WordPress.php` has them too.
const SANITIZED: [&str; 6] = [
    "title_save_pre",
    "pre_comment_content",
    "content_save_pre",
    "excerpt_save_pre",
    "content_filtered_save_pre",
    "sanitize_post_meta_footnotes",
];
const SANITIZERS: [&str; 5] = [
    "wp_filter_kses",
    "wp_filter_post_kses",
    "wp_filter_global_styles_post",
    "wp_strip_custom_css_from_blocks",
    "_wp_filter_post_meta_footnotes",
];
/// How the keys end of callbacks that WordPress adds on first need, and that do any task no harm.
const HARMLESS: [&str; 4] =
    ["lazyload_meta_callback", "lazyload_term_meta", "lazyload_comment_meta", "remove_placeholder_escape"];

fn all_hooks() -> Value {
    Variable::Global("wp_filter".into()).value()
}

fn is_among(name: &Value, names: &[&str]) -> bool {
    name.as_bytes().is_some_and(|name| names.iter().any(|listed| listed.as_bytes() == name))
}

/// Of an array's key.
fn hash(key: &Value) -> u64 {
    key.as_bytes().map_or(key.identity() as u64, |text| FxBuildHasher.hash_one(text))
}

fn number(priority: &Value) -> f64 {
    let parsed = || str::from_utf8(priority.as_bytes()?).ok()?.parse().ok();
    priority.as_int().map(|whole| whole as f64).or_else(parsed).unwrap_or_default()
}

/// One of the [`SANITIZERS`], where it is registered.
#[derive(Clone)]
pub struct Sanitizer {
    hook: u64,
    priority: Value,
    key: Value,
    entry: Value,
}

impl PartialEq for Sanitizer {
    fn eq(&self, other: &Self) -> bool {
        (self.hook, hash(&self.priority), hash(&self.key)) == (other.hook, hash(&other.priority), hash(&other.key))
    }
}

/// Where some code is in the callbacks of a hook: `$iterations`, `$current_priority`, `$nesting_level` and
/// `$doing_action`.
#[derive(Clone)]
pub struct Position([Value; 4]);

impl Position {
    pub fn outside() -> Self {
        Self([Array::new().into(), Array::new().into(), 0.into(), false.into()])
    }

    pub fn is_inside(&self) -> bool {
        self.0[2].is_truthy()
    }
}

#[derive(Default)]
pub struct Survey {
    /// A sum over the callbacks, so that removing one undoes adding it. It leaves out the sanitizers.
    pub digest: u64,
    pub sanitizers: Vec<Sanitizer>,
    /// The hooks that are being applied.
    pub running: Vec<Value>,
}

/// What one hook adds to a [`Survey`]. PHP copies an array that we hold before it changes it, so its address tells.
struct Reading {
    name: Value,
    hook: Value,
    callbacks: Value,
    digest: u64,
    sanitizers: Vec<Sanitizer>,
}

request_local! {
    /// `$wp_filter`, and its hooks.
    static LAST_READ: RefCell<(Value, Vec<Reading>)>;
    /// What could not be dropped in the middle of a switch.
    static DISCARDED: RefCell<Vec<Box<dyn Any>>> = Vec::new();
}

pub fn discard(holder: impl Any) {
    DISCARDED.with_borrow_mut(|all| all.push(Box::new(holder)));
}

/// May run destructors.
pub fn free_discarded() {
    if !DISCARDED.with_borrow(Vec::is_empty) {
        drop(DISCARDED.take());
    }
}

/// For when no task is left. May run destructors.
pub fn let_go() {
    drop(LAST_READ.take());
}

pub struct Registry {
    class: Class,
    callbacks: Property,
    /// Older versions lack it.
    priorities: Option<Property>,
    position: [Property; 4],
}

impl Registry {
    pub fn find() -> Option<Self> {
        let class = Class::loaded("wp_hook").filter(|_| all_hooks().is_array())?;
        let [a, b, c, d] =
            ["iterations", "current_priority", "nesting_level", "doing_action"].map(|name| class.property(name));
        let (callbacks, priorities) = (class.property("callbacks")?, class.property("priorities"));
        Some(Self { class, callbacks, priorities, position: [a?, b?, c?, d?] })
    }

    fn hooks(&self) -> impl Iterator<Item = (Value, Value)> {
        all_hooks().entries().filter(|(_, hook)| hook.is_a(self.class))
    }

    fn read(&self, name: Value, hook: Value) -> Reading {
        let (callbacks, is_sanitized) = (self.callbacks.get(&hook), is_among(&name, &SANITIZED));
        let (mut digest, mut sanitizers) = (0u64, Vec::new());
        for (priority, entries) in callbacks.entries() {
            for (key, entry) in entries.entries() {
                if is_sanitized && is_among(&key, &SANITIZERS) {
                    sanitizers.push(Sanitizer { hook: hash(&name), priority: priority.clone(), key, entry });
                } else if !HARMLESS.iter().any(|end| key.as_bytes().is_some_and(|key| key.ends_with(end.as_bytes()))) {
                    let term = FxBuildHasher.hash_one((hash(&name), hash(&priority), hash(&key)));
                    digest = digest.wrapping_add(term.wrapping_mul(term.rotate_left(29) | 1));
                }
            }
        }
        Reading { name, hook, callbacks, digest, sanitizers }
    }

    fn update(&self, (all, readings): &mut (Value, Vec<Reading>)) {
        if all.identity() != all_hooks().identity() {
            // The readings hold its hooks, so dropping it frees nothing else.
            *all = all_hooks();
            let mut known: FxHashMap<_, _> =
                readings.drain(..).map(|it| ((hash(&it.name), it.hook.identity()), it)).collect();
            let find = |(name, hook): (Value, Value)| {
                known.remove(&(hash(&name), hook.identity())).unwrap_or_else(|| self.read(name, hook))
            };
            readings.extend(self.hooks().map(find));
            known.into_values().for_each(discard);
        }
        for reading in readings {
            if reading.callbacks.identity() != self.callbacks.get(&reading.hook).identity() {
                let new = self.read(reading.name.clone(), reading.hook.clone());
                discard(std::mem::replace(reading, new));
            }
        }
    }

    pub fn survey(&self) -> Survey {
        without_collecting(|| {
            let mut survey = Survey::default();
            LAST_READ.with_borrow_mut(|last| {
                self.update(last);
                for reading in &last.1 {
                    survey.digest = survey.digest.wrapping_add(reading.digest);
                    if !reading.sanitizers.is_empty() {
                        survey.sanitizers.extend_from_slice(&reading.sanitizers);
                    }
                    if self.position[2].get(&reading.hook).is_truthy() {
                        survey.running.push(reading.hook.clone());
                    }
                }
            });
            survey
        })
    }

    /// Makes these the only sanitizers.
    pub fn set_sanitizers(&self, wanted: &[Sanitizer]) {
        for (name, hook) in self.hooks().filter(|(name, _)| is_among(name, &SANITIZED)) {
            let mut all = Vec::new();
            for (priority, callbacks) in self.callbacks.get(&hook).entries() {
                let others = callbacks.entries().filter(|(key, _)| !is_among(key, &SANITIZERS));
                all.extend(others.map(|(key, entry)| (priority.clone(), key, entry)));
            }
            let own = wanted.iter().filter(|it| it.hook == hash(&name));
            all.extend(own.map(|it| (it.priority.clone(), it.key.clone(), it.entry.clone())));
            all.sort_by(|one, other| number(&one.0).total_cmp(&number(&other.0)));
            let (mut callbacks, mut priorities) = (Array::new(), Array::new());
            for group in all.chunk_by(|one, other| number(&one.0) == number(&other.0)) {
                let mut entries = Array::new();
                group.iter().for_each(|(_, key, entry)| entries.set(key, entry));
                callbacks.set(&group[0].0, &entries.into());
                priorities.push(group[0].0.clone());
            }
            self.callbacks.set(&hook, callbacks.into());
            if let Some(property) = self.priorities {
                property.set(&hook, priorities.into());
            }
        }
    }

    pub fn position(&self, hook: &Value) -> Position {
        Position(self.position.map(|property| property.get(hook)))
    }

    pub fn exchange(&self, hook: &Value, position: &mut Position) {
        let new = std::mem::replace(position, self.position(hook));
        self.position.iter().zip(new.0).for_each(|(property, value)| property.set(hook, value));
    }

    /// A number that changes when the hook gains or loses a priority.
    pub fn priorities(&self, hook: &Value) -> u64 {
        FxBuildHasher.hash_one(self.callbacks.get(hook).entries().map(|it| hash(&it.0)).collect::<Vec<_>>())
    }

    /// Has each iteration go on with the priorities that now come after its own.
    pub fn catch_up(&self, hook: &Value, position: &mut Position) {
        let mut iterations = Array::new();
        position.0[0].entries().for_each(|(level, iteration)| iterations.set(&level, &iteration));
        for (level, current) in position.0[1].entries() {
            let later = self.callbacks.get(hook).entries().map(|it| it.0).filter(|it| number(it) > number(&current));
            iterations.set(&level, &[current.clone()].into_iter().chain(later).collect::<Array>().into());
        }
        position.0[0] = iterations.into();
    }
}
