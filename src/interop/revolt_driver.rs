//! The native half of `Phaenon\Revolt\Driver`: stream watchers on the reactor.

use crate::core::cannot_wait;
use crate::core::{self, Listener};
use crate::engine::method::{Method, Type};
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Array, PhpResult, Value};
use crate::sys::Event;
use crate::{method, request_local};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::Duration;

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"watch", watch, [(c"stream", Type::MIXED), (c"writable", Type::BOOL)], [], Type::INT),
    method!(c"unwatch", unwatch, [(c"id", Type::INT)], [], Type::VOID),
    method!(c"turn", turn, [], [(c"timeout", Type::FLOAT.or_null())], Type::ARRAY),
];

struct Watcher {
    id: i64,
    /// `None` once unwatched, so that an entry in `RECENT` does not keep the stream open.
    stream: RefCell<Option<StreamResource>>,
    is_reader: bool,
    /// `None` for what epoll cannot watch, a regular file, which is always ready.
    fd: Cell<Option<RawFd>>,
    is_listed: Cell<bool>,
}

request_local! {
    static WATCHERS: RefCell<FxHashMap<i64, Rc<Watcher>>>;
    /// Watchers that are new or have just fired: only these can be ready without epoll knowing.
    static RECENT: RefCell<Vec<Rc<Watcher>>>;
    /// Where watchers that fire go, during `turn` only.
    static FIRED: RefCell<Option<Vec<Rc<Watcher>>>> = None;
}

impl Listener for Watcher {
    fn hear(self: Rc<Self>, event: Event) {
        if event == Event::Closed {
            // Its callback then meets the closed stream, where silence would be a hang.
            self.fd.set(None);
            RECENT.with_borrow_mut(|recent| recent.push(self));
        } else {
            self.fire();
        }
    }
}

impl Watcher {
    fn fire(self: Rc<Self>) {
        FIRED.with_borrow_mut(|fired| {
            if let Some(fired) = fired.as_mut().filter(|_| !self.is_listed.replace(true)) {
                fired.push(self.clone());
            }
        });
    }

    /// As in `stream_select()`, bytes that PHP or OpenSSL have buffered count as readable.
    fn is_ready_unseen(&self) -> bool {
        let Some(resource) = self.stream.borrow().clone() else {
            return false;
        };
        let has_input = || resource.descriptor().is_some() && resource.has_buffered_input();
        self.fd.get().is_none() || self.is_reader && has_input()
    }
}

fn watch(args: &Args) -> PhpResult<Value> {
    let (scheduler, is_reader) = (core::get(), !args.any(1).is_true());
    let stream = StreamResource::of(args.any(0)).ok_or_else(|| args.wrong_type(0, "open stream"))?;
    let fd = stream.descriptor();
    let id = scheduler.next_serial() as i64;
    // `RevoltLoop` watches the reactor itself; here, each turn serves it anyway.
    if fd == Some(scheduler.descriptor().map_err(cannot_wait)?) {
        return Ok(id.into());
    }
    let watcher =
        Rc::new(Watcher { id, stream: Some(stream).into(), is_reader, fd: fd.into(), is_listed: false.into() });
    let events = if is_reader { libc::EPOLLIN } else { libc::EPOLLOUT };
    match fd.map(|fd| scheduler.watch(fd, events as u32, watcher.clone())) {
        Some(Err(error)) if error.raw_os_error() == Some(libc::EPERM) => watcher.fd.set(None),
        watching => watching.unwrap_or(Ok(())).map_err(cannot_wait)?,
    }
    RECENT.with_borrow_mut(|recent| recent.push(watcher.clone()));
    WATCHERS.with_borrow_mut(|watchers| watchers.insert(id, watcher));
    Ok(id.into())
}

fn unwatch(args: &Args) -> PhpResult<Value> {
    let id = args.int(0, "int")?;
    if let Some(watcher) = WATCHERS.with_borrow_mut(|watchers| watchers.remove(&id)) {
        if let Some(fd) = watcher.fd.get() {
            core::get().unwatch(fd, watcher.clone());
        }
        watcher.stream.take();
    }
    Ok(Value::null())
}

/// Waits for at most the timeout (null for none), and returns the ids of the watchers that fired.
fn turn(args: &Args) -> PhpResult<Value> {
    let timeout = args.optional(0).map(|_| args.float(0, "?float")).transpose()?;
    let mut limit = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
    FIRED.set(Some(Vec::new()));
    for watcher in RECENT.take().into_iter().filter(|watcher| watcher.is_ready_unseen()) {
        watcher.fire();
        limit = Some(Duration::ZERO);
    }
    let turned = core::get().turn(limit);
    let fired = FIRED.take().unwrap_or_default();
    let ids: Array =
        fired.iter().inspect(|watcher| watcher.is_listed.set(false)).map(|watcher| watcher.id.into()).collect();
    RECENT.with_borrow_mut(|recent| recent.extend(fired));
    turned.map(|()| ids.into())
}
