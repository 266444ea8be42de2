//! Constant keys, for the lookups that each request or switch makes in the engine's tables.

use super::ffi;
use super::value::string_bytes;
use std::ffi::CStr;

/// A string key whose hash is worked out at compile time.
#[derive(Clone, Copy)]
pub struct Key {
    pub text: &'static str,
    hash: ffi::zend_ulong,
}

impl Key {
    /// `text` must be ASCII: the engine's hash of other bytes depends on the processor, as do its tables with 32 bits.
    pub const fn new(text: &'static str) -> Self {
        assert!(text.is_ascii() && usize::BITS == 64);
        let (mut hash, mut index): (ffi::zend_ulong, _) = (5381, 0);
        while index < text.len() {
            hash = hash.wrapping_mul(33).wrapping_add(text.as_bytes()[index] as _);
            index += 1;
        }
        Self { text, hash: hash | 1 << (ffi::zend_ulong::BITS - 1) }
    }

    pub const fn of_c_text(text: &'static CStr) -> Self {
        let Ok(text) = text.to_str() else { panic!("a key is ASCII") };
        Self::new(text)
    }

    /// The entry, or null.
    ///
    /// # Safety
    /// `table` must be valid.
    #[inline(always)]
    pub(super) unsafe fn find(self, table: *const ffi::HashTable) -> *mut ffi::zval {
        // SAFETY: every table, a packed one too, has the heads of its chains in front of its entries.
        unsafe {
            let entries = (*table).__bindgen_anon_1.arData;
            let mut index = *entries.cast::<u32>().offset((self.hash as u32 | (*table).nTableMask) as i32 as isize);
            let found = loop {
                if index == u32::MAX {
                    break std::ptr::null_mut();
                }
                let entry = entries.add(index as usize);
                let key = (*entry).key;
                if (*entry).h == self.hash && !key.is_null() && string_bytes(key) == self.text.as_bytes() {
                    break &raw mut (*entry).val;
                }
                index = (*entry).val.u2.next;
            };
            debug_assert_eq!(found, ffi::zend_hash_str_find(table, self.text.as_ptr().cast(), self.text.len()));
            found
        }
    }
}
