//! Running PHP's form parsers on demand, which only PHP 8.4 and later offer themselves.

use super::{exchange, sg};
use crate::engine::tables::find_pointer;
use crate::engine::tables::string_bytes;
use crate::engine::{Array, Class, Value, eg, ffi, pg};
use std::ffi::CStr;
use std::ptr;

pub const LIMITS: [&str; 5] =
    ["max_file_uploads", "max_input_vars", "max_multipart_body_parts", "post_max_size", "upload_max_filesize"];

pub(super) fn is_limit(entry: &ffi::zend_ini_entry) -> bool {
    // SAFETY: an entry keeps its name.
    LIMITS.iter().any(|limit| limit.as_bytes() == unsafe { string_bytes(entry.name) })
}

/// The globals behind the ini settings that limit a form.
pub(super) struct Limits([i64; 3]);

impl Limits {
    pub fn current() -> Self {
        // SAFETY: plain reads of this thread's globals.
        unsafe { Self([(*sg()).post_max_size, (*pg()).max_input_vars, (*pg()).upload_max_filesize]) }
    }

    pub fn swap(&mut self) {
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            exchange! {
                self.0[0] => (*sg()).post_max_size,
                self.0[1] => (*pg()).max_input_vars,
                self.0[2] => (*pg()).upload_max_filesize,
            }
        }
    }
}

/// Sets one of the limits, which `ini_set()` refuses to do, and returns its old value.
pub fn set_limit(name: &str, value: &Value) -> Option<Value> {
    value.as_bytes().filter(|_| LIMITS.contains(&name))?;
    // SAFETY: the table holds ini entries, `value` is a string, and the engine copies it.
    unsafe {
        let entry = find_pointer::<ffi::zend_ini_entry>((*eg()).ini_directives, name)?.as_ptr();
        let old = Value::share_string((*entry).value);
        let (mode, stage) = (ffi::ZEND_INI_SYSTEM as i32, ffi::ZEND_INI_STAGE_RUNTIME as i32);
        ffi::zend_alter_ini_entry_ex((*entry).name, (*value.raw()).value.str_, mode, stage, true);
        Some(old)
    }
}

pub fn content_type() -> Option<Value> {
    // SAFETY: a C string or null.
    unsafe {
        let text = (*sg()).request_info.content_type;
        (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes().into())
    }
}

/// Parses the body as `media_type`, in lower case. Returns `[$post, $files]`, or `None` if PHP has
/// no parser for that type.
pub fn parse(media_type: &str) -> Option<Value> {
    let full_type = content_type()?;
    let full_type = full_type.as_bytes()?;
    // SAFETY: what PHP does for a POST at start-up, with arrays of our own in place of its two.
    unsafe {
        let parser = find_pointer::<ffi::sapi_post_entry>(&raw const (*sg()).known_post_content_types, media_type)?;
        (*sg()).request_info.post_entry = parser.as_ptr();
        (*sg()).request_info.content_type_dup = ffi::_estrndup(full_type.as_ptr().cast(), full_type.len());
        if let Some(read) = parser.as_ref().post_reader {
            read();
        }

        let slots = [ffi::TRACK_VARS_POST, ffi::TRACK_VARS_FILES]
            .map(|index| (&raw mut (*pg()).http_globals[index as usize]).cast::<Value>());
        let earlier = slots.map(|slot| ptr::replace(slot, Array::new().into()));
        ffi::sapi_handle_post(slots[0].cast());
        let parsed = slots.into_iter().zip(earlier).map(|(slot, earlier)| ptr::replace(slot, earlier));
        Some(parsed.collect::<Array>().into())
    }
}

/// Reads a quantity such as "2M", warning as PHP does of a malformed one.
pub fn quantity(text: &Value) -> Option<i64> {
    text.as_bytes()?;
    let mut complaint = ptr::null_mut();
    // SAFETY: `text` is a string, and a complaint is ours to release.
    unsafe {
        let quantity = ffi::zend_ini_parse_quantity((*text.raw()).value.str_, &mut complaint);
        if !complaint.is_null() {
            ffi::zend_error_zstr(ffi::E_WARNING as i32, complaint);
            super::release(complaint);
        }
        Some(quantity)
    }
}

/// Runs `code`, whose first warning is thrown as an exception of `class` instead.
pub fn throwing_warnings<T>(class: Class, code: impl FnOnce() -> T) -> T {
    // SAFETY: the engine saves its mode in `saved`, and gets it back from there.
    unsafe {
        let mut saved = std::mem::zeroed();
        ffi::zend_replace_error_handling(ffi::EH_THROW, class.raw(), &mut saved);
        let result = code();
        ffi::zend_restore_error_handling(&mut saved);
        result
    }
}
