//! PHP's streams, as far as waiting in them needs.

use super::{Value, eg, ffi};
use crate::request_local;
use std::cell::Cell;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::os::fd::RawFd;
use std::ptr::{self, NonNull};

request_local! {
    static LAST_SOCKET_OPERATIONS: Cell<usize> = 0;
}

/// One counted reference to a stream resource. That may be closed at any time; each method then does nothing.
pub struct StreamResource(NonNull<ffi::zend_resource>);

impl Clone for StreamResource {
    fn clone(&self) -> Self {
        // SAFETY: we hold a reference.
        unsafe { Self::share(self.0) }
    }
}

impl Drop for StreamResource {
    fn drop(&mut self) {
        // SAFETY: we own one reference. Once the executor is down, it has freed everything itself.
        unsafe {
            if (*eg()).active {
                (*self.raw()).gc.refcount -= 1;
                if (*self.raw()).gc.refcount == 0 {
                    ffi::zend_list_free(self.raw());
                }
            }
        }
    }
}

impl StreamResource {
    /// # Safety
    /// `resource` must be valid.
    unsafe fn share(resource: NonNull<ffi::zend_resource>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (*resource.as_ptr()).gc.refcount += 1 };
        Self(resource)
    }

    /// `value` if it is an open stream, or the stream to which it is attached if it is a filter.
    pub fn of(value: &Value) -> Option<Self> {
        let resource = value.resource()?;
        // SAFETY: a resource's type says what it points to, and a closed one has no type.
        unsafe {
            let kind = (*resource).type_;
            if kind == ffi::php_file_le_stream() || kind == ffi::php_file_le_pstream() {
                return Some(Self::share(NonNull::new_unchecked(resource)));
            }
            if kind != ffi::php_file_le_stream_filter() {
                return None;
            }
            let chain = (*(*resource).ptr.cast::<ffi::php_stream_filter>()).chain.as_ref()?;
            Some(Self::share(NonNull::new(chain.stream.as_ref()?.res)?))
        }
    }

    /// A stream through which PHP code can select on `fd`. Closing it leaves `fd` open.
    pub fn borrowing(fd: RawFd) -> Value {
        // SAFETY: wraps the descriptor without touching it; the new resource's reference is ours.
        unsafe {
            let stream = ffi::_php_stream_sock_open_from_socket(fd, ptr::null());
            (*stream).flags |= ffi::PHP_STREAM_FLAG_NO_CLOSE;
            Value::own_resource((*stream).res)
        }
    }

    pub fn identity(&self) -> usize {
        self.raw().addr()
    }

    fn raw(&self) -> *mut ffi::zend_resource {
        self.0.as_ptr()
    }

    /// Only for uses that run no PHP code, which could close it.
    fn open(&self) -> Option<Stream<'_>> {
        // SAFETY: closing a resource clears its pointer.
        NonNull::new(unsafe { (*self.raw()).ptr }.cast()).map(|stream| Stream(stream, PhantomData))
    }

    pub fn is_open(&self) -> bool {
        self.open().is_some()
    }

    /// If it is open for writing: a test of whether it still is, which does not keep it so.
    pub fn watch_if_writable(&self) -> Option<impl Fn() -> bool + use<>> {
        // SAFETY: the stream is valid, and its mode a C string.
        let (mode, number) = unsafe { (CStr::from_ptr((*self.open()?.raw()).mode.as_ptr()), (*self.raw()).handle) };
        // SAFETY: the list holds the request's resources, by numbers that are never used twice.
        let is_open = move || unsafe {
            let entry = ffi::zend_hash_index_find(&raw const (*eg()).regular_list, number as ffi::zend_ulong);
            entry.as_ref().is_some_and(|entry| !(*entry.value.res).ptr.is_null())
        };
        mode.to_bytes().iter().any(|letter| b"waxc+".contains(letter)).then_some(is_open)
    }

    /// Whether it was never given to PHP code.
    pub fn is_private(&self) -> bool {
        // SAFETY: the stream is valid.
        self.open().is_some_and(|stream| unsafe { (*stream.raw()).__exposed() } == 0)
    }

    /// Whether PHP itself refuses `fclose()` now.
    pub fn refuses_close(&self) -> bool {
        self.open().is_some_and(|stream| stream.has_flag(ffi::PHP_STREAM_FLAG_NO_FCLOSE))
    }

    pub fn may_block(&self) -> bool {
        self.open().is_some_and(|stream| stream.is_unseekable() || stream.socket().is_some())
    }

    /// See [`Stream::descriptor`].
    pub fn descriptor(&self) -> Option<RawFd> {
        self.open()?.descriptor()
    }

    /// The descriptor, if this is one of PHP's socket streams.
    pub fn socket_descriptor(&self) -> Option<RawFd> {
        self.open()?.socket().map(Socket::descriptor)
    }

    pub fn has_buffered_input(&self) -> bool {
        // SAFETY: the stream is valid.
        self.open().is_some_and(|stream| unsafe { (*stream.raw()).writepos > (*stream.raw()).readpos })
    }

    pub fn discard_buffered_input(&self) {
        if let Some(stream) = self.open() {
            // SAFETY: the stream is valid, and its unread part lies between the two positions.
            unsafe { (*stream.raw()).readpos = (*stream.raw()).writepos };
        }
    }

    pub(super) fn context(&self) -> Option<*mut ffi::zend_resource> {
        // SAFETY: the stream is valid.
        self.open().map(|stream| unsafe { (*stream.raw()).ctx }).filter(|context| !context.is_null())
    }

    /// Marks the resource closed. A pinned stream itself lives on until it is unpinned.
    pub fn close(&self) {
        // SAFETY: we hold a reference, so the resource stays.
        unsafe { ffi::zend_list_close(self.raw()) };
    }
}

