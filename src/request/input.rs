//! Which request each `php://input` stream belongs to.

use super::buffers::same;
use super::context::RequestContext;
use super::serving::Request;
use crate::engine::PhpResult;
use crate::engine::request::input::Owners;
use crate::engine::request::{RequestGlobals, server};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

request_local! {
    static OWNERS: RefCell<FxHashMap<usize, Rc<Request>>>;
}

pub struct Inputs;

impl Owners for Inputs {
    fn adopt(stream: usize) -> bool {
        let request = Request::current();
        request.map(|request| OWNERS.with_borrow_mut(|owners| owners.insert(stream, request))).is_some()
    }

    fn operate(stream: usize, operation: &mut dyn FnMut()) -> PhpResult {
        let Some(owner) = OWNERS.with_borrow(|owners| owners.get(&stream).cloned()) else {
            return Ok(());
        };
        let mut run = || {
            operation();
            if server::is_throwing() {
                RequestGlobals::expect_more_input();
            }
            Ok(())
        };
        if same(&RequestContext::current().request, &Some(owner.clone())) {
            run()
        } else {
            owner.context(None).run(run)
        }
    }

    fn release(stream: usize) {
        drop(OWNERS.with_borrow_mut(|owners| owners.remove(&stream)));
    }
}

pub fn shut_down() {
    OWNERS.take();
}
