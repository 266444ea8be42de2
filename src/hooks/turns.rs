//! Turns: who may be inside a stream, and who is next.

use super::call::Caller;
use crate::engine::stream::{Pin, Stream, StreamResource};
use crate::engine::{Frame, PhpResult, Thrown};
use crate::scheduler::{self, Abort, Here, Strand, Wait};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// Vacant turns are kept for their next use, until there are this many more of them than of others.
const SPARE_TURNS: usize = 1024;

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
    /// Under which it is in the table, or 0.
    key: usize,
    /// How many calls are inside or in the queue.
    calls: usize,
    /// The reader and the writer, each with how many times it has entered.
    holders: [Option<(Rc<Strand>, u32)>; 2],
    /// How many of those entries took both lanes.
    in_both: u32,
    sharers: Vec<Rc<Strand>>,
    queue: VecDeque<(Rc<Strand>, Lanes)>,
    /// A stream that must not be freed, and how many calls need that.
    pinned: Option<(Pin, u32)>,
    is_closing: bool,
}

impl Turn {
    fn try_enter(&mut self, strand: &Rc<Strand>, lanes: Lanes) -> bool {
        let holders = self.holders[lanes.range()].iter().flatten().map(|(holder, _)| holder);
        let sharers = self.sharers.iter().filter(|_| lanes == Lanes::All);
        // New sharers could keep a closer out for ever.
        if self.is_closing && lanes == Lanes::Shared || holders.chain(sharers).any(|other| !Rc::ptr_eq(other, strand)) {
            return false;
        }
        self.enter(strand, lanes);
        true
    }

    #[inline(always)]
    fn enter(&mut self, strand: &Rc<Strand>, lanes: Lanes) {
        for holder in &mut self.holders[lanes.range()] {
            holder.get_or_insert_with(|| (strand.clone(), 0)).1 += 1;
        }
        self.in_both += u32::from(lanes.range().len() == 2);
        self.is_closing |= lanes == Lanes::All;
        if lanes == Lanes::Shared {
            self.sharers.push(strand.clone());
        }
    }

    #[inline]
    fn leave(&mut self, strand: &Rc<Strand>, lanes: Lanes) {
        for holder in &mut self.holders[lanes.range()] {
            holder.take_if(|(holder, depth)| {
                *depth -= u32::from(Rc::ptr_eq(holder, strand));
                *depth == 0
            });
        }
        self.in_both = self.in_both.saturating_sub(u32::from(lanes.range().len() == 2));
        if lanes == Lanes::Shared {
            self.sharers
                .iter()
                .position(|sharer| Rc::ptr_eq(sharer, strand))
                .map(|index| self.sharers.swap_remove(index));
        }
    }

