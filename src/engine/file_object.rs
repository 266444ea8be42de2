//! `SplFileObject`, whose stream never reaches PHP code.

use super::stream::StreamResource;
use super::{Class, Value, ffi};
use std::mem::{offset_of, replace};
use std::ptr;

/// One that has been opened.
pub struct FileObject<'a>(*mut ffi::spl_filesystem_object, std::marker::PhantomData<&'a Value>);

impl<'a> FileObject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        // SAFETY: the class is set at start-up, and its objects lie at the end of that struct.
        unsafe {
            let raw = object.object().filter(|_| object.is_a(Class::from_raw(ffi::spl_ce_SplFileObject)))?;
            let file = raw.byte_sub(offset_of!(ffi::spl_filesystem_object, std)).cast::<ffi::spl_filesystem_object>();
            ((*file).type_ == ffi::SPL_FS_FILE && !(*file).u.file.stream.is_null())
                .then_some(Self(file, Default::default()))
        }
    }

    pub fn stream(&self) -> Option<StreamResource> {
        // SAFETY: an opened file has its stream's resource there.
        StreamResource::of(unsafe { Value::view(&(*self.0).u.file.zresource) })
    }

    /// Makes it forget the line that it has read last, and returns that.
    pub fn take_line(&self) -> Option<Value> {
        // SAFETY: the object owns the line and its parsed form, and takes null and undefined for none.
        unsafe {
            let file = &mut (*self.0).u.file;
            ffi::zval_ptr_dtor(&mut std::ptr::replace(&raw mut file.current_zval, std::mem::zeroed()));
            let line = ptr::NonNull::new(replace(&mut file.current_line, ptr::null_mut()))?.as_ptr();
            #[cfg(php_bare_line)]
            let text = (
                Value::from(std::slice::from_raw_parts(line.cast::<u8>(), file.current_line_len)),
                ffi::_efree(line.cast()),
            )
                .0;
            #[cfg(not(php_bare_line))]
            let text = (Value::share_string(line), super::request::release(line)).0;
            Some(text)
        }
    }
}