/// A stream that stays allocated for `'a`: it is pinned, or PHP is in the middle of a call on it.
#[derive(Clone, Copy)]
pub struct Stream<'a>(pub(super) NonNull<ffi::php_stream>, pub(super) PhantomData<&'a ffi::php_stream>);

/// The flags of a socket stream that each read or write uses as its own.
#[derive(Clone, Copy)]
pub struct SocketFlags {
    pub blocking: bool,
    pub timed_out: bool,
}

impl<'a> Stream<'a> {
    fn raw(self) -> *mut ffi::php_stream {
        self.0.as_ptr()
    }

    fn has_flag(self, flag: u32) -> bool {
        // SAFETY: the stream is valid.
        unsafe { (*self.raw()).flags & flag != 0 }
    }

    /// Of a stream on a plain descriptor: whether that is a pipe or a terminal, and not a file.
    pub fn is_unseekable(self) -> bool {
        self.has_flag(ffi::PHP_STREAM_FLAG_NO_SEEK | ffi::PHP_STREAM_FLAG_AVOID_BLOCKING)
    }

    /// The descriptor that `stream_select()` would watch. Moves decrypted bytes to the read buffer.
    pub fn descriptor(self) -> Option<RawFd> {
        let mut fd: RawFd = -1;
        // SAFETY: this kind of cast writes one descriptor, or fails.
        let cast = unsafe {
            (*(*self.raw()).ops).cast?(self.raw(), ffi::PHP_STREAM_AS_FD_FOR_SELECT as i32, (&raw mut fd).cast())
        };
        (cast == ffi::SUCCESS && fd >= 0).then_some(fd)
    }

    /// Puts `bytes`, which were the last ones read, back in front of the read buffer.
    pub fn unread(self, bytes: &[u8]) {
        // SAFETY: the stream owns its buffer, whose unread part lies between the two positions. The
        // new one comes from the allocator with which the stream frees it.
        unsafe {
            let stream = self.raw();
            let unread = ((*stream).writepos - (*stream).readpos) as usize;
            let (length, old) = (bytes.len() + unread, (*stream).readbuf);
            let persistent = (*stream).is_persistent() != 0;
            let size = length + (*stream).chunk_size;
            let new = if persistent { ffi::__zend_malloc(size) } else { ffi::_emalloc(size) }.cast::<u8>();
            new.copy_from(bytes.as_ptr(), bytes.len());
            if !old.is_null() {
                new.add(bytes.len()).copy_from(old.offset((*stream).readpos as isize), unread);
                if persistent { libc::free(old.cast()) } else { ffi::_efree(old.cast()) }
            }
            ((*stream).readbuf, (*stream).readbuflen) = (new, size);
            ((*stream).readpos, (*stream).writepos) = (0, length as i64);
            (*stream).position -= bytes.len() as i64;
        }
    }

    /// The socket under this stream, if it is one of PHP's socket streams.
    pub fn socket(self) -> Option<Socket<'a>> {
        // SAFETY: the stream is valid, and its operations have a label.
        unsafe {
            let operations = (*self.raw()).ops;
            // Nearly all calls are on the same kind of stream as the last.
            if operations.addr() != LAST_SOCKET_OPERATIONS.get() {
                let label = CStr::from_ptr((*operations).label).to_bytes();
                if !label.ends_with(b"_socket") && label != b"tcp_socket/ssl" {
                    return None;
                }
                LAST_SOCKET_OPERATIONS.set(operations.addr());
            }
            NonNull::new((*self.raw()).abstract_.cast()).map(|socket| Socket(socket, PhantomData))
        }
    }
}