    /// Lets in, in order, all who can enter. One that cannot is passed over: a writer may be what
    /// the parked reader is waiting for.
    #[cold]
    fn admit(&mut self) -> Vec<Rc<Strand>> {
        self.is_closing &= self.inside().next().is_some() || self.queue.iter().any(|&(_, lanes)| lanes == Lanes::All);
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

    /// Whether it is worth its place in the table. If not, it must be taken out.
    fn stays(&mut self) -> bool {
        if self.calls == 0 {
            self.key = 0;
        }
        self.calls > 0
    }

    fn inside(&self) -> impl Iterator<Item = &Rc<Strand>> {
        self.holders.iter().flatten().map(|(holder, _)| holder).chain(&self.sharers)
    }
}

/// The turn that a strand took last, and most likely takes next.
#[derive(Default)]
pub struct LastTurn(RefCell<Option<Rc<RefCell<Turn>>>>);

thread_local! {
    static TURNS: RefCell<FxHashMap<usize, Rc<RefCell<Turn>>>> = RefCell::default();
    /// How many turns are not vacant.
    static IN_USE: Cell<usize> = const { Cell::new(0) };
}

fn notify(strands: Vec<Rc<Strand>>) {
    strands.iter().for_each(|strand| scheduler::get().notify(strand));
}

fn find(key: usize) -> Option<Rc<RefCell<Turn>>> {
    TURNS.with_borrow(|turns| turns.get(&key).cloned())
}

#[inline(never)]
fn find_or_add(key: usize) -> Rc<RefCell<Turn>> {
    TURNS.with_borrow_mut(|turns| {
        if turns.len() > 2 * IN_USE.get() + SPARE_TURNS {
            turns.retain(|_, turn| turn.borrow_mut().stays());
        }
        turns.entry(key).or_insert_with(|| Rc::new(Turn { key, ..Turn::default() }.into())).clone()
    })
}

#[inline]
pub fn are_all_free() -> bool {
    IN_USE.get() == 0
}

/// A call's place in a turn. Dropping it leaves, and lets the next in.
pub struct Pass {
    turn: Rc<RefCell<Turn>>,
    strand: Rc<Strand>,
    /// `None` while it is in the queue.
    lanes: Option<Lanes>,
    has_pinned: bool,
}

/// Enters the object at address `key`, waiting for its turn if need be. A closer is not cancelled.
/// **Suspends.**
#[inline(always)]
pub fn take(caller: &Caller, key: usize, lanes: Lanes) -> PhpResult<Pass> {
    let here = &caller.here;
    let mut last = here.strand.last_turn.0.borrow_mut();
    let shared = match &*last {
        Some(turn) if turn.borrow().key == key => turn.clone(),
        _ => last.insert(find_or_add(key)).clone(),
    };
    drop(last);
    // A closer frees nothing that is pinned, and so may pass the call that its own strand waits in.
    let strand =
        if here.strand.is_waiting() && lanes != Lanes::All { here.strand.stand_in() } else { here.strand.clone() };
    let mut turn = shared.borrow_mut();
    turn.calls += 1;
    let entered = if turn.calls == 1 {
        IN_USE.set(IN_USE.get() + 1);
        turn.enter(&strand, lanes);
        Some(lanes)
    } else {
        turn.try_enter(&strand, lanes).then_some(lanes)
    };
    drop(turn);
    let mut pass = Pass { turn: shared, strand, lanes: entered, has_pinned: false };
    if entered.is_none()
        && let Err(abort) = pass.queue(here, lanes, lanes != Lanes::All && caller.is_cancellable())
    {
        // Making the exception may run an autoloader.
        drop(pass);
        return Err(abort.into_thrown(here));
    }
    Ok(pass)
}

impl Pass {
    #[cold]
    fn queue(&mut self, here: &Here, lanes: Lanes, cancellable: bool) -> Result<(), Abort> {
        if here.strand.is_waiting() || !super::may_park(here) {
            let function = Frame::current().name();
            let message =
                format!("{function}(): another task is waiting in this stream, and PHP cannot switch to it from here");
            return Err(Thrown::error(&message).into());
        }
        self.turn.borrow_mut().queue.push_back((self.strand.clone(), lanes));
        while self.lanes.is_none() {
            let parked = here.park(&Wait { cancellable, ..Wait::default() });
            let mut turn = self.turn.borrow_mut();
            match turn.queue.iter().position(|(waiter, _)| Rc::ptr_eq(waiter, &self.strand)) {
                None => self.lanes = Some(lanes),
                Some(place) if parked.is_err() => drop(turn.queue.remove(place)),
                Some(_) => {}
            }
            parked?;
        }
        Ok(())
    }

    #[inline(never)]
    fn leave_others(&self) {
        let mut turn = self.turn.borrow_mut();
        self.lanes.inspect(|&lanes| turn.leave(&self.strand, lanes));
        let unpinned = turn.pinned.take_if(|(_, pins)| {
            *pins -= u32::from(self.has_pinned);
            *pins == 0
        });
        turn.calls = turn.calls.saturating_sub(1);
        let admitted = if turn.queue.is_empty() { Vec::new() } else { turn.admit() };
        drop(turn);
        notify(admitted);
        unpinned.into_iter().for_each(|(pin, _)| pin.release());
    }

