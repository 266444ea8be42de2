use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Clone)]
struct Person(usize, Rc<Cell<bool>>);

impl Owner for Person {
    fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn is_gone(&self) -> bool {
        self.1.get()
    }
}

struct Waiter {
    who: usize,
    is_urgent: bool,
    position: Position,
}

/// A reservation is shared by everybody whose number has the parity of its id.
fn shares(who: usize) -> impl Fn(u64) -> bool {
    move |id| id as usize % 2 == who % 2
}

/// The lock, beside a plain list of its waiters in order of arrival.
#[derive(Default)]
struct World {
    lock: LockState<Person>,
    people: Vec<Person>,
    waiters: Vec<Waiter>,
    reservation: Option<u64>,
}

impl World {
    /// Who should get a lock that nobody holds.
    fn next(&self) -> Option<usize> {
        let may =
            |waiter: &&Waiter| !self.people[waiter.who].is_gone() && self.reservation.is_none_or(shares(waiter.who));
        self.waiters.iter().filter(may).min_by_key(|waiter| !waiter.is_urgent).map(|waiter| waiter.who)
    }

    fn ask(&mut self, who: usize, is_urgent: bool) {
        let (person, is_free) = (self.people[who].clone(), self.lock.holder().is_none());
        let has_it = self.lock.try_acquire(&person, &shares(who));
        assert_eq!(has_it, is_free && self.reservation.is_none_or(shares(who)));
        if !has_it {
            self.waiters.push(Waiter { who, is_urgent, position: self.lock.enqueue(&person, &shares(who), is_urgent) });
        }
    }

    /// Each of those woken has the lock, or asks again.
    fn wake(&mut self, woken: Vec<Person>) {
        self.waiters.retain(|waiter| woken.iter().all(|person| person.0 != waiter.who));
        for person in woken {
            if !person.is_gone() && !self.lock.is_held_by(&person) {
                self.ask(person.0, true);
            }
        }
    }

    fn step(&mut self, step: u8, number: usize) {
        let holder = self.lock.holder().cloned();
        match (step, holder) {
            (0..=2, _) => {
                self.people.push(Person(self.people.len(), Rc::default()));
                self.ask(self.people.len() - 1, step == 2);
            }
            (3 | 4, Some(holder)) => {
                let (expected, next) = (self.next(), self.lock.release(&holder));
                // Those who queued before a reservation was made do not share it.
                if self.reservation.is_none() {
                    assert_eq!(next.as_ref().map(|next| next.0), expected);
                }
                assert!(next.iter().all(|next| self.reservation.is_none_or(shares(next.0))));
                self.wake(next.into_iter().collect());
            }
            (5, _) if !self.waiters.is_empty() => {
                let waiter = self.waiters.remove(number % self.waiters.len());
                self.lock.leave_queue(waiter.position);
            }
            (6, Some(holder)) if self.reservation.is_none() => {
                let id = *self.reservation.insert((2 * self.people.len() + holder.0 % 2) as u64);
                self.lock.reserve(id, &holder);
            }
            (7, _) => {
                let woken = self.reservation.take().map(|id| self.lock.unreserve(id));
                self.wake(woken.unwrap_or_default());
            }
            (8, _) if !self.people.is_empty() => {
                self.people[number % self.people.len()].1.set(true);
                self.reservation.take_if(|_| self.lock.reservations().any(|(_, reserver)| reserver.is_gone()));
                let woken = self.lock.reclaim();
                self.wake(woken);
            }
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn serves_in_order_and_is_never_left_idle(steps in prop::collection::vec((0..9u8, 0..64usize), 0..200)) {
        let mut world = World::default();
        for (step, number) in steps {
            world.step(step, number);
            let is_live = |waiter: &&Waiter| !world.people[waiter.who].is_gone();
            prop_assert!(world.waiters.iter().filter(is_live).all(|waiter| world.lock.is_queued(waiter.position)));
            prop_assert!(!world.lock.holder().is_some_and(Person::is_gone));
            prop_assert!(world.lock.holder().is_some() || world.reservation.is_some() || world.next().is_none());
        }
    }
}

#[test]
fn only_its_holder_releases_it_and_as_often_as_that_took_it() {
    let (mut lock, [one, other]) = (LockState::default(), [0, 1].map(|who| Person(who, Rc::default())));
    assert!(lock.try_acquire(&one, &|_| false) && lock.try_acquire(&one, &|_| false));
    lock.enqueue(&other, &|_| false, false);
    assert!(lock.release(&other).is_none() && lock.release(&one).is_none());
    assert!(lock.release(&one).is_some_and(|next| next.is(&other)));
}
