//! ext-sockets, whose `Socket` has one reader and one writer at a time, as a stream does.

use super::exchanges::Exchange;
use super::line::Line;
use crate::engine::drivers::Subject;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult};
use crate::hooks::call::Caller;
use crate::hooks::catalog::Access;
use crate::hooks::turns::{self, Lanes};

pub fn run(caller: &Caller, access: Access, args: &Args, native: Native) -> PhpResult {
    let socket = args.get(0).and_then(Subject::of);
    let descriptor = || socket.and_then(Subject::descriptor);
    let call = || args.with_private_references(|| caller.gated(Some(&Line::Socket(descriptor())), || native.run(args)));
    let (Some(socket), Some(fd), Access::Read | Access::Write) = (socket, descriptor(), access) else {
        return call();
    };
    let exchange = Exchange::begin(caller, fd, access, args, || {})?;
    caller.give_way()?;
    let lanes = if access == Access::Read { Lanes::Read } else { Lanes::Write };
    let _pass = turns::take(caller, socket.object.identity(), lanes)?;
    let outcome = call();
    exchange.inspect(|exchange| exchange.end(&outcome));
    outcome
}
