//! Classes whose `__get` and `__isset` may wait like any other method, because a package vouches for them.

use crate::core;
use crate::engine::function::Function;
use crate::engine::{Class, Frame};
use crate::request_local;
use std::cell::RefCell;

request_local! {
    static ALLOWED: RefCell<Vec<Class>> = Vec::new();
}

/// It holds for the subclasses too, until the request ends.
pub fn allow_magic(class: Class) {
    core::get().parks_in_magic.set(true);
    ALLOWED.with_borrow_mut(|allowed| {
        if !allowed.contains(&class) {
            allowed.push(class)
        }
    });
}

pub fn is_allowed(frame: Frame, function: Function) -> bool {
    let is_getter = [&b"__get"[..], b"__isset"].iter().any(|name| function.name().eq_ignore_ascii_case(name));
    is_getter
        && frame.this().is_some_and(|this| ALLOWED.with_borrow(|allowed| allowed.iter().any(|&class| this.is_a(class))))
}
