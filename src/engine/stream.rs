//! PHP's streams, as far as waiting in them needs.

use super::{Value, eg, sys};
use std::ffi::{CStr, c_char};
use std::os::fd::RawFd;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

static LAST_SOCKET_OPERATIONS: AtomicPtr<sys::php_stream_ops> = AtomicPtr::new(ptr::null_mut());

/// One counted reference to a stream resource. That may be closed at any time; each method then does nothing.
pub struct StreamResource(NonNull<sys::zend_resource>);

impl Clone for StreamResource {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: we hold a reference.
        unsafe { Self::share(self.0) }
    }
}

impl Drop for StreamResource {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: we own one reference. Once the executor is down, it has freed everything itself.
        unsafe {
            if (*eg()).active {
                (*self.raw()).gc.refcount -= 1;
                if (*self.raw()).gc.refcount == 0 {
                    sys::zend_list_free(self.raw());
                }
            }
        }
    }
}

impl StreamResource {
    /// # Safety
    /// `resource` must be valid.
    #[inline]
    unsafe fn share(resource: NonNull<sys::zend_resource>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (*resource.as_ptr()).gc.refcount += 1 };
        Self(resource)
    }

    /// `value` if it is an open stream, or the stream to which it is attached if it is a filter.
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        let resource = value.resource()?;
        // SAFETY: a resource's type says what it points to, and a closed one has no type.
        unsafe {
            let kind = (*resource).type_;
            if kind == sys::php_file_le_stream() || kind == sys::php_file_le_pstream() {
                return Some(Self::share(NonNull::new_unchecked(resource)));
            }
            if kind != sys::php_file_le_stream_filter() {
                return None;
            }
            let chain = (*(*resource).ptr.cast::<sys::php_stream_filter>()).chain.as_ref()?;
            Some(Self::share(NonNull::new(chain.stream.as_ref()?.res)?))
        }
    }

    /// A stream through which PHP code can select on `fd`. Closing it leaves `fd` open.
    pub fn borrowing(fd: RawFd) -> Value {
        // SAFETY: wraps the descriptor without touching it; the new resource's reference is ours.
        unsafe {
            let stream = sys::_php_stream_sock_open_from_socket(fd, ptr::null());
            (*stream).flags |= sys::PHP_STREAM_FLAG_NO_CLOSE;
            Value::own_resource((*stream).res)
        }
    }

    #[inline]
    pub fn identity(&self) -> usize {
        self.raw().addr()
    }

    #[inline]
    fn raw(&self) -> *mut sys::zend_resource {
        self.0.as_ptr()
    }

    /// The stream, valid until PHP code runs, or for as long as it is pinned.
    #[inline]
    pub fn open(&self) -> Option<Stream> {
        // SAFETY: closing a resource clears its pointer.
        NonNull::new(unsafe { (*self.raw()).ptr }.cast()).map(Stream)
    }

    /// Marks the resource closed. A pinned stream itself lives on until it is unpinned.
    pub fn close(&self) {
        // SAFETY: we hold a reference, so the resource stays.
        unsafe { sys::zend_list_close(self.raw()) };
    }
}

#[derive(Clone, Copy)]
pub struct Stream(NonNull<sys::php_stream>);

/// The flags of a socket stream that each read or write uses as its own.
#[derive(Clone, Copy)]
pub struct SocketFlags {
    pub blocking: bool,
    pub timed_out: bool,
}

impl Stream {
    #[inline]
    fn raw(self) -> *mut sys::php_stream {
        self.0.as_ptr()
    }

    #[inline]
    fn has_flag(self, flag: u32) -> bool {
        // SAFETY: the stream is valid.
        unsafe { (*self.raw()).flags & flag != 0 }
    }

    /// Whether it was never given to PHP code.
    pub fn is_private(self) -> bool {
        // SAFETY: the stream is valid.
        unsafe { (*self.raw()).__exposed() == 0 }
    }

    /// Whether PHP itself refuses `fclose()` now.
    pub fn refuses_close(self) -> bool {
        self.has_flag(sys::PHP_STREAM_FLAG_NO_FCLOSE)
    }

    /// Of a stream on a plain descriptor: whether that is a pipe or a terminal, and not a file.
    #[inline]
    pub fn is_unseekable(self) -> bool {
        self.has_flag(sys::PHP_STREAM_FLAG_NO_SEEK | sys::PHP_STREAM_FLAG_AVOID_BLOCKING)
    }

    #[inline]
    pub fn may_block(self) -> bool {
        self.is_unseekable() || self.socket().is_some()
    }

