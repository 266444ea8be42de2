//! Pointing the imports of PHP and its libraries at our shims.

use super::shims;
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{PhpResult, Thrown, ffi, plumbing};
use plthook::ObjectFile;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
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

/// Libraries, by the start of their file name, and their shims. PHP itself is patched besides.
const LIBRARIES: &[(&str, &[&Shims])] = &[
    ("ftp.", &[shims::WAITS]),
    ("libcurl", &[shims::WAITS]),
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

fn loaded_libraries() -> Vec<PathBuf> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, whose name is a C string, and our own vector.
        unsafe { (*paths.cast::<Vec<PathBuf>>()).push(path((*info).dlpi_name)) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `note` expects this vector.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}

/// # Safety
/// `name` must be a C string.
unsafe fn path(name: *const libc::c_char) -> PathBuf {
    // SAFETY: the caller's promise.
    OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()).into()
}

/// PHP is the main program, or under Apache and FrankenPHP a library.
fn php(libraries: &[PathBuf]) -> plthook::Result<ObjectFile> {
    // SAFETY: fills in `info`, with a C string for the file, since the address is in a loaded object.
    let file = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(ffi::zend_fiber_switch_context as *const c_void, &mut info) != 0).then(|| path(info.dli_fname))
    };
    file.filter(|file| libraries.contains(file)).map_or_else(ObjectFile::open_main_program, ObjectFile::open_file)
}

fn apply(object: &ObjectFile, groups: &[&Shims]) -> plthook::Result<()> {
    for &(name, shim) in groups.iter().copied().flatten() {
        // SAFETY: each shim has the signature of the import that it is listed for, and stays mapped.
        match unsafe { object.replace(name, shim) } {
            Ok(mut replacement) => replacement.discard(),
            Err(error) if matches!(error.kind(), plthook::ErrorKind::FunctionNotFound) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

static PATCHED: ModuleLocal<()> = ModuleLocal::new();

/// Puts the shims in place, unless they are. It can be repeated after a failure.
pub fn patch() -> plthook::Result<()> {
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
#[inline]
pub fn require_shims() -> PhpResult {
    if PATCHED.get().is_some() {
        return Ok(());
    }
    patch().map_err(|error| {
        Thrown::error(&format!(
            "Cannot redirect PHP's system calls ({error}). That needs /proc, and a free descriptor; \
             the limit is RLIMIT_NOFILE (ulimit -n)"
        ))
    })
}

fn patch_all() -> plthook::Result<()> {
    let libraries = loaded_libraries();
    php(&libraries).and_then(|php| apply(&php, PHP)).and_then(|()| {
        libraries.iter().try_for_each(|library| {
            let name = library.file_name().unwrap_or_default().as_bytes();
            let listed = LIBRARIES.iter().find(|(start, _)| name.starts_with(start.as_bytes()));
            listed.map_or(Ok(()), |(_, groups)| apply(&ObjectFile::open_file(library)?, groups))
        })
    })
}
