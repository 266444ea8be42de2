//! Resolving host names, through the system's resolver on another thread.

use super::bailout_guard::BailoutGuard;
use super::body::shim;
use super::body::{errno, set_errno};
use crate::atomic;
use crate::call::{Call, Stop};
use crate::core::{Abort, Wait};
use crate::engine::{ffi, symbol};
use crate::sys::Job;
use crate::sys::descriptor::wanting;
use libc::{addrinfo, c_char, c_int, hostent, sockaddr, socklen_t};
use std::ffi::{CStr, CString};
use std::{mem, ptr};

/// Runs `work`, which owns all it needs, on another thread. **Suspends.**
pub fn off_thread<T: Send + 'static>(call: &Call, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Stop> {
    let (current, cancellable) = (&call.caller.current, call.caller.is_cancellable());
    if !atomic::may_park(current) && !current.is_worth_blocking_for(&Wait { cancellable, ..Wait::default() }) {
        return Err(Stop::Block);
    }
    let job = Job::start(work).map(BailoutGuard::new).map_err(|error| match error.kind() {
        std::io::ErrorKind::WouldBlock => Stop::Block,
        _ => call.abort(Abort::Failed(error)),
    })?;
    loop {
        call.park(Wait { descriptors: &[wanting(job.with(Job::descriptor)?, libc::POLLIN)], ..Wait::default() })?;
        if let Some(result) = job.with(Job::take_result)? {
            return Ok(result);
        }
    }
}

/// A result of `getaddrinfo`, freed if nobody comes for it.
struct Addresses(*mut addrinfo);

// SAFETY: the list is plain heap memory with one owner.
unsafe impl Send for Addresses {}

impl Drop for Addresses {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the list came from `getaddrinfo`.
            unsafe { libc::freeaddrinfo(self.0) };
        }
    }
}

fn hints([ai_flags, ai_family, ai_socktype, ai_protocol]: [c_int; 4]) -> addrinfo {
    // SAFETY: all zeros is what the other fields of hints must be.
    addrinfo { ai_flags, ai_family, ai_socktype, ai_protocol, ..unsafe { mem::zeroed() } }
}

pub unsafe extern "C" fn getaddrinfo(
    host: *const c_char,
    service: *const c_char,
    given: *const addrinfo,
    result: *mut *mut addrinfo,
) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::getaddrinfo(host, service, given, result) };
    shim(libc::EAI_SYSTEM, native, |call| {
        // SAFETY: each argument is null or valid, and is copied at once.
        let (host, service, given) = unsafe {
            let copy = |text: *const c_char| (!text.is_null()).then(|| CString::from(CStr::from_ptr(text)));
            let given =
                given.as_ref().map(|given| [given.ai_flags, given.ai_family, given.ai_socktype, given.ai_protocol]);
            (copy(host).ok_or(Stop::Block)?, copy(service), given)
        };
        if host.to_str().is_ok_and(|host| host.parse::<std::net::IpAddr>().is_ok()) {
            return Err(Stop::Block);
        }
        let (status, error_number, mut addresses) = off_thread(call, move || {
            let (given, mut addresses) = (given.map(hints), Addresses(ptr::null_mut()));
            let (service, given) = (
                service.as_deref().map_or(ptr::null(), CStr::as_ptr),
                given.as_ref().map_or(ptr::null(), ptr::from_ref),
            );
            // SAFETY: all arguments are this job's own.
            let status = unsafe { libc::getaddrinfo(host.as_ptr(), service, given, &mut addresses.0) };
            (status, errno(), addresses)
        })?;
        // SAFETY: the caller's out-pointer, which now owns the list.
        unsafe { *result = mem::replace(&mut addresses.0, ptr::null_mut()) };
        set_errno(error_number);
        Ok(status)
    })
}

/// A result of `gethostbyname_r`, whose pointers all lead into its buffer.
struct HostEntry(hostent, Vec<u8>);

// SAFETY: the two are plain memory with one owner.
unsafe impl Send for HostEntry {}

impl HostEntry {
    /// # Safety
    /// `buffer` must be as long as ours, and as well aligned.
    unsafe fn copy_to(&self, buffer: *mut c_char) -> hostent {
        let moved = |pointer: *mut c_char| buffer.wrapping_add(pointer.addr().wrapping_sub(self.1.as_ptr().addr()));
        // SAFETY: both lists lie in the buffer, and end in null.
        unsafe {
            buffer.copy_from(self.1.as_ptr().cast(), self.1.len());
            let [h_aliases, h_addr_list] = [self.0.h_aliases, self.0.h_addr_list].map(|list| {
                let list = moved(list.cast()).cast::<*mut c_char>();
                (0..)
                    .map(|index| list.add(index))
                    .take_while(|&entry| !(*entry).is_null())
                    .for_each(|entry| *entry = moved(*entry));
                list
            });
            hostent { h_name: moved(self.0.h_name), h_aliases, h_addr_list, ..self.0 }
        }
    }
}

