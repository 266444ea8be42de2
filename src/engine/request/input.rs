//! `php://input` streams that stay with the request that opened them.
//!
//! PHP's own read from whichever request is in force, and point to a body that they do not own.

use crate::engine::lifetimes::ModuleLocal;
use crate::engine::tables::find_pointer;
use crate::engine::{PhpResult, Thrown, ffi, without_panic};
use std::ffi::{CStr, c_char};
use std::{mem, ptr};

/// Streams are named by their address.
pub trait Owners {
    /// Says whether the stream that has just been opened has an owner.
    fn adopt(stream: usize) -> bool;
    /// Runs `operation` with the owner's request in force, unless that is gone.
    fn operate(stream: usize, operation: &mut dyn FnMut()) -> PhpResult;
    fn release(stream: usize);
}

// SAFETY: null pointers. `intercept` and `open` fill these in before anything reads them.
static mut WRAPPER: (ffi::php_stream_wrapper, ffi::php_stream_wrapper_ops) = unsafe { mem::zeroed() };
static mut REAL_WRAPPER: *const ffi::php_stream_wrapper_ops = ptr::null();
static OPERATIONS: ModuleLocal<Operations> = ModuleLocal::new();

struct Operations {
    real: ffi::php_stream_ops,
    ours: ffi::php_stream_ops,
}

// SAFETY: pointers to functions and to a static label.
unsafe impl Sync for Operations {}

fn real() -> &'static ffi::php_stream_ops {
    &OPERATIONS.get().expect("set when the stream was opened").real
}

fn operate<O: Owners, T>(stream: *mut ffi::php_stream, mut result: T, operation: impl Fn() -> Option<T>) -> T {
    let mut run = || operation().into_iter().for_each(|done| result = done);
    without_panic(|| O::operate(stream.addr(), &mut run)).unwrap_or_else(Thrown::throw);
    result
}

unsafe extern "C" fn read<O: Owners>(stream: *mut ffi::php_stream, buffer: *mut c_char, length: usize) -> isize {
    // SAFETY: passes the call on.
    operate::<O, _>(stream, -1, || real().read.map(|read| unsafe { read(stream, buffer, length) }))
}

unsafe extern "C" fn seek<O: Owners>(stream: *mut ffi::php_stream, offset: i64, whence: i32, new: *mut i64) -> i32 {
    // SAFETY: passes the call on.
    operate::<O, _>(stream, -1, || real().seek.map(|seek| unsafe { seek(stream, offset, whence, new) }))
}

unsafe extern "C" fn close<O: Owners>(stream: *mut ffi::php_stream, close_handle: i32) -> i32 {
    // SAFETY: passes the call on.
    let result = real().close.map_or(0, |close| unsafe { close(stream, close_handle) });
    O::release(stream.addr());
    result
}

unsafe extern "C" fn open<O: Owners>(
    wrapper: *mut ffi::php_stream_wrapper,
    path: *const c_char,
    mode: *const c_char,
    options: i32,
    opened: *mut *mut ffi::zend_string,
    context: *mut ffi::php_stream_context,
) -> *mut ffi::php_stream {
    // SAFETY: passes the call on. Our operations differ from the stream's own only by wrapping them.
    unsafe {
        let stream = (*REAL_WRAPPER).stream_opener.unwrap_unchecked()(wrapper, path, mode, options, opened, context);
        let is_input = CStr::from_ptr(path).to_bytes().eq_ignore_ascii_case(b"php://input");
        if is_input && !stream.is_null() && O::adopt(stream.addr()) {
            let real = *(*stream).ops;
            let ours =
                ffi::php_stream_ops { read: Some(read::<O>), seek: Some(seek::<O>), close: Some(close::<O>), ..real };
            (*stream).ops = &OPERATIONS.get_or_init(|| Operations { real, ours }).ours;
        }
        stream
    }
}

/// Registers a copy of the `php://` wrapper that tells `O` of input streams. For start-up only.
pub fn intercept<O: Owners>() {
    // SAFETY: start-up has one thread, and the table holds wrappers.
    unsafe {
        let table = ffi::php_stream_get_url_stream_wrappers_hash_global();
        let Some(real) = find_pointer::<ffi::php_stream_wrapper>(table, "php") else {
            return;
        };
        let real = real.read();
        REAL_WRAPPER = real.wops;
        WRAPPER = (
            ffi::php_stream_wrapper { wops: &raw const WRAPPER.1, ..real },
            ffi::php_stream_wrapper_ops { stream_opener: Some(open::<O>), ..*real.wops },
        );
        (*ffi::zend_hash_str_find(table, c"php".as_ptr(), 3)).value.ptr = (&raw mut WRAPPER.0).cast();
    }
}
