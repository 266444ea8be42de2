//! Reading the engine's strings and tables.

use super::ffi;
use std::ptr::NonNull;

/// # Safety
/// `string` must stay valid and unchanged for `'a`.
pub(super) unsafe fn string_bytes<'a>(string: *const ffi::zend_string) -> &'a [u8] {
    // SAFETY: a zend_string holds `len` bytes from `val`.
    unsafe { std::slice::from_raw_parts((&raw const (*string).val).cast(), (*string).len) }
}

/// The pointer stored under `key`.
///
/// # Safety
/// `table` must be valid and hold pointers to `T`.
pub(super) unsafe fn find_pointer<T>(table: *const ffi::HashTable, key: &str) -> Option<NonNull<T>> {
    // SAFETY: the caller's promise.
    unsafe { NonNull::new(find_entry(table, key).as_ref()?.value.ptr.cast()) }
}

/// # Safety
/// `attributes` must be null or a table of attributes.
pub(super) unsafe fn has_attribute(attributes: *mut ffi::HashTable, name: &str) -> bool {
    // SAFETY: the caller's promise.
    !attributes.is_null()
        && !unsafe { ffi::zend_get_attribute_str(attributes, name.as_ptr().cast(), name.len()) }.is_null()
}

/// The pointers in one of the engine's tables, with their keys.
///
/// # Safety
/// `table` must hold pointers to `T` under string keys, and not change during the walk.
pub(super) unsafe fn pointers<T>(table: *const ffi::HashTable) -> impl Iterator<Item = (&'static [u8], *mut T)> {
    // SAFETY: the caller's promise; deleted buckets are skipped.
    unsafe {
        (0..(*table).nNumUsed as usize)
            .map(move |index| &*(*table).__bindgen_anon_1.arData.add(index))
            .filter(|bucket| bucket.val.u1.type_info != ffi::IS_UNDEF)
            .map(|bucket| (string_bytes(bucket.key), bucket.val.value.ptr.cast()))
    }
}

/// The entry under `key`, or null.
///
/// # Safety
/// `table` must be valid.
pub(super) unsafe fn find_entry(table: *const ffi::HashTable, key: &str) -> *mut ffi::zval {
    // SAFETY: the caller's promise.
    unsafe { ffi::zend_hash_str_find(table, key.as_ptr().cast(), key.len()) }
}