unsafe extern "C" {
    #[link_name = "gethostbyname_r"]
    fn find_host(
        name: *const c_char,
        host: *mut hostent,
        buffer: *mut c_char,
        length: usize,
        found: *mut *mut hostent,
        error: *mut c_int,
    ) -> c_int;
}

pub unsafe extern "C" fn gethostbyname_r(
    name: *const c_char,
    host: *mut hostent,
    buffer: *mut c_char,
    length: usize,
    found: *mut *mut hostent,
    error: *mut c_int,
) -> c_int {
    // SAFETY: the caller's out-pointer, for when the call is aborted.
    unsafe { *found = ptr::null_mut() };
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { find_host(name, host, buffer, length, found, error) };
    shim(libc::ECANCELED, native, |call| {
        // SAFETY: the caller passes a C string.
        let name = CString::from(unsafe { CStr::from_ptr(name) });
        if name.to_str().is_ok_and(|name| name.parse::<std::net::Ipv4Addr>().is_ok()) {
            return Err(Stop::Block);
        }
        // SAFETY: all arguments are this job's own.
        let (status, error_number, cause, result) = off_thread(call, move || unsafe {
            let (mut result, mut found, mut cause) = (HostEntry(mem::zeroed(), vec![0; length]), ptr::null_mut(), 0);
            let status =
                find_host(name.as_ptr(), &mut result.0, result.1.as_mut_ptr().cast(), length, &mut found, &mut cause);
            (status, errno(), cause, (!found.is_null()).then_some(result))
        })?;
        // SAFETY: the caller's out-pointers. Its buffer, like ours, comes from `malloc`.
        unsafe {
            if let Some(result) = result {
                (*host, *found) = (result.copy_to(buffer), host);
            }
            *error = cause;
        }
        set_errno(error_number);
        Ok(status)
    })
}

pub unsafe extern "C" fn getnameinfo(
    address: *const sockaddr,
    size: socklen_t,
    host: *mut c_char,
    length: socklen_t,
    service: *mut c_char,
    service_length: socklen_t,
    flags: c_int,
) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::getnameinfo(address, size, host, length, service, service_length, flags) };
    if host.is_null() || !service.is_null() || flags & libc::NI_NUMERICHOST != 0 {
        return native();
    }
    shim(libc::EAI_SYSTEM, native, |call| {
        // SAFETY: the caller passes `size` bytes.
        let address = unsafe { std::slice::from_raw_parts(address.cast::<u8>(), size as usize) }.to_vec();
        let (status, name) = off_thread(call, move || {
            let mut name = vec![0; length as usize];
            // SAFETY: all arguments are this job's own.
            (
                unsafe {
                    libc::getnameinfo(
                        address.as_ptr().cast(),
                        size,
                        name.as_mut_ptr(),
                        length,
                        ptr::null_mut(),
                        0,
                        flags,
                    )
                },
                name,
            )
        })?;
        // SAFETY: the caller's buffer is as long.
        unsafe { host.copy_from(name.as_ptr(), name.len()) };
        Ok(status)
    })
}

type Search = unsafe extern "C" fn(*mut ffi::__res_state, *const c_char, c_int, c_int, *mut u8, c_int) -> c_int;

pub unsafe extern "C" fn res_nsearch(
    state: *mut ffi::__res_state,
    name: *const c_char,
    class: c_int,
    kind: c_int,
    answer: *mut u8,
    length: c_int,
) -> c_int {
    // SAFETY: that is its type under either name; glibc dropped the underscores in 2.34.
    let Some(search) = (unsafe { symbol::<Search>(c"res_nsearch").or_else(|| symbol(c"__res_nsearch")) }) else {
        return -1;
    };
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { search(state, name, class, kind, answer, length) };
    shim(-1, native, |call| {
        // SAFETY: those are their types. They are looked up because musl lacks them.
        let (open, close) = unsafe {
            symbol::<unsafe extern "C" fn(*mut ffi::__res_state) -> c_int>(c"__res_ninit")
                .zip(symbol::<unsafe extern "C" fn(*mut ffi::__res_state)>(c"__res_nclose"))
                .ok_or(Stop::Block)?
        };
        // SAFETY: the caller passes a C string.
        let name = CString::from(unsafe { CStr::from_ptr(name) });
        // SAFETY: all arguments are this job's own. PHP, too, makes a new state for each search.
        let (size, cause, bytes) = off_thread(call, move || unsafe {
            let (mut state, mut bytes) = (mem::zeroed::<ffi::__res_state>(), vec![0; length as usize]);
            if open(&mut state) != 0 {
                return (-1, state.res_h_errno, bytes);
            }
            let size = search(&mut state, name.as_ptr(), class, kind, bytes.as_mut_ptr(), length);
            close(&mut state);
            (size, state.res_h_errno, bytes)
        })?;
        // SAFETY: the caller's state, and its buffer, which is as long.
        unsafe {
            (*state).res_h_errno = cause;
            answer.copy_from(bytes.as_ptr(), bytes.len());
        }
        Ok(size)
    })
}
