//! Waiting for children; and `popen`, whose libc version hides the child and waits inside `pclose`.

use super::body::{errno, set_errno, shim};
use super::children;
use super::closing::before_close;
use super::mail;
use crate::call::gate;
use crate::call::stream_lock;
use crate::call::{Call, Stop};
use crate::core::{self, Current};
use crate::engine::stream::is_explicit_close;
use crate::engine::{Frame, Thrown, signals};
use crate::spec::Kind;
use libc::{FILE, c_char, c_int, pid_t, rusage};
use std::ffi::CStr;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::{io, mem, ptr};

/// **Suspends.**
fn reap(call: &Call, which: pid_t, options: c_int, attempt: impl Fn() -> pid_t) -> Result<pid_t, Stop> {
    let is_owned = call.caller.spec.kind == Kind::OwnsChild && which > 0;
    if is_owned {
        children::mark_awaited(which, true);
    }
    let outcome = loop {
        match attempt() {
            0 => {}
            reaped => break Ok(reaped),
        }
        if let Err(stop) = children::wait_for_change(call, which, options) {
            break Err(stop);
        }
    };
    if is_owned {
        children::mark_awaited(which, false);
    }
    outcome
}

/// libc's `wait4`, except that a child that a task awaits goes to that task alone.
unsafe fn wait_for_own(which: pid_t, status: *mut c_int, options: c_int, usage: *mut rusage) -> pid_t {
    let has_tasks = core::existing().is_some();
    let (child, found) = loop {
        if let Some(kept) = has_tasks.then(|| children::take_kept(which)).flatten() {
            break (which, kept);
        }
        let mut found = 0;
        // SAFETY: the caller's arguments, with a status of our own.
        let child = unsafe { libc::wait4(which, &mut found, options, usage) };
        if !has_tasks || which > 0 || child <= 0 || !children::keep_for_owner(child, found) {
            break (child, found);
        }
    };
    // SAFETY: `status` is null or valid.
    if let Some(status) = unsafe { status.as_mut() }.filter(|_| child > 0) {
        *status = found;
    }
    child
}

pub unsafe extern "C" fn wait4(which: pid_t, status: *mut c_int, options: c_int, usage: *mut rusage) -> pid_t {
    // SAFETY: the caller's arguments, passed on.
    let native = |more| unsafe { wait_for_own(which, status, options | more, usage) };
    // PHP has just closed the pipes of a process that it is closing, perhaps under a task.
    if core::existing().is_some() {
        stream_lock::notify_closed();
    }
    if options & libc::WNOHANG != 0 {
        return native(0);
    }
    let reaped = shim(-1, || native(0), |call| reap(call, which, options, || native(libc::WNOHANG)));
    gate::with_open(|call| {
        if call.is_some_and(|call| {
            reaped < 0 && which > 0 && call.caller.spec.kind == Kind::OwnsChild && call.check().is_err()
        }) {
            children::end(call, which);
            set_errno(libc::ECANCELED);
        }
    });
    reaped
}

pub unsafe extern "C" fn waitpid(which: pid_t, status: *mut c_int, options: c_int) -> pid_t {
    // SAFETY: the caller's arguments, passed on.
    unsafe { wait4(which, status, options, ptr::null_mut()) }
}

pub unsafe extern "C" fn wait3(status: *mut c_int, options: c_int, usage: *mut rusage) -> pid_t {
    // SAFETY: the caller's arguments, passed on.
    unsafe { wait4(-1, status, options, usage) }
}

pub unsafe extern "C" fn wait(status: *mut c_int) -> pid_t {
    // SAFETY: the caller's argument, passed on.
    unsafe { wait4(-1, status, 0, ptr::null_mut()) }
}

/// Most builds of PHP load extensions with `RTLD_DEEPBIND`. Our own `environ` is then libc's, which is out of
/// date, since libc itself uses the main program's.
fn environment() -> *const *mut c_char {
    // SAFETY: the main program is always loaded, and with libc it has that variable.
    unsafe { *libc::dlsym(libc::dlopen(ptr::null(), libc::RTLD_LAZY), c"environ".as_ptr()).cast() }
}

