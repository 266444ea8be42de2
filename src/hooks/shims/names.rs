//! Resolving host names, through the system's resolver on another thread.

use super::poll::wanting;
use super::shim;
use crate::hooks::call::{Call, Stop};
use crate::hooks::may_park;
use crate::reactor::Job;
use crate::scheduler::{Abort, Wait};
use libc::{addrinfo, c_char, c_int};
use std::ffi::{CStr, CString};
use std::{mem, ptr};

/// Runs `work`, which owns all it needs, on another thread. **Suspends.**
pub fn off_thread<T: Send + 'static>(call: &Call, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Stop> {
    if !may_park(call.here) {
        return Err(Stop::Block);
    }
    let job = Job::start(work).map_err(|error| call.abort(Abort::Failed(error)))?;
    loop {
        call.park(Wait { descriptors: &[wanting(job.bell(), libc::POLLIN)], ..Wait::default() })?;
        if let Some(result) = job.take_result() {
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
        let (status, errno, mut addresses) = off_thread(call, move || {
            let (given, mut addresses) = (given.map(hints), Addresses(ptr::null_mut()));
            let (service, given) = (
                service.as_deref().map_or(ptr::null(), CStr::as_ptr),
                given.as_ref().map_or(ptr::null(), ptr::from_ref),
            );
            // SAFETY: all arguments are this job's own.
            let status = unsafe { libc::getaddrinfo(host.as_ptr(), service, given, &mut addresses.0) };
            (status, super::errno(), addresses)
        })?;
        // SAFETY: the caller's out-pointer, which now owns the list.
        unsafe { *result = mem::replace(&mut addresses.0, ptr::null_mut()) };
        super::set_errno(errno);
        Ok(status)
    })
}
