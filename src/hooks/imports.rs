//! Pointing the imports of PHP and its libraries at our shims.

use super::shims;
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{PhpResult, Thrown, ffi, plumbing};
use crate::sys::linking;
use std::ffi::c_void;
use std::io;
use std::sync::Mutex;

/// An import's name, and what to put in its place.
pub type Shims = [(&'static str, *const c_void)];

/// `shims![poll = descriptors::poll, ...]`
#[macro_export]
macro_rules! shims {
    ($($name:ident = $shim:path),* $(,)?) => {
        &[$((stringify!($name), $shim as *const std::ffi::c_void)),*]
    };
}

/// Libraries, by the start of their file name, and their shims. Of two for one import, the first is taken.
/// PHP itself is patched besides.
const LIBRARIES: &[(&str, &[&Shims])] = &[
    ("ftp.", &[shims::WAITS]),
    ("libcurl", &[shims::CURL, shims::WAITS]),
    ("liblber", &[shims::CLIENT, shims::BLOCKING_CLIENT]),
    ("libldap", &[shims::CLIENT]),
    ("libmemcached.", &[shims::CLIENT, shims::NAMES]),
    ("libmongoc", &[shims::CLIENT, shims::NAMES, shims::MONGODB]),
    ("libpq", &[shims::CLIENT, shims::NAMES]),
    ("librabbitmq", &[shims::CLIENT, shims::NAMES]),
    ("libsqlite3", &[shims::SQLITE]),
    ("memcached.", &[shims::WAITS]),
    ("mongodb.", &[shims::CLIENT, shims::NAMES, shims::MONGODB]),
    ("mysqlnd.", &[shims::WAITS]),
    ("openssl.", &[shims::WAITS, shims::TLS]),
    ("pcntl.", &[shims::WAITS, shims::PCNTL]),
    ("pdo_pgsql.", &[shims::WAITS]),
    ("pgsql.", &[shims::WAITS]),
    ("redis.", &[shims::WAITS]),
    ("sockets.", &[shims::WAITS, shims::EXT_SOCKETS]),
    ("sysvmsg.", &[shims::SYSTEM_V]),
    ("sysvsem.", &[shims::SYSTEM_V]),
];
const PHP: &[&Shims] = &[shims::WAITS, shims::TLS, shims::PCNTL, shims::SYSTEM_V, shims::PHP_ONLY];

static PATCHED: ModuleLocal<()> = ModuleLocal::new();

/// Puts the shims in place, unless they are. It can be repeated after a failure.
pub fn patch() -> io::Result<()> {
    static PATCHING: Mutex<()> = Mutex::new(());
    let _one_thread_at_a_time = PATCHING.lock();
    if PATCHED.get().is_none() {
        patch_all()?;
        plumbing::intercept_plain_streams::<shims::Pipes>();
        PATCHED.get_or_init(|| ());
    }
    Ok(())
}

/// Fails while the shims cannot be put in place: tasks that block could wait for each other for ever.
#[inline(always)]
pub fn require_shims() -> PhpResult {
    if PATCHED.get().is_some() { Ok(()) } else { patch_or_throw() }
}

#[cold]
fn patch_or_throw() -> PhpResult {
    patch().map_err(|error| Thrown::error(&format!("Cannot redirect PHP's system calls: mprotect() failed: {error}")))
}

fn patch_all() -> io::Result<()> {
    linking::for_each_object(|object| {
        // PHP is the main program, or under Apache and FrankenPHP a library.
        let is_php = object.contains(ffi::zend_fiber_switch_context as *const () as usize);
        let listed = LIBRARIES.iter().find(|(start, _)| object.file_name().starts_with(start.as_bytes()));
        let Some(groups) = is_php.then_some(PHP).or(listed.map(|&(_, groups)| groups)) else { return Ok(()) };
        // SAFETY: each shim has the signature of the import that it is listed for, and stays mapped.
        unsafe { object.redirect(groups.iter().copied().flatten().copied().collect()) }
    })
}