    /// The descriptor that `stream_select()` would watch. Moves decrypted bytes to the read buffer.
    pub fn descriptor(self) -> Option<RawFd> {
        let mut fd: RawFd = -1;
        // SAFETY: this kind of cast writes one descriptor, or fails.
        let cast = unsafe {
            (*(*self.raw()).ops).cast?(self.raw(), sys::PHP_STREAM_AS_FD_FOR_SELECT as i32, (&raw mut fd).cast())
        };
        (cast == sys::SUCCESS && fd >= 0).then_some(fd)
    }

    /// Those of its resource, itself, its own data and its read buffer.
    #[inline]
    pub fn addresses(self) -> [usize; 4] {
        // SAFETY: the stream is valid.
        let stream = unsafe { self.0.as_ref() };
        [stream.res.addr(), self.raw().addr(), stream.abstract_.addr(), stream.readbuf.addr()]
    }

    pub fn has_buffered_input(self) -> bool {
        // SAFETY: the stream is valid.
        unsafe { (*self.raw()).writepos > (*self.raw()).readpos }
    }

    pub fn discard_buffered_input(self) {
        // SAFETY: the stream is valid, and its unread part lies between the two positions.
        unsafe { (*self.raw()).readpos = (*self.raw()).writepos };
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
            let new = if persistent { sys::__zend_malloc(size) } else { sys::_emalloc(size) }.cast::<u8>();
            new.copy_from(bytes.as_ptr(), bytes.len());
            if !old.is_null() {
                new.add(bytes.len()).copy_from(old.offset((*stream).readpos as isize), unread);
                if persistent { libc::free(old.cast()) } else { sys::_efree(old.cast()) }
            }
            ((*stream).readbuf, (*stream).readbuflen) = (new, size);
            ((*stream).readpos, (*stream).writepos) = (0, length as i64);
            (*stream).position -= bytes.len() as i64;
        }
    }

    /// The socket under this stream, if it is one of PHP's socket streams.
    #[inline]
    pub fn socket(self) -> Option<Socket> {
        // SAFETY: the stream is valid, and its operations have a label.
        unsafe {
            let operations = (*self.raw()).ops;
            // Nearly all calls are on the same kind of stream as the last.
            if operations != LAST_SOCKET_OPERATIONS.load(Relaxed) {
                let label = CStr::from_ptr((*operations).label).to_bytes();
                if !label.ends_with(b"_socket") && label != b"tcp_socket/ssl" {
                    return None;
                }
                LAST_SOCKET_OPERATIONS.store(operations.cast_mut(), Relaxed);
            }
            NonNull::new((*self.raw()).abstract_.cast()).map(Socket)
        }
    }
}

/// Keeps PHP from freeing a stream, through its guard against closing one twice.
pub struct Pin {
    resource: StreamResource,
    stream: Stream,
    /// Those of [`Self::RESTORED`] that were not set.
    unset_flags: u32,
}

impl Pin {
    /// PHP saves and restores the first around a filter or wrapper, which goes wrong when two overlap.
    const RESTORED: u32 = sys::PHP_STREAM_FLAG_NO_FCLOSE | sys::PHP_STREAM_FLAG_NO_SEEK;

    #[inline]
    pub fn new(resource: &StreamResource, stream: Stream) -> Self {
        // SAFETY: the stream is valid.
        let flags = unsafe {
            (*stream.raw()).set_in_free(1);
            (*stream.raw()).flags
        };
        Self { resource: resource.clone(), stream, unset_flags: Self::RESTORED & !flags }
    }

    /// Readies the stream for a reader and a writer at once. A write to a wrapper that can seek would
    /// first throw away what the reader has gathered.
    pub fn share(&self) {
        // SAFETY: the pin keeps the stream valid.
        unsafe {
            if (*self.stream.raw()).ops == &raw const sys::php_stream_userspace_ops {
                (*self.stream.raw()).flags |= sys::PHP_STREAM_FLAG_NO_SEEK;
            }
        }
    }

    pub fn is_closed(&self) -> bool {
        self.resource.open().is_none()
    }

    /// Finishes a close that came meanwhile, which may run PHP code.
    #[inline(always)]
    pub fn release(self) {
        let stream = self.stream.raw();
        // SAFETY: the pin kept the stream valid. The flags are those of the resource's destructor.
        unsafe {
            (*stream).set_in_free(0);
            (*stream).flags &= !self.unset_flags;
            if self.is_closed() && (*stream).is_persistent() == 0 {
                sys::_php_stream_free(stream, (sys::PHP_STREAM_FREE_CLOSE | sys::PHP_STREAM_FREE_RSRC_DTOR) as i32);
            }
        }
    }
}

