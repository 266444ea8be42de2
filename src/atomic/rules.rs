//! The list of atomic code: the built-in entries, and those of the `phaenon.atomic` setting.

use crate::core::per_task::{self, Names, Start};
use crate::engine::{Class, Frame, jit};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

const BUILT_IN: &str = concat!(
    include_str!("list/laravel.txt"),
    "\n",
    include_str!("list/doctrine.txt"),
    "\n",
    include_str!("list/symfony.txt"),
    "\n",
    include_str!("list/wordpress.txt"),
    "\n",
    include_str!("list/others.txt")
);

/// `list/README.md` explains these.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Task(Start),
    Keyed,
    Before,
    Prepare,
    SetUp,
    Object,
    Promise,
    Always,
    Variable,
    Depth,
    DepthFirst,
    Link,
    Whole,
    Shielded,
    /// From the setting, and so exempt only for an object that a pool has lent.
    Setting,
}

pub struct Rule {
    pub kind: Kind,
    pub name: String,
    /// `Class::method` in `Phaenon\Internal`, for the kinds that call one.
    pub method: &'static str,
    pub reason: &'static str,
    /// That of its paragraph, whose being loaded shows that a global is the library's.
    pub first_class: Option<&'static str>,
}

/// A class's lineage, and the rules that name it.
pub type ClassRules = (Vec<Class>, Vec<Rc<Rule>>);

request_local! {
    /// By the address of the class.
    static CLASSES: RefCell<FxHashMap<usize, Rc<ClassRules>>>;
    static CONFIGURATION: RefCell<(bool, Vec<u8>, Vec<u8>)>;
    static RULES: RefCell<Rc<[Rc<Rule>]>>;
}

thread_local! {
    static PARSED: Rc<[Rc<Rule>]> = parse(BUILT_IN).filter(|rule| !matches!(rule.kind, Kind::Task(_))).map(Rc::new).collect();
    static PER_TASK: Rc<Names> = Rc::new(per_task_names());
}

fn parse(text: &'static str) -> impl Iterator<Item = Rule> {
    let entries = |paragraph: &'static str| paragraph.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let class =
        |line: &'static str| line.split_whitespace().nth(1)?.split([':', '=']).next().filter(|it| !it.starts_with('$'));
    let in_paragraph = move |paragraph| {
        let first_class = entries(paragraph).find_map(class);
        entries(paragraph).map(move |line| (first_class, line))
    };
    text.split("\n\n").flat_map(in_paragraph).map(|(first_class, line)| {
        let (kind, rest) = line.split_once(' ').expect("an entry has a name");
        let (name, reason) = rest.trim_start().split_once(' ').expect("an entry has a reason");
        let (name, method) = name.split_once('=').unwrap_or((name, ""));
        let kind = match kind {
            "task" => Kind::Task(Start::Inherited),
            "task-clone" => Kind::Task(Start::Cloned),
            "task-default" => Kind::Task(Start::Default),
            "task-joined" => Kind::Task(Start::Joined),
            "keyed" => Kind::Keyed,
            "before" => Kind::Before,
            "prepare" => Kind::Prepare,
            "set-up" => Kind::SetUp,
            "object" => Kind::Object,
            "promise" => Kind::Promise,
            "always" => Kind::Always,
            "variable" => Kind::Variable,
            "depth" => Kind::Depth,
            "depth-first" => Kind::DepthFirst,
            "link" => Kind::Link,
            "whole" => Kind::Whole,
            "shielded" => Kind::Shielded,
            _ => panic!("{kind} is no kind of entry"),
        };
        Rule { kind, name: name.into(), method, reason: reason.trim_start(), first_class }
    })
}

fn per_task_names() -> Names {
    let mut names = Names::default();
    for rule in parse(BUILT_IN) {
        if let Some((_, key)) = rule.name.strip_suffix(')').and_then(|name| name.split_once('(')) {
            names.add(&format!("{}::{key}", rule.parts().0), Start::Announced(""), None);
        } else if rule.kind == Kind::Before {
            names.add(&rule.name, Start::Announced(rule.method), None);
        } else if let Kind::Task(start) = rule.kind {
            let (class, members) = rule.name.split_at(rule.name.find('$').expect("it names a property or a global"));
            members.split(',').for_each(|member| names.add(&format!("{class}{member}"), start, rule.first_class));
        }
    }
    names
}

/// Names are separated by commas or white space.
fn names_in(setting: &str) -> impl Iterator<Item = &str> {
    setting
        .split(|letter: char| letter == ',' || letter.is_whitespace())
        .filter(|name| !name.is_empty())
        .map(|name| name.trim_start_matches('\\'))
}

