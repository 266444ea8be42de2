//! Turns: who may be inside a stream or connection, and who is next.

use crate::engine::Frame;
use crate::engine::Thrown;
use crate::engine::stream::{Stream, StreamResource};
use crate::scheduler::{self, Abort, Here, Strand, Wait};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// The part of an object that a call needs to itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    Read,
    Write,
    Both,
    /// None, but the object must stay open.
    Shared,
    /// Both, and no sharer either.
    All,
}

impl Lanes {
    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        match self {
            Self::Read => 0..1,
            Self::Write => 1..2,
            Self::Both | Self::All => 0..2,
            Self::Shared => 0..0,
        }
    }
}

#[derive(Default)]
struct Turn {
    /// The reader and the writer, each with how many times it has entered.
    holders: [Option<(Rc<Strand>, u32)>; 2],
    sharers: Vec<Rc<Strand>>,
    queue: VecDeque<(Rc<Strand>, Lanes)>,
    /// A stream that must not be freed, and how many calls need that.
    pinned: Option<(Stream, StreamResource, u32)>,
    is_closing: bool,
}

impl Turn {
    #[inline]
    fn try_enter(&mut self, strand: &Rc<Strand>, lanes: Lanes) -> bool {
        let holders = self.holders[lanes.range()].iter().flatten().map(|(holder, _)| holder);
        let sharers = self.sharers.iter().filter(|_| lanes == Lanes::All);
        if holders.chain(sharers).any(|other| !Rc::ptr_eq(other, strand)) {
            return false;
        }
        for holder in &mut self.holders[lanes.range()] {
            holder.get_or_insert_with(|| (strand.clone(), 0)).1 += 1;
        }
        if lanes == Lanes::Shared {
            self.sharers.push(strand.clone());
        }
        true
    }

    #[inline]
    fn leave(&mut self, strand: &Rc<Strand>, lanes: Lanes) {
        for holder in &mut self.holders[lanes.range()] {
            holder.take_if(|(holder, depth)| {
                *depth -= u32::from(Rc::ptr_eq(holder, strand));
                *depth == 0
            });
        }
        if let Some(index) = self.sharers.iter().position(|sharer| lanes == Lanes::Shared && Rc::ptr_eq(sharer, strand))
        {
            self.sharers.swap_remove(index);
        }
    }

    /// Lets in, in order, all who can enter. One that cannot is passed over: a writer may be what
    /// the parked reader is waiting for.
    fn admit(&mut self) -> Vec<Rc<Strand>> {
        let (mut admitted, mut index) = (Vec::new(), 0);
        while let Some((strand, lanes)) =
            self.queue.get(index).cloned().filter(|_| self.holders.iter().any(Option::is_none))
        {
            if self.try_enter(&strand, lanes) {
                self.queue.remove(index);
                admitted.push(strand);
            } else {
                index += 1;
            }
        }
        admitted
    }

    fn is_held_by(&self, strand: &Rc<Strand>, lanes: Lanes) -> bool {
        self.holders[lanes.range()]
            .iter()
            .all(|holder| holder.as_ref().is_some_and(|(holder, _)| Rc::ptr_eq(holder, strand)))
    }

    fn inside(&self) -> impl Iterator<Item = &Rc<Strand>> {
        self.holders.iter().flatten().map(|(holder, _)| holder).chain(&self.sharers)
    }

    #[inline]
    fn is_vacant(&self) -> bool {
        self.inside().next().is_none() && self.queue.is_empty()
    }
}

thread_local! {
    static TURNS: RefCell<FxHashMap<usize, Turn>> = RefCell::default();
    /// Whether any stream has been closed under a task since the table was last empty.
    static ANY_CLOSING: Cell<bool> = const { Cell::new(false) };
}

fn notify(strands: Vec<Rc<Strand>>) {
    strands.iter().for_each(|strand| scheduler::get().notify(strand));
}

#[inline]
pub fn are_all_free() -> bool {
    TURNS.with_borrow(FxHashMap::is_empty)
}

/// Enters the object at address `key`, waiting for its turn if need be. **Suspends.**
#[inline]
pub fn take(here: &Here, key: usize, lanes: Lanes, cancellable: bool) -> Result<(), Abort> {
    if TURNS.with_borrow_mut(|turns| turns.entry(key).or_default().try_enter(&here.strand, lanes)) {
        return Ok(());
    }
    queue_for(here, key, lanes, cancellable)
}

