//! Standing in for PHP's SAPI while one of our requests is in force.

use crate::engine::function::Function;
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Array, Frame, PhpResult, Thrown, Value, ffi, without_panic};
use std::ffi::{CStr, c_char, c_void};
use std::os::fd::RawFd;
use std::sync::Mutex;

/// The status and headers of a response.
pub struct Head {
    pub status: i64,
    pub status_line: Value,
    pub lines: Value,
}

pub trait Server {
    /// When this is false, everything goes to the real SAPI.
    fn is_serving() -> bool;
    /// PHP holds pointers into its buffers across this call, so it must not run PHP code.
    fn send_headers(head: Head);
    /// `bytes` is only valid until PHP code runs.
    fn write(bytes: &[u8]) -> PhpResult;
    fn flush() -> PhpResult;
    /// Fills `buffer`, unless the body ends first.
    fn read(buffer: &mut [u8]) -> PhpResult<usize>;
}

static mut REAL: Option<ffi::sapi_module_struct> = None;

fn real() -> &'static ffi::sapi_module_struct {
    // SAFETY: written before our callbacks were installed.
    unsafe { (*std::ptr::addr_of!(REAL)).as_ref().unwrap_unchecked() }
}

fn or_throw<T: Default>(callback: impl FnOnce() -> PhpResult<T>) -> T {
    without_panic(callback).map_err(Thrown::throw).unwrap_or_default()
}

unsafe extern "C" fn write<S: Server>(bytes: *const c_char, length: usize) -> usize {
    // SAFETY: PHP passes that many bytes.
    unsafe {
        if !S::is_serving() {
            return real().ub_write.map_or(0, |write| write(bytes, length));
        }
        or_throw(|| S::write(std::slice::from_raw_parts(bytes.cast(), length)));
    }
    length
}

unsafe extern "C" fn flush<S: Server>(context: *mut c_void) {
    if S::is_serving() {
        or_throw(S::flush);
    } else if let Some(flush) = real().flush {
        // SAFETY: passes the call on.
        unsafe { flush(context) };
    }
}

unsafe extern "C" fn read<S: Server>(buffer: *mut c_char, length: usize) -> usize {
    // SAFETY: PHP passes room for that many bytes.
    unsafe {
        if !S::is_serving() {
            return real().read_post.map_or(0, |read| read(buffer, length));
        }
        buffer.write_bytes(0, length);
        or_throw(|| S::read(std::slice::from_raw_parts_mut(buffer.cast(), length)))
    }
}

unsafe extern "C" fn accept_header<S: Server>(
    header: *mut ffi::sapi_header_struct,
    operation: ffi::sapi_header_op_enum::Type,
    headers: *mut ffi::sapi_headers_struct,
) -> i32 {
    let real = real().header_handler.filter(|_| !S::is_serving());
    // SAFETY: passes the call on.
    real.map_or(1, |handler| unsafe { handler(header, operation, headers) })
}

unsafe extern "C" fn send_headers<S: Server>(headers: *mut ffi::sapi_headers_struct) -> i32 {
    // SAFETY: PHP passes its list of headers, each of which has its length, and a C string or null.
    unsafe {
        if !S::is_serving() {
            return real().send_headers.map_or(ffi::SAPI_HEADER_DO_SEND as i32, |send| send(headers));
        }
        let elements = std::iter::successors((*headers).headers.head.as_ref(), |element| element.next.as_ref());
        let lines = elements.map(|element| {
            let header = (&raw const element.data).cast::<ffi::sapi_header_struct>().read();
            Value::from(std::slice::from_raw_parts(header.header.cast::<u8>(), header.header_len))
        });
        let line = (*headers).http_status_line;
        S::send_headers(Head {
            status: (*headers).http_response_code.into(),
            status_line: (!line.is_null()).then(|| CStr::from_ptr(line).to_bytes()).into(),
            lines: lines.collect::<Array>().into(),
        });
    }
    ffi::SAPI_HEADER_SENT_SUCCESSFULLY as i32
}

/// The filter extension keeps a copy of all input for the whole process, so it must see none.
unsafe extern "C" fn filter_input<S: Server>(
    source: i32,
    name: *const c_char,
    value: *mut *mut c_char,
    length: usize,
    new_length: *mut usize,
) -> u32 {
    let real = real().input_filter.filter(|_| !S::is_serving());
    // SAFETY: passes the call on.
    unsafe { real.unwrap_or(ffi::php_default_input_filter)(source, name, value, length, new_length) }
}

static mut REAL_INTERN: ffi::zend_string_init_interned_func_t = None;

/// The form parsers intern the names of fields, which clients choose and a worker would keep for ever.
unsafe extern "C" fn intern(text: *const c_char, length: usize, permanent: bool) -> *mut ffi::zend_string {
    let parses =
        |function: Function| !function.is_user() && matches!(function.name(), b"request_parse_body" | b"parse_str");
    let is_parsing = !permanent && Frame::with_current(|top| top.function().is_some_and(parses));
    // SAFETY: both are set. Callers expect a string that is not interned, which opcache gives them too.
    unsafe {
        let intern = if is_parsing { ffi::zend_string_init_existing_interned } else { REAL_INTERN };
        intern.unwrap_unchecked()(text, length, permanent)
    }
}

/// Puts `S` in front of the real SAPI, if it is not there yet.
pub fn install<S: Server>() {
    static INSTALLED: ModuleLocal<Mutex<bool>> = ModuleLocal::new();
    let mut installed = INSTALLED.get_or_init(Mutex::default).lock().expect("nothing here panics");
    if std::mem::replace(&mut *installed, true) {
        return;
    }
    // SAFETY: other threads see the old pointer or the new one, and the new ones find `REAL` set.
    unsafe {
        (REAL, REAL_INTERN) = (Some(ffi::sapi_module), ffi::zend_string_init_interned);
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        ffi::sapi_module.ub_write = Some(write::<S>);
        ffi::sapi_module.flush = Some(flush::<S>);
        ffi::sapi_module.read_post = Some(read::<S>);
        ffi::sapi_module.header_handler = Some(accept_header::<S>);
        ffi::sapi_module.send_headers = Some(send_headers::<S>);
        ffi::sapi_module.input_filter = Some(filter_input::<S>);
        ffi::zend_string_init_interned = Some(intern);
    }
}

/// The name of the real SAPI.
pub fn name() -> Value {
    // SAFETY: every SAPI has a name.
    unsafe { CStr::from_ptr(ffi::sapi_module.name) }.to_bytes().into()
}

/// The number of the socket on which this FPM worker accepts requests, open or not. Safe in a signal handler.
///
/// # Safety
/// Only on PHP's thread and during a request: after the last one, FPM frees its context before it clears the pointer.
pub unsafe fn fpm_listener() -> Option<RawFd> {
    // SAFETY: the name is a constant of the SAPI's. FPM's context is null or its `fcgi_request`, which starts with that.
    unsafe {
        let is_fpm = CStr::from_ptr(ffi::sapi_module.name) == c"fpm-fcgi";
        is_fpm.then(|| (*super::sg()).server_context.cast::<RawFd>().as_ref().copied())?
    }
}

/// Whether an exception is on its way, so that no PHP code can be called.
pub fn is_throwing() -> bool {
    // SAFETY: a plain read of this thread's globals.
    !unsafe { (*crate::engine::eg()).exception }.is_null()
}
