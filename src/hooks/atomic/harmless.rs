//! Passing quickly over the frames that are never atomic. A framework's stack is deep, and is looked at
//! before each wait.

use crate::engine::{Frame, FrameId};
use crate::request_local;
use std::cell::RefCell;

const BITS: u32 = 11;

/// See [`Frame::plain_identity`].
type Identity = (usize, usize);

request_local! {
    /// Each has one place, from which another may push it.
    static KNOWN: RefCell<Option<Box<[Identity; 1 << BITS]>>> = None;
}

#[inline(always)]
fn place((class, name): Identity) -> usize {
    ((class ^ name) as u32).wrapping_mul(0x9e37_79b9) as usize >> (u32::BITS - BITS)
}

pub fn note(frame: Frame) {
    let Some(identity) = frame.plain_identity() else { return };
    let empty = || vec![(0, 0); 1 << BITS].try_into().expect("it has that length");
    KNOWN.with_borrow_mut(|known| known.get_or_insert_with(empty)[place(identity)] = identity);
}

pub fn forget() {
    KNOWN.take();
}

/// The first of `frame` and its callers that is not known to be harmless, is one of `ends`, or is the last.
#[inline]
pub fn skip(mut frame: Frame, ends: [FrameId; 2]) -> Frame {
    KNOWN.with_borrow(|known| {
        let Some(known) = known else { return frame };
        while frame.id() != ends[0]
            && frame.id() != ends[1]
            && frame.plain_identity().is_some_and(|identity| known[place(identity)] == identity)
            && let Some(caller) = frame.caller()
        {
            frame = caller.past_repeats_of(frame, ends);
        }
        frame
    })
}
