//! ext-sockets, whose `Socket` has one reader and one writer at a time, as a stream does.

use super::driver::{Driver, Entry, Handling, Names, USUAL};
use super::exchanges::Exchange;
use crate::core::Signals;
use crate::engine::drivers::socket::descriptor;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::{Access, Row};
use crate::hooks::stream_lock::{self, Need};
use crate::hooks::{Caller, DriverWait, atomic};
use std::os::fd::RawFd;

pub struct Sockets;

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
    let (access, socket) = (caller.row.access, args.get(0));
    let descriptor = || socket.and_then(descriptor);
    (caller.row.connects && caller.cooperates).then(|| atomic::note_connect(&caller.current, socket));
    let call = || args.with_private_references(None, || caller.gated(&OnSocket(descriptor()), || native.run(args)));
    let (Some(socket), Some(fd), Access::Read | Access::Write) = (socket, descriptor(), access) else {
        return call();
    };
    let exchange = Exchange::begin(caller, fd, args, || {})?;
    caller.give_way()?;
    let _guard =
        stream_lock::take(caller, socket.identity(), if access == Access::Read { Need::Read } else { Need::Write })?;
    let outcome = call();
    exchange.inspect(|exchange| exchange.end(&outcome, args));
    outcome
}

impl Driver for Sockets {
    fn names(&self) -> Names {
        Names { function_prefix: Some("socket_"), ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sockets"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        let (access, signals) = match name {
            "read" | "recv" | "recvfrom" | "recvmsg" => (Access::Read, Signals::InterruptUnlessRestarting),
            "send" | "sendmsg" | "sendto" | "write" => (Access::Write, Signals::InterruptUnlessRestarting),
            "accept" | "addrinfo_connect" | "addrinfo_lookup" | "connect" => {
                (Access::Shared, Signals::InterruptUnlessRestarting)
            }
            "select" => (Access::None, Signals::Interrupt),
            _ => return None,
        };
        Some((Handling::By(run), Row { access, signals, connects: name == "connect", ..USUAL }))
    }

    fn owns(&self, object: &Value) -> bool {
        descriptor(object).is_some()
    }
}