#[cold]
fn queue_for(here: &Here, key: usize, lanes: Lanes, cancellable: bool) -> Result<(), Abort> {
    if !super::may_park(here) {
        let function = Frame::current().name();
        let message = format!(
            "{function}(): another task is waiting in this stream or connection, and PHP cannot switch to it from here"
        );
        return Err(Thrown::error(&message).into());
    }
    let strand = &here.strand;
    TURNS.with_borrow_mut(|turns| turns.entry(key).or_default().queue.push_back((strand.clone(), lanes)));
    let place = |turn: &Turn| turn.queue.iter().position(|(waiter, _)| Rc::ptr_eq(waiter, strand));
    loop {
        let parked = here.park(&Wait { cancellable, ..Wait::default() });
        let is_inside = TURNS.with_borrow_mut(|turns| {
            let turn = turns.entry(key).or_default();
            if turn.is_held_by(strand, lanes) && (lanes != Lanes::All || place(turn).is_none()) {
                return true;
            }
            place(turn).filter(|_| parked.is_err()).map(|place| turn.queue.remove(place));
            false
        });
        match parked {
            Ok(_) if is_inside => return Ok(()),
            Ok(_) => {}
            Err(abort) => {
                give_back(strand, key, if is_inside { Some(lanes) } else { None }, false);
                return Err(abort);
            }
        }
    }
}

/// Keeps PHP from freeing `stream`, whose turn the caller holds, until that leaves with `unpin`.
#[inline]
pub fn pin(resource: &StreamResource, stream: Stream) {
    TURNS.with_borrow_mut(|turns| {
        if let Some(turn) = turns.get_mut(&resource.identity()) {
            stream.pin();
            turn.pinned.get_or_insert_with(|| (stream, resource.clone(), 0)).2 += 1;
        }
    });
}

/// Leaves, and lets the next in.
#[inline]
pub fn give_back(strand: &Rc<Strand>, key: usize, lanes: Option<Lanes>, unpin: bool) {
    let (unpinned, admitted) = TURNS.with_borrow_mut(|turns| {
        let Some(turn) = turns.get_mut(&key) else {
            return (None, Vec::new());
        };
        lanes.inspect(|&lanes| turn.leave(strand, lanes));
        let unpinned = turn.pinned.take_if(|(_, _, pins)| {
            *pins -= u32::from(unpin);
            *pins == 0
        });
        let admitted = if turn.queue.is_empty() { Vec::new() } else { turn.admit() };
        if turn.is_vacant() {
            turns.remove(&key);
            ANY_CLOSING.set(ANY_CLOSING.get() && !turns.is_empty());
        }
        (unpinned, admitted)
    });
    notify(admitted);
    unpinned.inspect(|(stream, resource, _)| stream.unpin(resource));
}

/// Makes the waits of all others inside the object fail. Returns whether there are any, and
/// whether the object is pinned.
pub fn announce_close(closer: &Rc<Strand>, key: usize) -> (bool, bool) {
    let (others, is_pinned) = TURNS.with_borrow_mut(|turns| {
        turns.get_mut(&key).map_or((Vec::new(), false), |turn| {
            let others: Vec<_> = turn.inside().filter(|other| !Rc::ptr_eq(other, closer)).cloned().collect();
            turn.is_closing |= !others.is_empty();
            (others, turn.pinned.is_some())
        })
    });
    let has_others = !others.is_empty();
    ANY_CLOSING.set(ANY_CLOSING.get() || has_others);
    notify(others);
    (has_others, is_pinned)
}

#[inline]
pub fn is_closing(key: usize) -> bool {
    ANY_CLOSING.get() && TURNS.with_borrow(|turns| turns.get(&key).is_some_and(|turn| turn.is_closing))
}

/// Wakes those inside streams that PHP has closed by itself, as it does a process's pipes.
pub fn notify_closed() {
    notify(TURNS.with_borrow(|turns| {
        let closed = turns.values().filter(|turn| turn.pinned.as_ref().is_some_and(|pinned| pinned.1.open().is_none()));
        closed.flat_map(Turn::inside).cloned().collect()
    }));
}

pub fn notify_reader(key: usize) {
    notify(
        TURNS
            .with_borrow(|turns| turns.get(&key).and_then(|turn| Some(turn.holders[0].clone()?.0)))
            .into_iter()
            .collect(),
    );
}

pub fn forget_abandoned(all: bool) {
    let is_gone = |strand: &Rc<Strand>| all || strand.is_abandoned();
    let mut turns = TURNS.take();
    let mut admitted = Vec::new();
    for turn in turns.values_mut() {
        turn.holders.iter_mut().for_each(|holder| _ = holder.take_if(|(holder, _)| is_gone(holder)));
        turn.sharers.retain(|sharer| !is_gone(sharer));
        turn.queue.retain(|(waiter, _)| !is_gone(waiter));
        let inside = turn.inside().count() as u32;
        turn.pinned.iter_mut().for_each(|pinned| pinned.2 = pinned.2.min(inside));
        admitted.extend(turn.admit());
    }
    let unpinned: Vec<_> = turns.values_mut().filter_map(|turn| turn.pinned.take_if(|pinned| pinned.2 == 0)).collect();
    turns.retain(|_, turn| !turn.is_vacant());
    TURNS.set(turns);
    notify(admitted);
    unpinned.iter().for_each(|(stream, resource, _)| stream.unpin(resource));
}

pub fn reset() {
    TURNS.take();
    ANY_CLOSING.set(false);
}
