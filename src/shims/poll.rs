//! `poll` and `select`, through which most of PHP's waits go.

use super::body::{set_errno, shim, shim_on, with_driver};
use super::liveness_checks;
use crate::call::{Call, Stop, gate};
use crate::core::{self, Abort, Wait, Woken};
use crate::spec::{Access, Kind};
use crate::sys::Instant;
use crate::sys::descriptor::{self, count_ready, wanting};
use libc::{POLLERR, POLLHUP, POLLIN, POLLOUT, POLLPRI, POLLRDHUP, c_int, c_short, fd_set, nfds_t, pollfd, timeval};
use std::os::fd::RawFd;
use std::slice;
use std::time::Duration;

/// How long a cancelled session call still waits for each answer.
const SESSION_GRACE: Duration = Duration::from_millis(500);

/// Parks until one of `descriptors` is ready, and returns what `poll` would. **Suspends.**
pub fn wait_for(call: &Call, descriptors: &mut [pollfd], deadline: Option<Instant>) -> Result<c_int, Stop> {
    let is_for_answer = |asked: &pollfd| call.asked_on.get() == Some(asked.fd) && asked.events & POLLOUT == 0;
    let (descriptors, is_drivers) = match descriptors {
        [asked, other]
            if is_for_answer(asked)
                && other.events == POLLIN
                && call.driver.is_some_and(|it| it.ignores_wake_up_descriptor()) =>
        {
            other.revents = 0;
            (slice::from_mut(asked), true)
        }
        all => (all, call.has_own_socket()),
    };
    wait_on(call, descriptors, deadline, is_drivers)
}

/// With `is_drivers`, a single descriptor is the own socket of the call's driver. **Suspends.**
fn wait_on(
    call: &Call,
    descriptors: &mut [pollfd],
    deadline: Option<Instant>,
    is_drivers: bool,
) -> Result<c_int, Stop> {
    liveness_checks::note_wait(None);
    let is_own_socket = |fd| is_drivers || call.held.iter().flatten().any(|held| held.is_socket(fd));
    let own = match descriptors {
        [only] if is_own_socket(only.fd) => Some(only.fd),
        _ => None,
    };
    // With the socket's lock held, no other task can take what the reactor saw.
    let trusts_reactor = own.is_some() && call.caller.spec.access != Access::Shared;
    // An answer is hardly there so soon after its question.
    let is_unlikely = |fd| is_drivers && call.asked_on.take() == Some(fd) || core::get().is_busy(fd);
    if !own.is_some_and(|fd| trusts_reactor && descriptors[0].events & POLLOUT == 0 && is_unlikely(fd)) {
        let ready = count_ready(descriptors);
        if ready != 0 {
            if let Some(fd) = own {
                core::get().found_ready(fd);
            }
            return Ok(ready);
        }
    }
    let with_hang_up = own.filter(|_| is_drivers && descriptors[0].events & POLLIN != 0);
    let with_hang_up = with_hang_up.map(|fd| [wanting(fd, descriptors[0].events | POLLRDHUP)]);
    loop {
        let watched = with_hang_up.as_ref().map_or(&*descriptors, |one| one);
        let woken =
            call.try_park(Wait { descriptors: watched, lasting: own.is_some(), deadline, ..Wait::default() })?;
        match woken {
            Ok(Woken::Ready(events)) if trusts_reactor => {
                let heard = own.filter(|_| with_hang_up.is_some() && events == POLLIN as u32);
                liveness_checks::note_wait(heard);
                call.known_readiness.set(heard.map(|fd| (fd, true)));
                descriptors[0].revents = events as c_short & (descriptors[0].events | !POLLRDHUP);
                return Ok(1);
            }
            // OpenSSL may hold the input already; PHP tries it again whatever we return.
            Ok(Woken::Notified) if call.tls_step.get().is_some() => return Ok(1),
            Ok(woken) => match count_ready(descriptors) {
                0 if woken != Woken::TimedOut => {}
                ready => return Ok(ready),
            },
            Err(abort) => return take_last_look(call, descriptors, deadline, abort),
        }
    }
}

/// Lets a cancelled session call hear its server out. Its lock outlives the connection, so a handler that gave up
/// halfway would leave the session locked. Returns how many of `descriptors` are ready. **Suspends.**
fn wait_for_session(call: &Call, descriptors: &mut [pollfd], deadline: Option<Instant>) -> Result<c_int, Stop> {
    if call.caller.spec.kind != Kind::InRequest {
        return Ok(0);
    }
    let deadline = deadline.into_iter().chain(Instant::after(SESSION_GRACE)).min();
    while call.park_to_clean_up(&Wait { descriptors, deadline, ..Wait::default() }) == Some(Woken::Notified) {}
    call.check()?;
    // This is the wait if the task could not park.
    Ok(descriptor::poll(descriptors, deadline).unwrap_or(0))
}

/// A call that can make progress is not cancelled. **Suspends.**
fn take_last_look(
    call: &Call,
    descriptors: &mut [pollfd],
    deadline: Option<Instant>,
    abort: Abort,
) -> Result<c_int, Stop> {
    match abort {
        Abort::Cancelled if let ready @ 1.. = count_ready(descriptors) => Ok(ready),
        Abort::Cancelled if let ready @ 1.. = wait_for_session(call, descriptors, deadline)? => Ok(ready),
        abort => Err(call.abort(abort)),
    }
}

