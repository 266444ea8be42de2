//! Passing quickly over the frames that are never atomic. A framework's stack is deep, and is looked at
//! before each wait.

use crate::engine::{Frame, FrameId};
use crate::request_local;
use std::cell::RefCell;

const BITS: u32 = 10;

/// See [`Frame::plain_identity`].
type Identity = (usize, usize);

/// That of a closure outside any class, which no rule can name.
const NAMELESS: Identity = (0, 0);

/// A place holds the last two that came to it, so that the frames of one stack seldom push each other out.
type Table = Option<Box<[[Identity; 2]; 1 << BITS]>>;

request_local! {
    static KNOWN: RefCell<Table> = None;
}

#[inline(always)]
fn place((class, name): Identity) -> usize {
    ((class ^ name) as u32).wrapping_mul(0x9e37_79b9) as usize >> (u32::BITS - BITS)
}

pub fn note(frame: Frame) {
    let Some(identity) = frame.plain_identity() else { return };
    let empty = || vec![[NAMELESS; 2]; 1 << BITS].try_into().expect("it has that length");
    KNOWN.with_borrow_mut(|known| {
        let pair = &mut known.get_or_insert_with(empty)[place(identity)];
        if !pair.contains(&identity) {
            *pair = [identity, pair[0]];
        }
    });
}

pub fn forget() {
    KNOWN.take();
}

/// Whether the function of `frame` is known to be harmless. That says nothing of what has called it.
#[inline(always)]
pub fn is_known(frame: Frame) -> bool {
    KNOWN.with_borrow(|known| is_among(known, frame))
}

#[inline(always)]
fn is_among(known: &Table, frame: Frame) -> bool {
    frame.plain_identity().is_some_and(|identity| {
        known.as_ref().is_some_and(|known| known[place(identity)].contains(&identity)) || identity == NAMELESS
    })
}

/// The first of `frame` and its callers that is not known to be harmless, is `end`, or is the last. No native frame is.
#[inline(always)]
pub fn skip(mut frame: Frame, end: FrameId) -> Frame {
    KNOWN.with_borrow(
        #[inline(always)]
        |known| {
            while frame.id() != end
                && frame.is_called_by_expression()
                && is_among(known, frame)
                && let Some(caller) = frame.caller()
            {
                frame = caller.past_repeats_of(frame, end);
            }
            frame
        },
    )
}
