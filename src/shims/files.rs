//! Files that really wait: `fsync` on any, and reads and writes on a network or FUSE mount.
//!
//! Another thread makes the call, on a descriptor and bytes of its own.

use super::body::{errno, set_errno, shim};
use super::names::off_thread;
use super::socket;
use crate::atomic;
use crate::call::gate;
use crate::call::{Call, Stop};
use crate::core::{self, Wait};
use crate::engine::stream::Stream;
use crate::request_local;
use crate::sys::descriptor::{self, wanting};
use crate::sys::{Job, mounts};
use libc::{c_int, c_void};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::RawFd;
use std::os::unix::fs::FileExt;

request_local! {
    /// Whether each open file that a task has used is on such a mount.
    static IS_SLOW: RefCell<FxHashMap<RawFd, bool>>;
    /// The slow file whose stream is about to read or write. PHP's other files, such as its log, must block.
    static EXPECTED: Cell<Option<RawFd>> = None;
}

pub(super) fn closing(fd: RawFd) {
    IS_SLOW.with_borrow_mut(|known| known.remove(&fd));
}

/// For a seekable stream that is about to read or write.
pub(super) fn expect(stream: Stream) {
    let Some(fd) = gate::with_open(|call| call.filter(|it| it.driver.is_none()).and_then(|_| stream.descriptor()))
    else {
        return;
    };
    let is_slow = IS_SLOW.with_borrow_mut(|known| *known.entry(fd).or_insert_with(|| mounts::is_slow(fd)));
    EXPECTED.set(is_slow.then_some(fd));
}

fn is_expected(fd: RawFd) -> bool {
    core::any_exists() && core::existing().is_some() && EXPECTED.take() == Some(fd)
}

/// A file has one position and one buffer, so the call needs its stream to itself.
fn own_copy(call: &Call, fd: RawFd) -> Result<File, Stop> {
    call.hold_whole_streams().then(|| descriptor::duplicate(fd).ok()).flatten().ok_or(Stop::Block)
}

fn stop(error: io::Error) -> Stop {
    Stop::Fail(error.raw_os_error().unwrap_or(libc::EIO))
}

/// The position moves only once the bytes are there, so an interruption loses none.
pub unsafe extern "C" fn read(fd: RawFd, buffer: *mut c_void, length: usize) -> isize {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { libc::read(fd, buffer, length) };
    if !is_expected(fd) {
        return native();
    }
    let count = shim(-1, native, |call| {
        let mut file = own_copy(call, fd)?;
        let position = file.stream_position().map_err(|_| Stop::Block)?;
        let (mut file, bytes) = off_thread(call, move || {
            let mut bytes = vec![0; length];
            file.read_at(&mut bytes, position).map(|count| bytes.truncate(count)).map(|()| (file, bytes))
        })?
        .map_err(stop)?;
        file.seek(SeekFrom::Start(position + bytes.len() as u64)).map_err(stop)?;
        // SAFETY: the caller's buffer has room for `length` bytes.
        unsafe { buffer.copy_from(bytes.as_ptr().cast(), bytes.len()) };
        // Closing it may wait for the mount too.
        _ = Job::start(move || drop(file));
        Ok(bytes.len() as isize)
    });
    // PHP takes any other error for the end of the file.
    if count < 0 && errno() == libc::ECANCELED {
        set_errno(libc::EBADF);
    }
    count
}

/// A write that has begun is never given up, since it could then land after a later one.
pub unsafe extern "C" fn write(fd: RawFd, bytes: *const c_void, length: usize) -> isize {
    // SAFETY: the caller's arguments, passed on.
    let native = || unsafe { socket::write(fd, bytes, length) };
    if !is_expected(fd) || length == 0 {
        return native();
    }
    shim(-1, native, |call| {
        if call.caller.current.must_stop() {
            call.park(Wait { yields: true, ..Wait::default() })?;
        }
        let mut file =
            if atomic::may_park(&call.caller.current) { own_copy(call, fd)? } else { return Err(Stop::Block) };
        // SAFETY: the caller passes `length` bytes.
        let bytes = unsafe { std::slice::from_raw_parts(bytes.cast::<u8>(), length) }.to_vec();
        let job = Job::start(move || file.write(&bytes)).map_err(|_| Stop::Block)?;
        let mut done = [wanting(job.descriptor(), libc::POLLIN)];
        loop {
            if call.park_to_clean_up(&Wait { descriptors: &done, ..Wait::default() }).is_none() {
                _ = descriptor::poll(&mut done, None);
            }
            if let Some(written) = job.take_result() {
                return written.map(|count| count as isize).map_err(stop);
            }
        }
    })
}

fn synchronize(fd: RawFd, native: impl FnOnce() -> c_int, work: fn(&File) -> io::Result<()>) -> c_int {
    shim(-1, native, |call| {
        let file = own_copy(call, fd)?;
        off_thread(call, move || work(&file))?.map(|()| 0).map_err(stop)
    })
}

pub unsafe extern "C" fn fsync(fd: RawFd) -> c_int {
    // SAFETY: takes no pointer.
    synchronize(fd, || unsafe { libc::fsync(fd) }, File::sync_all)
}

pub unsafe extern "C" fn fdatasync(fd: RawFd) -> c_int {
    // SAFETY: takes no pointer.
    synchronize(fd, || unsafe { libc::fdatasync(fd) }, File::sync_data)
}