    /// Keeps PHP from freeing `stream` until this call has left.
    #[inline]
    pub fn pin(&mut self, resource: &StreamResource, stream: Stream) {
        let pinned = &mut self.turn.borrow_mut().pinned;
        match pinned {
            None => *pinned = Some((Pin::new(resource, stream), 1)),
            Some((pin, pins)) => {
                pin.share();
                *pins += 1;
            }
        }
        self.has_pinned = true;
    }

    #[inline]
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.turn).addr()
    }

    #[inline]
    pub fn is_closing(&self) -> bool {
        self.turn.borrow().is_closing
    }
}

impl Drop for Pass {
    #[inline(always)]
    fn drop(&mut self) {
        let mut turn = self.turn.borrow_mut();
        if turn.calls != 1 {
            drop(turn);
            return self.leave_others();
        }
        (turn.calls, turn.in_both, turn.is_closing, turn.holders) = (0, 0, false, [None, None]);
        turn.sharers.clear();
        IN_USE.set(IN_USE.get() - 1);
        if let Some((pin, _)) = turn.pinned.take() {
            drop(turn);
            pin.release();
        }
    }
}

/// What a closer finds in an object.
#[derive(Default)]
pub struct Occupancy {
    pub has_others: bool,
    pub is_pinned: bool,
    pub has_earlier_closer: bool,
}

/// Makes the waits of all inside the object fail. The closer's own strand may be in one, if the closer
/// is a signal handler.
pub fn announce_close(closer: &Rc<Strand>, key: usize) -> Occupancy {
    let Some(turn) = find(key) else {
        return Occupancy::default();
    };
    let mut turn = turn.borrow_mut();
    let inside: Vec<_> = turn.inside().cloned().collect();
    let has_others = inside.iter().any(|other| !Rc::ptr_eq(other, closer));
    let found = Occupancy { has_others, is_pinned: turn.pinned.is_some(), has_earlier_closer: turn.is_closing };
    turn.is_closing |= has_others;
    drop(turn);
    notify(inside);
    found
}

/// Wakes those inside streams that PHP has closed by itself, as it does a process's pipes.
pub fn notify_closed() {
    let inside_closed = |turn: &Rc<RefCell<Turn>>| {
        let turn = turn.borrow();
        turn.inside()
            .filter(|_| turn.pinned.as_ref().is_some_and(|(pin, _)| pin.is_closed()))
            .cloned()
            .collect::<Vec<_>>()
    };
    notify(TURNS.with_borrow(|turns| turns.values().flat_map(inside_closed).collect()));
}

/// Who is reading from the object.
pub fn reader(key: usize) -> Option<Rc<Strand>> {
    Some(find(key)?.borrow().holders[0].clone()?.0)
}

pub fn forget_abandoned(all: bool) {
    let is_gone = |strand: &Rc<Strand>| all || strand.is_abandoned();
    let (mut admitted, mut unpinned, mut turns) = (Vec::new(), Vec::new(), TURNS.take());
    turns.retain(|_, turn| {
        let mut turn = turn.borrow_mut();
        turn.holders.iter_mut().for_each(|holder| _ = holder.take_if(|(holder, _)| is_gone(holder)));
        turn.sharers.retain(|sharer| !is_gone(sharer));
        turn.queue.retain(|(waiter, _)| !is_gone(waiter));
        if turn.holders.iter().any(Option::is_none) {
            turn.in_both = 0;
        }
        // The task that forked is left, and so are the strands around it, which may be inside or queued.
        let entries: u32 = turn.holders.iter().flatten().map(|&(_, depth)| depth).sum();
        let inside = entries - turn.in_both + turn.sharers.len() as u32;
        turn.calls = inside as usize + turn.queue.len();
        // Too many pins do no harm: the last call to leave takes them all.
        turn.pinned.iter_mut().for_each(|pinned| pinned.1 = pinned.1.min(inside));
        admitted.extend(turn.admit());
        unpinned.extend(turn.pinned.take_if(|pinned| pinned.1 == 0));
        turn.stays()
    });
    IN_USE.set(turns.len());
    TURNS.set(turns);
    notify(admitted);
    unpinned.into_iter().for_each(|(pin, _)| pin.release());
}

pub fn reset() {
    TURNS.take();
    IN_USE.set(0);
}