/// Runs `command` in a shell, with `end` as its descriptor number `target`.
fn spawn_shell(command: &CStr, end: &OwnedFd, target: c_int) -> io::Result<pid_t> {
    let arguments = [c"sh".as_ptr(), c"-c".as_ptr(), command.as_ptr(), ptr::null()];
    let mut child = 0;
    // SAFETY: the actions are initialised before use and destroyed after; the list ends in null.
    let error = unsafe {
        let mut actions = mem::zeroed();
        libc::posix_spawn_file_actions_init(&mut actions);
        libc::posix_spawn_file_actions_adddup2(&mut actions, end.as_raw_fd(), target);
        let error = libc::posix_spawn(
            &mut child,
            c"/bin/sh".as_ptr(),
            &actions,
            ptr::null(),
            arguments.as_ptr().cast(),
            environment(),
        );
        libc::posix_spawn_file_actions_destroy(&mut actions);
        error
    };
    if error == 0 { Ok(child) } else { Err(io::Error::from_raw_os_error(error)) }
}

fn open_pipe(command: &CStr, mode: &CStr) -> io::Result<*mut FILE> {
    let (reader, writer) = io::pipe()?;
    let (ours, theirs, target): (OwnedFd, OwnedFd, _) = match mode.to_bytes()[0] {
        b'r' => (reader.into(), writer.into(), libc::STDOUT_FILENO),
        _ => (writer.into(), reader.into(), libc::STDIN_FILENO),
    };
    let is_mail = gate::with_open(|call| call.is_some_and(|call| call.caller.spec.name.ends_with("mail")));
    let ours = if is_mail { mail::collect(ours)? } else { ours };
    let child = spawn_shell(command, &theirs, target)?;
    // SAFETY: a valid descriptor and mode.
    let file = unsafe { libc::fdopen(ours.as_raw_fd(), mode.as_ptr()) };
    if file.is_null() {
        children::end(None, child);
        return Err(io::Error::from_raw_os_error(libc::ENOMEM));
    }
    children::adopt(ours.into_raw_fd(), child);
    Ok(file)
}

pub unsafe extern "C" fn popen(command: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: the caller passes two C strings.
    let (command, mode) = unsafe { (CStr::from_ptr(command), CStr::from_ptr(mode)) };
    if !matches!(mode.to_bytes(), b"r" | b"w" | b"re" | b"we") {
        // SAFETY: the caller's arguments, passed on for libc to refuse.
        return unsafe { libc::popen(command.as_ptr(), mode.as_ptr()) };
    }
    open_pipe(command, mode).unwrap_or_else(|error| {
        set_errno(error.raw_os_error().unwrap_or(libc::ENOMEM));
        ptr::null_mut()
    })
}

/// Whether an exception is leaving code in a cancelled scope, which must not block on what it drops.
fn is_unwinding_cancelled() -> bool {
    core::existing().is_some() && Thrown::is_pending() && Current::find().is_some_and(|current| current.is_cancelled())
}

pub unsafe extern "C" fn pclose(file: *mut FILE) -> c_int {
    // SAFETY: the caller passes a stream from `popen`: ours, or if we do not know it, libc's.
    unsafe {
        before_close(libc::fileno(file));
        let Some(child) = children::disown(libc::fileno(file)) else {
            return libc::pclose(file);
        };
        let fd = libc::fileno(file);
        libc::fclose(file);
        // After a fatal error, sendmail must be ended before it takes half a message for a whole one.
        let was_awaited = children::mark_awaited(child, true);
        if !mail::send(fd, child) {
            gate::with_open(|call| children::end(call, child));
            return -1;
        }
        children::mark_awaited(child, false);
        if (was_awaited || is_unwinding_cancelled()) && !is_explicit_close() {
            return gate::with_open(|call| children::end(call, child)).unwrap_or(-1);
        }
        let mut status = 0;
        while waitpid(child, &mut status, 0) < 0 {
            if errno() != libc::EINTR {
                return -1;
            }
        }
        status
    }
}

/// pcntl blocks all signals just before it runs handlers, which is the only sign of one that came
/// while a task was running. The waits of the others must end as if they had been in the kernel.
pub unsafe extern "C" fn sigprocmask(how: c_int, set: *const libc::sigset_t, before: *mut libc::sigset_t) -> c_int {
    // SAFETY: the caller's arguments, passed on; `set` is null or valid. Nobody else blocks SIGKILL.
    unsafe {
        let is_dispatching = how == libc::SIG_BLOCK && !set.is_null() && libc::sigismember(set, libc::SIGKILL) == 1;
        if let Some(scheduler) = core::existing().filter(|_| is_dispatching) {
            // By the time that a script asks for the handlers to be run, the signal has done that already.
            let is_asked = Frame::with_current(|top| top.is_under(&["pcntl_signal_dispatch"]));
            signals::before_handlers(|| {
                if !is_asked {
                    scheduler.note_signal();
                }
            });
        }
        libc::sigprocmask(how, set, before)
    }
}
