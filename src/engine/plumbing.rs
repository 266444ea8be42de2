//! Standing between PHP and its files, its pipes and its own output.

use super::ffi;
use super::stream::Stream;
use std::ffi::c_char;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Stands between PHP and the system calls of its file and pipe streams.
pub trait Plumbing {
    /// Whether `native`, which reads, may be called now.
    fn before_read(stream: Stream) -> bool;
    /// Writes `bytes` through `native`, in as many parts as it likes.
    fn write(stream: Stream, bytes: &[u8], native: &dyn Fn(&[u8]) -> isize) -> isize;
}

/// Routes all file and pipe streams through `P`. Calls after the first do nothing.
pub fn intercept_plain_streams<P: Plumbing>() {
    static mut READ: Option<unsafe extern "C" fn(*mut ffi::php_stream, *mut c_char, usize) -> isize> = None;
    static mut WRITE: Option<unsafe extern "C" fn(*mut ffi::php_stream, *const c_char, usize) -> isize> = None;

    unsafe extern "C" fn read<P: Plumbing>(stream: *mut ffi::php_stream, buffer: *mut c_char, length: usize) -> isize {
        // SAFETY: PHP passes a valid stream and buffer, and `READ` was set before this was installed.
        unsafe {
            let may_read = P::before_read(Stream(NonNull::new_unchecked(stream), PhantomData));
            READ.filter(|_| may_read).map_or(-1, |read| read(stream, buffer, length))
        }
    }
    unsafe extern "C" fn write<P: Plumbing>(
        stream: *mut ffi::php_stream,
        bytes: *const c_char,
        length: usize,
    ) -> isize {
        // SAFETY: PHP passes a valid stream and bytes, and `WRITE` was set before this was installed.
        unsafe {
            let native = |part: &[u8]| WRITE.map_or(-1, |write| write(stream, part.as_ptr().cast(), part.len()));
            let bytes = if length == 0 { &[] } else { std::slice::from_raw_parts(bytes.cast(), length) };
            P::write(Stream(NonNull::new_unchecked(stream), PhantomData), bytes, &native)
        }
    }
    // SAFETY: PHP leaves this table writable for such use. Other threads see either pointer.
    unsafe {
        // The table outlasts a restart of the module, unless PHP's own library is reloaded too.
        if ffi::php_stream_stdio_ops.read.map(|installed| installed as *const ()) == Some(read::<P> as *const ()) {
            return;
        }
        (READ, WRITE) = (ffi::php_stream_stdio_ops.read, ffi::php_stream_stdio_ops.write);
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        ffi::php_stream_stdio_ops.read = Some(read::<P>);
        ffi::php_stream_stdio_ops.write = Some(write::<P>);
    }
}

/// Stands around the SAPI while it sends output or headers.
pub trait OutputGuard {
    fn around<T>(send: impl FnOnce() -> T) -> T;
}

/// Routes the SAPI's output through `G`. For start-up only.
pub fn intercept_output<G: OutputGuard>() {
    static mut WRITE: Option<unsafe extern "C" fn(*const c_char, usize) -> usize> = None;
    static mut SEND_HEADERS: Option<unsafe extern "C" fn(*mut ffi::sapi_headers_struct) -> i32> = None;

    unsafe extern "C" fn write<G: OutputGuard>(bytes: *const c_char, length: usize) -> usize {
        // SAFETY: passes PHP's arguments on to the SAPI's own function.
        G::around(|| unsafe { WRITE.map_or(0, |write| write(bytes, length)) })
    }
    unsafe extern "C" fn send_headers<G: OutputGuard>(headers: *mut ffi::sapi_headers_struct) -> i32 {
        // SAFETY: passes PHP's argument on to the SAPI's own function.
        G::around(|| unsafe { SEND_HEADERS.map_or(0, |send| send(headers)) })
    }
    // SAFETY: start-up has one thread.
    unsafe {
        (WRITE, SEND_HEADERS) = (ffi::sapi_module.ub_write, ffi::sapi_module.send_headers);
        ffi::sapi_module.ub_write = WRITE.and(Some(write::<G> as _));
        ffi::sapi_module.send_headers = SEND_HEADERS.and(Some(send_headers::<G> as _));
    }
}
