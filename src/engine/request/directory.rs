//! The working directory, which is the process's, or in a thread-safe PHP the thread's.

use super::errors;
use crate::engine::ffi;
use crate::engine::function::Function;
use crate::request_local;
use std::cell::{Cell, RefCell};
use std::{io, ptr};

#[cfg(not(php_zts))]
use crate::sys::directory::Directory as Handle;

/// A thread-safe PHP only keeps a path.
#[cfg(php_zts)]
struct Handle(std::ffi::CString);

#[cfg(php_zts)]
impl Handle {
    fn current() -> io::Result<Self> {
        // SAFETY: the engine gives null, or a C string from its allocator that is ours.
        unsafe {
            let path = ptr::NonNull::new(ffi::virtual_getcwd_ex(&mut 0)).ok_or(io::ErrorKind::NotFound)?;
            let copy = std::ffi::CStr::from_ptr(path.as_ptr()).into();
            ffi::_efree(path.as_ptr().cast());
            Ok(Self(copy))
        }
    }

    fn enter(&self) -> io::Result<()> {
        // In place of one that has been removed, relative paths must fail, and not lead into the worker's.
        const NOWHERE: &std::ffi::CStr = c"/proc/self/fdinfo";
        // SAFETY: the engine only reads the path.
        let enters = |path: &std::ffi::CStr| unsafe { ffi::virtual_chdir(path.as_ptr()) } == 0;
        if enters(&self.0) || enters(NOWHERE) { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

request_local! {
    /// Kept from when a request first has a directory of its own.
    static WORKER: RefCell<Option<Handle>> = None;
    static IS_ANNOUNCING: Cell<bool> = false;
}

/// Whether the running `chdir()` is ours, and has nothing to do.
pub fn is_announcing() -> bool {
    IS_ANNOUNCING.get()
}

/// Goes there, and tells those who remember what relative paths mean: the stat cache, and opcache,
/// which only learns of it from a call of `chdir()`.
fn enter(directory: &Handle) {
    // It fails only if the permission to search it has been taken away since.
    _ = directory.enter();
    let Some(chdir) = Function::find("chdir") else { return };
    IS_ANNOUNCING.set(true);
    errors::quietly(|| _ = chdir.handler().run_directly(chdir, &".".into()));
    IS_ANNOUNCING.set(false);
    forget_last_stat();
}

pub(super) fn forget_last_stat() {
    // SAFETY: what `clearstatcache()` does.
    unsafe { ffi::php_clear_stat_cache(false, ptr::null(), 0) };
}

fn enter_workers() {
    WORKER.with_borrow(|worker| worker.iter().for_each(enter));
}

/// That of a request. `None` stands for the worker's.
#[derive(Default)]
pub struct Directory(Option<Handle>);

impl Directory {
    pub(super) fn swap_in(&self) {
        self.0.iter().for_each(enter);
    }

    pub(super) fn swap_out(&self) {
        if self.0.is_some() {
            enter_workers();
        }
    }

    /// Call this in a request, before it changes its directory.
    pub fn keep_workers() -> io::Result<()> {
        if WORKER.with_borrow(Option::is_none) {
            WORKER.set(Some(Handle::current()?));
        }
        Ok(())
    }

    /// Call this once the request, which is in force, has changed its directory. A failure undoes that.
    pub fn note_change(&mut self) -> io::Result<()> {
        self.0 = Some(Handle::current().inspect_err(|_| self.0.as_ref().map_or_else(enter_workers, enter))?);
        Ok(())
    }

    /// As [`Self::note_change`], for the worker.
    pub fn note_workers_change() -> io::Result<()> {
        if WORKER.with_borrow(Option::is_some) {
            WORKER.set(Some(Handle::current().inspect_err(|_| enter_workers())?));
        }
        Ok(())
    }
}