/// The part that all socket streams share, TLS ones included. Valid as long as its stream.
#[derive(Clone, Copy)]
pub struct Socket(NonNull<sys::php_netstream_data_t>);

impl Socket {
    #[inline]
    pub fn descriptor(self) -> RawFd {
        // SAFETY: the socket is valid.
        unsafe { (*self.0.as_ptr()).socket }
    }

    #[inline]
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
    #[inline]
    pub fn set_blocking_flag(self, blocking: bool) {
        // SAFETY: as in `flags`.
        unsafe { *(&raw mut (*self.0.as_ptr()).is_blocked).cast::<bool>() = blocking };
    }

    #[inline]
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

/// Stands between PHP and the system calls of its file and pipe streams.
pub trait Plumbing {
    /// Whether `native`, which reads, may be called now.
    fn before_read(stream: Stream) -> bool;
    /// Writes `bytes` through `native`, in as many parts as it likes.
    fn write(stream: Stream, bytes: &[u8], native: &dyn Fn(&[u8]) -> isize) -> isize;
}

/// Routes all file and pipe streams through `P`. Call it once per process.
pub fn intercept_plain_streams<P: Plumbing>() {
    static mut READ: Option<unsafe extern "C" fn(*mut sys::php_stream, *mut c_char, usize) -> isize> = None;
    static mut WRITE: Option<unsafe extern "C" fn(*mut sys::php_stream, *const c_char, usize) -> isize> = None;

    unsafe extern "C" fn read<P: Plumbing>(stream: *mut sys::php_stream, buffer: *mut c_char, length: usize) -> isize {
        // SAFETY: PHP passes a valid stream and buffer, and `READ` was set before this was installed.
        unsafe {
            let may_read = P::before_read(Stream(NonNull::new_unchecked(stream)));
            READ.filter(|_| may_read).map_or(-1, |read| read(stream, buffer, length))
        }
    }
    unsafe extern "C" fn write<P: Plumbing>(
        stream: *mut sys::php_stream,
        bytes: *const c_char,
        length: usize,
    ) -> isize {
        // SAFETY: PHP passes a valid stream and bytes, and `WRITE` was set before this was installed.
        unsafe {
            let native = |part: &[u8]| WRITE.map_or(-1, |write| write(stream, part.as_ptr().cast(), part.len()));
            let bytes = if length == 0 { &[] } else { std::slice::from_raw_parts(bytes.cast(), length) };
            P::write(Stream(NonNull::new_unchecked(stream)), bytes, &native)
        }
    }
    // SAFETY: PHP leaves this table writable for such use. Other threads see either pointer.
    unsafe {
        (READ, WRITE) = (sys::php_stream_stdio_ops.read, sys::php_stream_stdio_ops.write);
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        sys::php_stream_stdio_ops.read = Some(read::<P>);
        sys::php_stream_stdio_ops.write = Some(write::<P>);
    }
}

/// Stands around the SAPI while it sends output or headers.
pub trait OutputGuard {
    fn around<T>(send: impl FnOnce() -> T) -> T;
}

/// Routes the SAPI's output through `G`. For start-up only.
pub fn intercept_output<G: OutputGuard>() {
    static mut WRITE: Option<unsafe extern "C" fn(*const c_char, usize) -> usize> = None;
    static mut SEND_HEADERS: Option<unsafe extern "C" fn(*mut sys::sapi_headers_struct) -> i32> = None;

    unsafe extern "C" fn write<G: OutputGuard>(bytes: *const c_char, length: usize) -> usize {
        // SAFETY: passes PHP's arguments on to the SAPI's own function.
        G::around(|| unsafe { WRITE.map_or(0, |write| write(bytes, length)) })
    }
    unsafe extern "C" fn send_headers<G: OutputGuard>(headers: *mut sys::sapi_headers_struct) -> i32 {
        // SAFETY: passes PHP's argument on to the SAPI's own function.
        G::around(|| unsafe { SEND_HEADERS.map_or(0, |send| send(headers)) })
    }
    // SAFETY: start-up has one thread.
    unsafe {
        (WRITE, SEND_HEADERS) = (sys::sapi_module.ub_write, sys::sapi_module.send_headers);
        sys::sapi_module.ub_write = WRITE.and(Some(write::<G> as _));
        sys::sapi_module.send_headers = SEND_HEADERS.and(Some(send_headers::<G> as _));
    }
}