fn parse_setting(setting: &str) -> impl Iterator<Item = Rule> {
    names_in(setting).map(|name| {
        let name = name.trim_end_matches("()");
        let name = if name.ends_with('\\') { format!("{name}*") } else { name.into() };
        Rule { kind: Kind::Setting, name, method: "", reason: "phaenon.atomic lists it", first_class: None }
    })
}

/// Returns whether that has changed the list.
pub fn configure(has_built_in: bool, setting: &[u8], per_task: &[u8]) -> bool {
    let configuration = (has_built_in, setting.to_vec(), per_task.to_vec());
    let has_changed = CONFIGURATION.replace(configuration.clone()) != configuration;
    if has_changed {
        let built_in = if has_built_in { PARSED.with(Rc::clone) } else { Rc::default() };
        let setting = String::from_utf8_lossy(setting);
        let own = parse_setting(&setting).map(Rc::new);
        RULES.set(if setting.is_empty() { built_in } else { own.chain(built_in.iter().cloned()).collect() });
        CLASSES.take();
        let mut own = Names::default();
        names_in(&String::from_utf8_lossy(per_task)).for_each(|name| own.add(name, Start::Inherited, None));
        per_task::configure([Rc::new(own)].into_iter().chain(has_built_in.then(|| PER_TASK.with(Rc::clone))).collect());
    }
    has_changed
}

pub fn all() -> Rc<[Rc<Rule>]> {
    RULES.with_borrow(Rc::clone)
}

pub fn rules_of(class: Class) -> Rc<ClassRules> {
    let find = || {
        let lineage = class.lineage();
        let rules = all().iter().filter(|rule| rule.names_any(&lineage)).cloned().collect();
        Rc::new((lineage, rules))
    };
    CLASSES.with_borrow_mut(|classes| classes.entry(class.address()).or_insert_with(find).clone())
}

/// Whether an entry of this kind names the method that runs in `frame`.
pub fn lists(frame: Frame, kind: Kind) -> bool {
    let (Some(class), Some(function)) = (frame.called_class(), frame.function()) else { return false };
    rules_of(class).1.iter().any(|rule| rule.kind == kind && rule.covers_method(Some(function.name())))
}

/// Case is ignored, and a final `*` stands for any rest.
fn fits(pattern: &str, name: &[u8]) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes())),
        None => name.eq_ignore_ascii_case(pattern.as_bytes()),
    }
}

impl Rule {
    /// The class or function, and the method or `$property` if there is one.
    pub fn parts(&self) -> (&str, Option<&str>) {
        self.name.split_once("::").map_or((&self.name, None), |(class, member)| (class, member.split('(').next()))
    }

    pub fn makes_code_atomic(&self) -> bool {
        // A key that the JIT has written goes unnoticed when it is read.
        matches!(self.kind, Kind::Object | Kind::Promise | Kind::Always | Kind::Setting)
            || self.kind == Kind::Keyed && jit::may_write_unset_properties()
    }

    pub fn names_any(&self, lineage: &[Class]) -> bool {
        let (pattern, _) = self.parts();
        lineage.iter().any(|class| fits(pattern, class.name_bytes()))
    }

    /// Of a rule that names the class. `None` is a closure.
    pub fn covers_method(&self, method: Option<&[u8]>) -> bool {
        self.parts().1.is_none_or(|pattern| method.is_some_and(|method| fits(pattern, method)))
    }

    pub fn covers_function(&self, function: &[u8]) -> bool {
        matches!(self.kind, Kind::Always | Kind::Setting) && fits(&self.name, function)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_entry_is_whole_and_stands_once() {
        let mut names = std::collections::HashSet::new();
        for rule in parse(BUILT_IN) {
            assert!(rule.reason.ends_with('.') && rule.reason.contains(' '), "{} has no reason", rule.name);
            assert_eq!(
                matches!(
                    rule.kind,
                    Kind::Object
                        | Kind::Promise
                        | Kind::Always
                        | Kind::Whole
                        | Kind::Shielded
                        | Kind::Prepare
                        | Kind::SetUp
                ),
                !rule.name.contains('$'),
                "{}",
                rule.name
            );
            assert!(names.insert((rule.name.to_lowercase(), rule.kind == Kind::SetUp)), "{} stands twice", rule.name);
        }
    }

    #[test]
    fn the_setting_takes_names_as_people_write_them() {
        let rules: Vec<_> = parse_setting(" \\App\\Cart::add() ,App\\Legacy\\\n wp_* ").collect();
        assert_eq!(rules[0].parts(), ("App\\Cart", Some("add")));
        assert!(
            rules[0].covers_method(Some(b"ADD"))
                && !rules[0].covers_method(Some(b"addAll"))
                && !rules[0].covers_method(None)
        );
        assert!(rules[1].covers_function(b"app\\legacy\\run") && !rules[1].covers_function(b"App\\LegacyRun"));
        assert!(rules[2].covers_function(b"wp_mail"));
    }
}
