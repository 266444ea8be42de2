//! ext-sockets, whose `Socket` has one reader and one writer at a time, as a stream does.

use super::spec::{DriverSpec, Entry, Handling};
use crate::atomic;
use crate::call::stream_lock::Need;
use crate::call::{Call, DriverWait, stream_lock};
use crate::connection::exchanges::Exchange;
use crate::connection::{Driver, Handle};
use crate::core::Signals;
use crate::engine::drivers::socket::descriptor;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::spec::DRIVER_CALL;
use crate::spec::{Access, Caller, HookSpec};
use std::os::fd::RawFd;

pub static SPEC: DriverSpec =
    DriverSpec { function_prefix: Some("socket_"), extensions: &["sockets"], ..DriverSpec::of(&Sockets, entry) };

struct Sockets;

struct OnSocket(Option<RawFd>);

impl DriverWait for OnSocket {
    fn blocks_in_kernel(&self) -> bool {
        true
    }

    fn socket(&self) -> Option<RawFd> {
        self.0
    }
}

fn run(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    let (access, socket) = (caller.spec.access, args.get(0).cloned());
    let socket = socket.as_ref();
    let descriptor = || socket.and_then(descriptor);
    if caller.spec.connects && caller.cooperates {
        atomic::note_connect(&caller.current, socket);
    }
    let call = |args: &mut Args| {
        args.with_private_references(None, |args| Call::of_driver(caller, &OnSocket(descriptor()), || native.run(args)))
    };
    let (Some(socket), Some(fd), Access::Read | Access::Write) = (socket, descriptor(), access) else {
        return call(args);
    };
    let exchange = Exchange::begin(caller, fd, args, || {})?;
    caller.give_way()?;
    let _guard = stream_lock::take(
        caller,
        stream_lock::Key::Object(socket.identity()),
        if access == Access::Read { Need::Read } else { Need::Write },
    )?;
    let outcome = call(args);
    if let Some(exchange) = exchange {
        exchange.end(&outcome, args);
    }
    outcome
}

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    let (access, signals) = match name {
        "read" | "recv" | "recvfrom" | "recvmsg" => (Access::Read, Signals::InterruptUnlessRestarting),
        "send" | "sendmsg" | "sendto" | "write" => (Access::Write, Signals::InterruptUnlessRestarting),
        "accept" | "addrinfo_connect" | "addrinfo_lookup" | "connect" => {
            (Access::Shared, Signals::InterruptUnlessRestarting)
        }
        "select" => (Access::None, Signals::Interrupt),
        _ => return None,
    };
    Some((Handling::By(run), HookSpec { access, signals, connects: name == "connect", ..DRIVER_CALL }))
}

impl Driver for Sockets {
    fn handle(&self, value: &Value) -> Option<Handle> {
        descriptor(value).map(|_| Handle::alone(value, false))
    }
}
