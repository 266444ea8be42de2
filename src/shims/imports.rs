//! Pointing the imports of PHP and its libraries at our shims.

use super::{
    closing, curl, datagrams, fifos, files, lock, names, pipes, poll, process, signals, sleep, socket, stacks,
    system_v, tls, waitid,
};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{PhpResult, Thrown, ffi, plumbing};
use crate::sys::linking;
use std::ffi::c_void;
use std::io;
use std::sync::Mutex;

/// An import's name, and what to put in its place.
type Shims = [(&'static str, *const c_void)];

/// `shims![poll = descriptors::poll, ...]`
macro_rules! shims {
    ($($name:ident = $shim:path),* $(,)?) => {
        &[$((stringify!($name), $shim as *const std::ffi::c_void)),*]
    };
}

const WAITS: &Shims = shims![
    poll = poll::poll,
    __poll_chk = poll::poll,
    select = poll::select,
    close = closing::close,
    recv = socket::recv,
    send = socket::send,
    recvfrom = datagrams::recvfrom,
    recvmsg = datagrams::recvmsg,
    sendto = datagrams::sendto,
    sendmsg = datagrams::sendmsg,
    accept = socket::accept,
    accept4 = socket::accept4,
    connect = socket::connect,
    sleep = sleep::sleep,
    usleep = sleep::usleep,
    nanosleep = sleep::nanosleep,
    flock = lock::flock,
    sigprocmask = process::sigprocmask,
    wait = process::wait,
    wait3 = process::wait3,
    wait4 = process::wait4,
    waitpid = process::waitpid,
    getaddrinfo = names::getaddrinfo,
];

const PCNTL: &Shims = shims![
    sigtimedwait = signals::sigtimedwait,
    sigwaitinfo = signals::sigwaitinfo,
    syscall = waitid::syscall,
    waitid = waitid::waitid,
];

const SYSTEM_V: &Shims = shims![msgrcv = system_v::msgrcv, msgsnd = system_v::msgsnd, semop = system_v::semop];

/// A client library is also reached by calls that take no lock on its connection, such as those of a large
/// object's stream or of a session handler. It waits only under its driver.
const CLIENT: &Shims = shims![
    poll = poll::poll_for_driver,
    __poll_chk = poll::poll_for_driver,
    send = socket::send,
    close = closing::close,
    connect = socket::connect,
];

const CURL: &Shims = shims![poll = curl::poll, __poll_chk = curl::poll, sigaction = curl::sigaction];

const SQLITE: &Shims = shims![nanosleep = sleep::nanosleep_for_driver, usleep = sleep::usleep_for_driver];

const NAMES: &Shims = shims![getaddrinfo = names::getaddrinfo];

/// For one that reads and writes blocking sockets as files.
const BLOCKING_CLIENT: &Shims = shims![read = socket::read_for_driver, write = socket::write_for_driver];

/// libmongoc looks for a server until its own timeout, whatever fails, and must not spin meanwhile.
const MONGODB: &Shims = shims![usleep = sleep::usleep_to_the_end];

const EXT_SOCKETS: &Shims = shims![write = socket::write];

const TLS: &Shims = shims![
    SSL_read = tls::read,
    SSL_write = tls::write,
    SSL_get_error = tls::get_error,
    SSL_pending = tls::pending,
    SSL_free = tls::free,
];

const PHP_ONLY: &Shims = shims![
    gethostbyname_r = names::gethostbyname_r,
    getnameinfo = names::getnameinfo,
    res_nsearch = names::res_nsearch,
    __res_nsearch = names::res_nsearch,
    popen = process::popen,
    pclose = process::pclose,
    fclose = closing::fclose,
    open = fifos::open,
    open64 = fifos::open,
    read = files::read,
    write = files::write,
    fsync = files::fsync,
    fdatasync = files::fdatasync,
    mmap = stacks::mmap,
    mmap64 = stacks::mmap,
    mprotect = stacks::mprotect,
    munmap = stacks::munmap,
];

/// Libraries, by the start of their file name, and their shims. Of two for one import, the first is taken.
/// PHP itself is patched besides.
const LIBRARIES: &[(&str, &[&Shims])] = &[
    ("ftp.", &[WAITS]),
    ("libcurl", &[CURL, WAITS]),
    ("liblber", &[CLIENT, BLOCKING_CLIENT]),
    ("libldap", &[CLIENT]),
    ("libmemcached.", &[CLIENT, NAMES]),
    ("libmongoc", &[CLIENT, NAMES, MONGODB]),
    ("libpq", &[CLIENT, NAMES]),
    ("librabbitmq", &[CLIENT, NAMES]),
    ("libsqlite3", &[SQLITE]),
    ("memcached.", &[WAITS]),
    ("mongodb.", &[CLIENT, NAMES, MONGODB]),
    ("mysqlnd.", &[WAITS]),
    ("openssl.", &[WAITS, TLS]),
    ("pcntl.", &[WAITS, PCNTL]),
    ("pdo_pgsql.", &[WAITS]),
    ("pgsql.", &[WAITS]),
    ("redis.", &[WAITS]),
    ("sockets.", &[WAITS, EXT_SOCKETS]),
    ("sysvmsg.", &[SYSTEM_V]),
    ("sysvsem.", &[SYSTEM_V]),
];
const PHP: &[&Shims] = &[WAITS, TLS, PCNTL, SYSTEM_V, PHP_ONLY];

static PATCHED: ModuleLocal<()> = ModuleLocal::new();

/// Puts the shims in place, unless they are. It can be repeated after a failure.
#[cold]
pub fn patch() -> io::Result<()> {
    static PATCHING: Mutex<()> = Mutex::new(());
    let _one_thread_at_a_time = PATCHING.lock();
    if PATCHED.get().is_none() {
        patch_all()?;
        plumbing::intercept_plain_streams::<pipes::Pipes>();
        PATCHED.get_or_init(|| ());
    }
    Ok(())
}

/// Fails while the shims cannot be put in place: tasks that block could wait for each other for ever.
pub fn require_shims() -> PhpResult {
    if PATCHED.get().is_some() { Ok(()) } else { patch_or_throw() }
}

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
