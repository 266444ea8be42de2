//! How cancellation and deadlines spread through nested scopes. It needs no PHP.

use super::queue::{Queue, Ticket};
use crate::sys::Instant;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

/// A scope that can be cancelled with an `R`, and carries a `D`.
pub struct CancelTree<R, D> {
    parent: Option<Rc<Self>>,
    /// Whether the parent's cancellation and deadline stop here.
    is_shield: bool,
    /// The earliest of its own deadline and those it inherits.
    deadline: Option<Instant>,
    cancelled: OnceCell<R>,
    /// The cancellations that have reached it after the first.
    later: RefCell<Vec<R>>,
    children: RefCell<Queue<Rc<Self>>>,
    ticket: Cell<Option<Ticket>>,
    data: D,
}

impl<R, D> Deref for CancelTree<R, D> {
    type Target = D;

    fn deref(&self) -> &D {
        &self.data
    }
}

impl<R, D: Default> Default for CancelTree<R, D> {
    fn default() -> Self {
        let (cancelled, later, children, ticket, data) = Default::default();
        Self { parent: None, is_shield: false, deadline: None, cancelled, later, children, ticket, data }
    }
}

impl<R: Clone, D> CancelTree<R, D> {
    pub fn add_child(self: &Rc<Self>, is_shield: bool, deadline: Option<Instant>, data: D) -> Rc<Self> {
        let inherited = Some(self).filter(|_| !is_shield);
        let child = Rc::new(Self {
            parent: Some(self.clone()),
            is_shield,
            deadline: deadline.into_iter().chain(inherited.and_then(|parent| parent.deadline)).min(),
            cancelled: inherited.map(|parent| parent.cancelled.clone()).unwrap_or_default(),
            later: inherited.map(|parent| parent.later.clone()).unwrap_or_default(),
            children: RefCell::default(),
            ticket: Cell::default(),
            data,
        });
        child.ticket.set(Some(self.children.borrow_mut().push(child.clone())));
        child
    }

    pub fn detach(&self) {
        let _dropped_after_the_borrow = self
            .parent
            .as_ref()
            .zip(self.ticket.take())
            .map(|(parent, ticket)| parent.children.borrow_mut().remove(ticket));
    }

    /// The enclosing scope. The root of the tree is none.
    pub fn parent(&self) -> Option<&Rc<Self>> {
        self.parent.as_ref().filter(|parent| parent.parent.is_some())
    }

    pub fn child_count(&self) -> usize {
        self.children.borrow().len()
    }

    pub fn cancellation(&self) -> Option<&R> {
        self.cancelled.get()
    }

    /// Oldest first.
    pub fn cancellations(&self) -> Vec<R> {
        self.cancelled.get().into_iter().chain(&*self.later.borrow()).cloned().collect()
    }

    pub fn latest_cancellation(&self) -> Option<R> {
        self.later.borrow().last().or(self.cancelled.get()).cloned()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// This scope and those around it whose cancellation reaches it.
    pub fn and_inherited(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> + Clone {
        std::iter::successors(Some(self), |scope| scope.parent().filter(|_| !scope.is_shield))
    }

    /// This scope and those inside it that its cancellation reaches, in the order in which they were opened.
    pub fn reached(self: &Rc<Self>) -> Vec<Rc<Self>> {
        let (mut pending, mut reached) = (vec![self.clone()], Vec::new());
        while let Some(scope) = pending.pop() {
            let next = pending.len();
            pending.extend(scope.children.borrow().iter().filter(|child| !child.is_shield).cloned());
            pending[next..].reverse();
            reached.push(scope);
        }
        reached
    }

    /// Cancels those, perhaps not for the first time, and returns them.
    pub fn mark_cancelled(self: &Rc<Self>, cancellation: &R) -> Vec<Rc<Self>> {
        let reached = self.reached();
        for scope in &reached {
            scope.later.borrow_mut().extend(scope.cancelled.set(cancellation.clone()).err());
        }
        reached
    }

    /// This scope and all those inside it, outer ones first.
    pub fn subtree(self: &Rc<Self>) -> Vec<Rc<Self>> {
        let (mut scopes, mut visited) = (vec![self.clone()], 0);
        while let Some(scope) = scopes.get(visited).cloned() {
            scopes.extend(scope.children.borrow().iter().cloned());
            visited += 1;
        }
        scopes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// A scope as it was opened, and the steps at which it was itself cancelled.
    struct Plain {
        parent: usize,
        is_shield: bool,
        deadline: Option<Instant>,
        cancelled_at: Vec<usize>,
    }

    fn reaching(model: &[Plain], scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&it| Some(model[it].parent).filter(|&up| up > 0 && !model[it].is_shield))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_cancellation_and_the_earliest_deadline_reach_all_but_shields(
            steps in prop::collection::vec((0..5u8, 0..64usize, prop::option::of(0..20u64)), 0..60),
        ) {
            let mut scopes = vec![Rc::new(CancelTree::<usize, usize>::default())];
            let mut model = vec![Plain { parent: 0, is_shield: true, deadline: None, cancelled_at: vec![] }];
            for (time, (step, number, deadline)) in steps.into_iter().enumerate() {
                let (chosen, deadline) = (number % scopes.len(), deadline.map(Instant));
                if step < 4 {
                    scopes.push(scopes[chosen].add_child(step == 0, deadline, scopes.len()));
                    model.push(Plain { parent: chosen, is_shield: step == 0, deadline, cancelled_at: vec![] });
                } else if chosen > 0 {
                    let mut marked: Vec<_> = scopes[chosen].mark_cancelled(&time).iter().map(|it| it.data).collect();
                    marked.sort_unstable();
                    let newly: Vec<_> = (0..scopes.len()).filter(|&it| scopes[it].latest_cancellation() == Some(time)).collect();
                    prop_assert_eq!(marked, newly);
                    model[chosen].cancelled_at.push(time);
                }
                for (index, scope) in scopes.iter().enumerate().skip(1) {
                    let above = || reaching(&model, index);
                    let mut times: Vec<_> = above().flat_map(|it| model[it].cancelled_at.clone()).collect();
                    times.sort_unstable();
                    prop_assert_eq!(scope.cancellation(), times.first());
                    prop_assert_eq!(scope.cancellations(), times);
                    prop_assert_eq!(scope.deadline(), above().filter_map(|it| model[it].deadline).min());
                }
            }
            prop_assert_eq!(scopes[0].subtree().len(), scopes.len());
            scopes.iter().for_each(|scope| scope.detach());
            prop_assert_eq!(scopes[0].subtree().len(), 1);
        }
    }
}
