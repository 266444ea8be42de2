//! Getting a failed call out of PHP's TLS loops, which ignore what `poll` returns.

use super::body::set_errno;
use crate::call::gate;
use crate::call::streams;
use crate::call::{Call, Stop, TlsStep};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::symbol;
use libc::{c_int, c_void};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The one result of `SSL_get_error` on which PHP neither tries again nor warns.
const SSL_ERROR_ZERO_RETURN: c_int = 6;
const LARGEST_RECORD: usize = 16 * 1024;

type Ssl = *mut c_void;

struct OpenSsl {
    read: unsafe extern "C" fn(Ssl, *mut c_void, c_int) -> c_int,
    write: unsafe extern "C" fn(Ssl, *const c_void, c_int) -> c_int,
    get_error: unsafe extern "C" fn(Ssl, c_int) -> c_int,
    pending: unsafe extern "C" fn(Ssl) -> c_int,
    get_fd: unsafe extern "C" fn(Ssl) -> c_int,
    free: unsafe extern "C" fn(Ssl),
}

fn find_openssl() -> Option<OpenSsl> {
    // SAFETY: the types are those of OpenSSL's headers.
    unsafe {
        let (read, write) = (symbol(c"SSL_read")?, symbol(c"SSL_write")?);
        let (pending, get_fd) = (symbol(c"SSL_pending")?, symbol(c"SSL_get_fd")?);
        Some(OpenSsl { read, write, pending, get_fd, get_error: symbol(c"SSL_get_error")?, free: symbol(c"SSL_free")? })
    }
}

fn real() -> &'static OpenSsl {
    static REAL: ModuleLocal<OpenSsl> = ModuleLocal::new();
    REAL.get_or_init(|| find_openssl().expect("whoever calls a shim has imported its function"))
}

/// Lets `act` see the running call, unless it is a driver's, which ends by finding its socket shut.
fn with_stream_call<T>(act: impl FnOnce(Option<&Call>) -> T) -> T {
    gate::with_open(|call| act(call.filter(|call| call.driver.is_none())))
}

thread_local! {
    /// What cancelled writes had handed to OpenSSL. It has half sent that record, and would take the
    /// next write for a retry of it, and so drop that write's first bytes.
    static UNFINISHED: RefCell<FxHashMap<usize, Vec<u8>>> = RefCell::default();
}

/// Runs one read or write, unless the call has failed, and notes whether it has to be repeated.
fn step(kind: TlsStep, attempt: impl FnOnce() -> c_int, on_failed_retry: impl FnOnce()) -> c_int {
    with_stream_call(|call| {
        let Some(call) = call else {
            return attempt();
        };
        if call.check().is_err() {
            if call.tls_step.replace(Some(TlsStep::Read)) == Some(kind) {
                on_failed_retry();
            }
            return -1;
        }
        let result = attempt();
        call.tls_step.set((result <= 0).then_some(kind));
        result
    })
}

pub unsafe extern "C" fn read(ssl: Ssl, buffer: *mut c_void, length: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    step(TlsStep::Read, || unsafe { (real().read)(ssl, buffer, length) }, || {})
}

pub unsafe extern "C" fn write(ssl: Ssl, bytes: *const c_void, length: c_int) -> c_int {
    // SAFETY: the caller's connection, with its bytes or our own.
    let attempt = || unsafe {
        if let Some(record) = take_unfinished(ssl) {
            let result = (real().write)(ssl, record.as_ptr().cast(), record.len() as c_int);
            if result <= 0 {
                UNFINISHED.with_borrow_mut(|unfinished| unfinished.insert(ssl.addr(), record));
                return result;
            }
        }
        (real().write)(ssl, bytes, length)
    };
    step(TlsStep::Write, attempt, || {
        // SAFETY: the caller passes `length` bytes.
        let record = unsafe { std::slice::from_raw_parts(bytes.cast::<u8>(), LARGEST_RECORD.min(length as usize)) };
        UNFINISHED.with_borrow_mut(|unfinished| _ = unfinished.entry(ssl.addr()).or_insert_with(|| record.to_vec()));
    })
}

/// Persistent connections are closed after this thread's storage may be gone.
fn take_unfinished(ssl: Ssl) -> Option<Vec<u8>> {
    UNFINISHED.try_with(|unfinished| unfinished.borrow_mut().remove(&ssl.addr())).ok()?
}

pub unsafe extern "C" fn get_error(ssl: Ssl, result: c_int) -> c_int {
    let failure = with_stream_call(|call| call.filter(|_| result <= 0).map(|call| (call.check(), call.tls_step.get())));
    if let Some((Err(Stop::Fail(errno)), step)) = failure {
        // With `EAGAIN`, PHP leaves a stream usable; but it would take a handshake for done.
        set_errno(if errno == libc::ECANCELED && step.is_some() { libc::EAGAIN } else { errno });
        return SSL_ERROR_ZERO_RETURN;
    }
    // SAFETY: the caller's arguments, passed on.
    unsafe { (real().get_error)(ssl, result) }
}

/// `stream_select()` moves what is pending to the read buffer, into which a parked reader points.
pub unsafe extern "C" fn pending(ssl: Ssl) -> c_int {
    // Newer PHP ignores `errno`, and takes the error above for the end of the stream unless input is pending.
    let is_cancelled = |call: &Call| call.check() == Err(Stop::Fail(libc::ECANCELED)) && call.tls_step.get().is_some();
    if with_stream_call(|call| call.is_some_and(is_cancelled)) {
        return 1;
    }
    // SAFETY: the caller's argument, passed on.
    unsafe { if streams::is_peeked_for_reader(|| (real().get_fd)(ssl)) { 0 } else { (real().pending)(ssl) } }
}

pub unsafe extern "C" fn free(ssl: Ssl) {
    take_unfinished(ssl);
    // SAFETY: the caller's argument, passed on.
    unsafe { (real().free)(ssl) }
}
