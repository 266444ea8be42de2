//! Engine globals that belong to the code that is running, yet are not switched with a Fiber.

use super::{bg, eg, ffi, fg};
use std::ffi::c_char;
use std::{mem, ptr};

macro_rules! ambient {
    ($($(#[$when:meta])? $name:ident: $type:ty = $globals:ident . $field:ident,)*) => {
        /// Those globals, set aside while other code runs. Dropping this puts them back.
        pub struct Ambient {
            $($(#[$when])? $name: $type,)*
        }

        impl Ambient {
            /// Leaves each global zero, which for all of them means "not in use".
            #[inline]
            pub fn set_aside() -> Self {
                // SAFETY: plain swaps of this thread's globals, all of which are plain C data.
                unsafe { Self { $($(#[$when])? $name: ptr::replace(&raw mut (*$globals()).$field, mem::zeroed()),)* } }
            }

            #[inline]
            fn put_back(&self) {
                // SAFETY: plain writes of what these globals held before.
                unsafe { $($(#[$when])? { (*$globals()).$field = self.$name; })* }
            }
        }
    };
}

ambient! {
    exception: *mut ffi::zend_object = eg.exception,
    thrown_at: *const ffi::zend_op = eg.opline_before_exception,
    // Constructors such as PDO's turn warnings into exceptions.
    error_handling: ffi::zend_error_handling_t = eg.error_handling,
    exception_class: *mut ffi::zend_class_entry = eg.exception_class,
    waits_for_child: i32 = fg.pclose_wait,
    wrapper_being_opened: *const c_char = fg.user_stream_current_filename,
    wrapper_errors: *mut ffi::HashTable = fg.wrapper_errors,
    #[cfg(php84)]
    http_headers: ffi::zval = bg.last_http_headers,
    host_buffer: *mut c_char = fg.tmp_host_buf,
    host_buffer_length: usize = fg.tmp_host_buf_len,
    // Hooked calls never park under these, but `await()` and the end of a scope must.
    comparison: ffi::zend_fcall_info = bg.user_compare_fci,
    comparison_cache: ffi::zend_fcall_info_cache = bg.user_compare_fci_cache,
    serialize_lock: u32 = bg.serialize_lock,
    serializing: ffi::_php_basic_globals__bindgen_ty_1 = bg.serialize,
    unserializing: ffi::_php_basic_globals__bindgen_ty_2 = bg.unserialize,
}

impl Drop for Ambient {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the globals own what code that has ended left in them, and nothing reads that again.
        unsafe {
            if !(*fg()).wrapper_errors.is_null() {
                ffi::zend_hash_destroy((*fg()).wrapper_errors);
                ffi::_efree((*fg()).wrapper_errors.cast());
            }
            #[cfg(php84)]
            drop((&raw const (*bg()).last_http_headers).cast::<super::Value>().read());
            if !(*fg()).tmp_host_buf.is_null() {
                libc::free((*fg()).tmp_host_buf.cast());
            }
        }
        self.put_back();
    }
}

/// The `error_reporting` level in force, which `@` lowers. Each Fiber has its own.
#[derive(Clone, Copy)]
pub struct ErrorReporting(i32);

impl ErrorReporting {
    #[inline]
    pub fn current() -> Self {
        // SAFETY: a plain read of this thread's globals.
        Self(unsafe { (*eg()).error_reporting })
    }

    #[inline]
    pub fn apply(self) {
        // SAFETY: a plain write of this thread's globals.
        unsafe { (*eg()).error_reporting = self.0 };
    }
}
