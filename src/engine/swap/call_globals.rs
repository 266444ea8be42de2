//! The engine's globals on which a native call relies while it runs, and which are not switched with a Fiber.

use super::state::Swapped;
use crate::engine::{bg, eg, ffi, fg};
use std::cell::Cell;
use std::ffi::c_char;
use std::{mem, ptr};

/// Each is given with the field, if it has several, that is zero when it is not in use.
macro_rules! call_globals {
    ($($(#[$when:meta])? $name:ident: $type:ty = $globals:ident . $field:ident [$($mark:tt)*],)*) => {
        struct Saved {
            $($(#[$when])? $name: $type,)*
        }

        fn are_in_use() -> bool {
            let mut marks = 0;
            // SAFETY: plain reads of this thread's globals.
            unsafe { $($(#[$when])? { marks |= (*$globals()).$field $($mark)* as usize; })* }
            marks != 0
        }

        impl Saved {
            /// Leaves each global zero, which for all of them means "not in use".
            fn take() -> Self {
                // SAFETY: plain swaps of this thread's globals, all of which are plain C data.
                unsafe { Self { $($(#[$when])? $name: ptr::replace(&raw mut (*$globals()).$field, mem::zeroed()),)* } }
            }

            fn put_back(&self) {
                // SAFETY: plain writes of what these globals held before.
                unsafe { $($(#[$when])? { (*$globals()).$field = self.$name; })* }
            }
        }
    };
}

call_globals! {
    exception: *mut ffi::zend_object = eg.exception [],
    // Constructors such as PDO's turn warnings into exceptions.
    error_handling: ffi::zend_error_handling_t = eg.error_handling [],
    exception_class: *mut ffi::zend_class_entry = eg.exception_class [],
    waits_for_child: i32 = fg.pclose_wait [],
    wrapper_being_opened: *const c_char = fg.user_stream_current_filename [],
    wrapper_errors: *mut ffi::HashTable = fg.wrapper_errors [],
    #[cfg(php84)]
    http_headers: ffi::zval = bg.last_http_headers [.u1.type_info],
    host_buffer: *mut c_char = fg.tmp_host_buf [],
    host_buffer_length: usize = fg.tmp_host_buf_len [],
    // Hooked calls never park under these, but `await()` and the end of a scope must.
    comparison: ffi::zend_fcall_info = bg.user_compare_fci [.size],
    comparison_cache: ffi::zend_fcall_info_cache = bg.user_compare_fci_cache [.function_handler],
    serialize_lock: u32 = bg.serialize_lock [],
    serializing: ffi::_php_basic_globals__bindgen_ty_1 = bg.serialize [.level],
    unserializing: ffi::_php_basic_globals__bindgen_ty_2 = bg.unserialize [.level],
}

#[derive(Default)]
pub struct CallGlobals(Cell<Option<Saved>>);

impl CallGlobals {
    #[inline(always)]
    pub(super) fn are_in_use() -> bool {
        are_in_use()
    }

    /// Frees what code that has ended left in them.
    pub(super) fn clear() {
        if !are_in_use() {
            return;
        }
        let left = Saved::take();
        // SAFETY: the globals owned these, and nothing reads them again.
        unsafe {
            if !left.wrapper_errors.is_null() {
                ffi::zend_hash_destroy(left.wrapper_errors);
                ffi::_efree(left.wrapper_errors.cast());
            }
            #[cfg(php84)]
            drop((&raw const left.http_headers).cast::<crate::engine::Value>().read());
            libc::free(left.host_buffer.cast());
        }
    }
}

impl Swapped for CallGlobals {
    fn leave(&self) {
        self.0.set(Some(Saved::take()));
    }

    fn enter(&self) {
        self.0.take().iter().for_each(Saved::put_back);
    }
}

/// The `error_reporting` level in force, which `@` lowers. Each Fiber has its own.
#[derive(Clone, Copy)]
pub struct ErrorReporting(i32);

impl ErrorReporting {
    pub fn current() -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self(unsafe { (*eg()).error_reporting })
    }

    pub fn apply(self) {
        // SAFETY: a plain write of this thread's globals.
        unsafe { (*eg()).error_reporting = self.0 };
    }
}