/// Keeps PHP from freeing a stream, through its guard against closing one twice.
pub struct Pin {
    resource: StreamResource,
    stream: NonNull<ffi::php_stream>,
    socket: Option<NonNull<ffi::php_netstream_data_t>>,
    /// Those of [`Self::RESTORED`] that were not set.
    unset_flags: u32,
}

impl Pin {
    /// PHP saves and restores the first around a filter or wrapper, which goes wrong when two overlap.
    const RESTORED: u32 = ffi::PHP_STREAM_FLAG_NO_FCLOSE | ffi::PHP_STREAM_FLAG_NO_SEEK;

    /// `None` if the stream is closed. A stream has at most one pin.
    pub fn new(resource: &StreamResource) -> Option<Self> {
        let stream = resource.open()?;
        // SAFETY: the stream is valid.
        let flags = unsafe {
            (*stream.raw()).set_in_free(1);
            (*stream.raw()).flags
        };
        Some(Self {
            resource: resource.clone(),
            stream: stream.0,
            socket: stream.socket().map(|socket| socket.0),
            unset_flags: Self::RESTORED & !flags,
        })
    }

    pub fn stream(&self) -> Stream<'_> {
        // SAFETY: the pin keeps the stream valid.
        debug_assert!(unsafe { self.stream.as_ref() }.in_free() != 0);
        Stream(self.stream, PhantomData)
    }

    pub fn socket(&self) -> Option<Socket<'_>> {
        self.socket.map(|socket| Socket(socket, PhantomData))
    }

    /// Readies the stream for a reader and a writer at once. A write to a wrapper that can seek would
    /// first throw away what the reader has gathered.
    pub fn share(&self) {
        // SAFETY: the pin keeps the stream valid.
        unsafe {
            if (*self.stream.as_ptr()).ops == &raw const ffi::php_stream_userspace_ops {
                (*self.stream.as_ptr()).flags |= ffi::PHP_STREAM_FLAG_NO_SEEK;
            }
        }
    }

    pub fn is_closed(&self) -> bool {
        !self.resource.is_open()
    }

    /// Finishes a close that came meanwhile, which may run PHP code.
    pub fn release(self) {
        let stream = self.stream.as_ptr();
        // SAFETY: the pin kept the stream valid. The flags are those of the resource's destructor.
        unsafe {
            (*stream).set_in_free(0);
            (*stream).flags &= !self.unset_flags;
            if self.is_closed() && (*stream).is_persistent() == 0 {
                ffi::_php_stream_free(stream, (ffi::PHP_STREAM_FREE_CLOSE | ffi::PHP_STREAM_FREE_RSRC_DTOR) as i32);
            }
        }
    }
}

/// The part that all socket streams share, TLS ones included.
#[derive(Clone, Copy)]
pub struct Socket<'a>(NonNull<ffi::php_netstream_data_t>, PhantomData<&'a ffi::php_stream>);

impl Socket<'_> {
    pub fn descriptor(self) -> RawFd {
        // SAFETY: the socket is valid.
        unsafe { (*self.0.as_ptr()).socket }
    }

    pub fn flags(self) -> SocketFlags {
        // SAFETY: the socket is valid; the fields are one byte, `char` or `bool` by PHP version.
        unsafe {
            SocketFlags {
                blocking: *(&raw const (*self.0.as_ptr()).is_blocked).cast::<u8>() != 0,
                timed_out: *(&raw const (*self.0.as_ptr()).timeout_event).cast::<u8>() != 0,
            }
        }
    }

    /// Changes only what PHP believes, not the descriptor.
    pub fn set_blocking_flag(self, blocking: bool) {
        // SAFETY: as in `flags`.
        unsafe { *(&raw mut (*self.0.as_ptr()).is_blocked).cast::<bool>() = blocking };
    }

    pub fn set_timed_out(self, timed_out: bool) {
        // SAFETY: as in `flags`.
        unsafe { *(&raw mut (*self.0.as_ptr()).timeout_event).cast::<bool>() = timed_out };
    }
}

/// Whether a process is being closed by `pclose()` or `proc_close()`, not by losing its last use.
pub fn is_explicit_close() -> bool {
    // SAFETY: a plain read of this thread's globals.
    unsafe { (*super::fg()).pclose_wait != 0 }
}
