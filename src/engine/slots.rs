//! The pointers that the engine lets us keep in each fiber and each native function.

use super::ffi;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The two pointers that we may keep in every fiber, the main one included. Both start null.
#[derive(Clone, Copy)]
pub enum Slot {
    Task,
    Call,
}

static SLOT_INDEXES: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// Returns false if other extensions have taken all the slots. For module start-up only.
pub fn reserve_slots() -> bool {
    SLOT_INDEXES.iter().all(|index| {
        // SAFETY: called at start-up, with a static name.
        let reserved = unsafe { ffi::zend_get_resource_handle(c"phaenon".as_ptr()) };
        usize::try_from(reserved).map(|reserved| index.store(reserved, Relaxed)).is_ok()
    })
}

pub(super) fn slot(slot: Slot) -> usize {
    SLOT_INDEXES[slot as usize].load(Relaxed)
}