pub unsafe extern "C" fn poll(first: *mut pollfd, count: nfds_t, milliseconds: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::poll(first, count, milliseconds) };
    if milliseconds == 0 {
        return poll_at_once(native);
    }
    // SAFETY: the caller passes `count` entries.
    let socket = (count == 1).then(|| unsafe { (*first).fd });
    // SAFETY: as above.
    let all = || unsafe { slice::from_raw_parts(first, count as usize) };
    let several = if count > 1 { sockets_of_driver(all()) } else { Vec::new() };
    shim_on(if count > 1 { &several } else { socket.as_slice() }, -1, native, |call| {
        let descriptors = match count {
            0 => &mut [],
            // SAFETY: as above.
            _ => unsafe { slice::from_raw_parts_mut(first, count as usize) },
        };
        let deadline = u32::try_from(milliseconds).ok().map(Instant::after_timeout);
        let ready = wait_for(call, descriptors, deadline)?;
        let is_readable = |_: &RawFd| ready > 0 && descriptors[0].revents & POLLIN != 0 && call.driver.is_none();
        call.polled.set(socket.filter(is_readable).map(|fd| (fd, deadline)));
        Ok(ready)
    })
}

/// Those of `descriptors` that an interruption would shut.
fn sockets_of_driver(descriptors: &[pollfd]) -> Vec<RawFd> {
    with_driver(|_| descriptors.iter().map(|it| it.fd).filter(|&fd| fd >= 0).collect()).unwrap_or_default()
}

fn poll_at_once(native: impl FnOnce() -> c_int) -> c_int {
    gate::with_open(|call| {
        let Some((call, driver)) = call.and_then(|call| Some((call, call.driver?))) else {
            return native();
        };
        if let (true, Err(Stop::Fail(errno))) = (driver.fails_every_poll(), call.check()) {
            set_errno(errno);
            return -1;
        }
        let ready = native();
        if ready > 0 {
            driver.note_progress();
        }
        ready
    })
}

pub unsafe extern "C" fn poll_for_driver(first: *mut pollfd, count: nfds_t, milliseconds: c_int) -> c_int {
    // SAFETY: the caller's arguments, passed on.
    unsafe {
        with_driver(|_| ()).map_or(libc::poll as unsafe extern "C" fn(_, _, _) -> _, |()| poll)(
            first,
            count,
            milliseconds,
        )
    }
}

/// For each of `select`'s sets: what it asks of `poll`, and what satisfies it.
const SETS: [(c_short, c_short); 3] =
    [(POLLIN, POLLIN | POLLHUP | POLLERR), (POLLOUT, POLLOUT | POLLERR), (POLLPRI, POLLPRI)];

pub unsafe extern "C" fn select(
    count: c_int,
    read: *mut fd_set,
    write: *mut fd_set,
    except: *mut fd_set,
    timeout: *mut timeval,
) -> c_int {
    // SAFETY: the caller's sets, passed on.
    let native = |timeout| unsafe { libc::select(count, read, write, except, timeout) };
    // SAFETY: the timeout is valid or null.
    let limit = unsafe { timeout.as_ref() }.map(|limit| (u64::try_from(limit.tv_sec), u64::try_from(limit.tv_usec)));
    let limit = match limit {
        None => Duration::MAX,
        Some((Ok(seconds), Ok(micros))) => Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros)),
        Some(_) => Duration::ZERO,
    };
    if limit.is_zero() {
        return native(timeout);
    }
    shim(
        -1,
        || native(timeout),
        |call| {
            let sets = [read, write, except];
            let asked = |fd| {
                // SAFETY: each set is null or valid, and `fd` is within its size.
                let is_in = |set: *mut fd_set| !set.is_null() && unsafe { libc::FD_ISSET(fd, set) };
                sets.into_iter().zip(SETS).filter(|&(set, _)| is_in(set)).fold(0, |all, (_, (events, _))| all | events)
            };
            let numbers = 0..count.min(libc::FD_SETSIZE as c_int);
            let mut descriptors: Vec<_> =
                numbers.map(|fd| wanting(fd, asked(fd))).filter(|entry| entry.events != 0).collect();
            let satisfies = |entry: &pollfd| {
                entry.revents & libc::POLLNVAL != 0
                    || SETS.iter().any(|(asks, takes)| entry.events & asks != 0 && entry.revents & takes != 0)
            };
            let deadline = Instant::after(limit);
            while wait_for(call, &mut descriptors, deadline)? > 0 && !descriptors.iter().any(satisfies) {
                // `poll` reports a hang-up that `select` does not, and would do so for ever.
                descriptors.retain(|entry| entry.revents == 0);
            }
            Ok(native(&mut timeval { tv_sec: 0, tv_usec: 0 }))
        },
    )
}

/// For a driver that waits outside its library: whether one of `descriptors` became ready. Only
/// under [`Call::of_driver`]. **Suspends.**
pub fn wait_for_any(descriptors: &mut [pollfd], deadline: Option<Instant>) -> bool {
    let block = |descriptors: &mut [pollfd]| descriptor::poll(descriptors, deadline).unwrap_or(0);
    let mut copy = descriptors.to_vec();
    shim(0, || block(&mut copy), |call| wait_for(call, descriptors, deadline)) > 0
}
