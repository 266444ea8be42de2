//! The globals of an extension, on which a call relies across its waits as if no other code could run.

use super::state::Swapped;
use crate::engine::{extension, ffi, pg, settings};
use std::cell::Cell;

struct Cells<T> {
    place: *mut T,
    /// What other code sees there.
    shared: Cell<T>,
    /// What the call has put there, while other code runs.
    own: Cell<Option<T>>,
    /// Whether other code has changed it under the call, which will restore the older value.
    is_outdated: Cell<bool>,
}

/// Memory in which a call sets some values, and restores them as it returns. Other code sees none of those,
/// and what it changes stays changed. This needs no knowledge of the layout.
pub struct Overlay<T: Copy>(Vec<Cells<T>>);

impl<T: Copy> Overlay<T> {
    /// # Safety
    /// The `count` values at `first` must stay valid for this request.
    unsafe fn over(first: *mut T, count: usize) -> Self {
        let cells = |place: *mut T| Cells {
            place,
            // SAFETY: the caller's promise.
            shared: unsafe { *place }.into(),
            own: None.into(),
            is_outdated: false.into(),
        };
        Self((0..count).map(|index| cells(first.wrapping_add(index))).collect())
    }

    /// For when the call has returned.
    pub fn finish(&self) {
        // SAFETY: see `over`.
        self.0.iter().filter(|it| it.is_outdated.get()).for_each(|it| unsafe { *it.place = it.shared.get() });
    }
}

impl Overlay<usize> {
    /// SOAP does not say where its globals are, but a setting that it keeps in them does.
    pub fn of_soap() -> Self {
        // After that setting come the cache, and the client's encoding, class map and features.
        const WORDS_FROM_SETTING: usize = 5;
        // SAFETY: see above. The globals hold pointers, so are aligned.
        settings::place(c"soap.wsdl_cache_limit").map_or(Self(Vec::new()), |(globals, offset)| unsafe {
            Self::over(globals.cast(), offset / size_of::<usize>() + WORDS_FROM_SETTING)
        })
    }
}

impl Overlay<bool> {
    pub fn of_allow_url_fopen() -> Self {
        // SAFETY: a field of this thread's globals.
        unsafe { Self::over(&raw mut (*pg()).allow_url_fopen, 1) }
    }
}

impl<T: Copy + PartialEq + 'static> Swapped for Overlay<T> {
    fn leave(&self) {
        for cells in &self.0 {
            // SAFETY: see `over`.
            let found = unsafe { cells.place.replace(cells.shared.get()) };
            cells.own.set(Some(found).filter(|&found| found != cells.shared.get()));
        }
    }

    fn enter(&self) {
        for cells in &self.0 {
            // SAFETY: see `over`.
            let found = unsafe { *cells.place };
            let has_changed = cells.shared.replace(found) != found;
            if let Some(own) = cells.own.take() {
                cells.is_outdated.update(|was| was || has_changed);
                // SAFETY: as above.
                unsafe { *cells.place = own };
            }
        }
    }
}

type Message = (*mut std::ffi::c_void, i64);

/// The error that ext-amqp notes, and throws only after it has closed the channel.
pub struct AmqpError(*mut [usize; 2], Cell<Message>);

impl AmqpError {
    pub fn find() -> Option<Self> {
        extension("amqp").map(|(_, globals)| Self(globals.cast(), Cell::default()))
    }

    fn replace(&self, (message, code): Message) -> Message {
        // SAFETY: the extension's globals start with the message and the code.
        let [message, code] = unsafe { self.0.replace([message.expose_provenance(), code as usize]) };
        (std::ptr::with_exposed_provenance_mut(message), code as i64)
    }
}

impl Swapped for AmqpError {
    fn leave(&self) {
        self.1.set(self.replace(Message::default()));
    }

    fn enter(&self) {
        let (of_others, _) = self.replace(self.1.take());
        if !of_others.is_null() {
            // SAFETY: the globals owned it, and a call that still needs its message has taken that along.
            unsafe { ffi::_efree(of_others) };
        }
    }
}
