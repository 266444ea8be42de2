//! The session that is in force.

use super::extensions::session_globals;
use crate::engine::ffi;

pub fn is_active() -> bool {
    // SAFETY: a plain read of this thread's globals.
    session_globals().is_some_and(|session| unsafe { (*session).session_status } == ffi::php_session_active)
}

/// The id of the session that is being opened, or is active.
pub fn id() -> Option<Vec<u8>> {
    // SAFETY: the globals hold a string or null, which is copied at once.
    let id = unsafe { (*session_globals()?).id };
    // SAFETY: as above.
    (!id.is_null()).then(|| unsafe { crate::engine::tables::string_bytes(id) }.to_vec())
}

/// Whether a method of a user's save handler is running.
pub fn is_in_save_handler() -> bool {
    // SAFETY: a plain read of this thread's globals.
    session_globals().is_some_and(|session| unsafe { (*session).in_save_handler })
}

/// Closes the session without writing it, as `session_abort()` does.
pub fn abort() {
    let Some(session) = session_globals().filter(|_| is_active()) else {
        return;
    };
    // SAFETY: an active session has a save handler, which is open if it has data or is a user's.
    unsafe {
        if (!(*session).mod_data.is_null() || (*session).mod_user_implemented)
            && let Some(close) = (*(*session).mod_).s_close
        {
            _ = close(&raw mut (*session).mod_data);
        }
        (*session).session_status = ffi::php_session_none;
    }
}
