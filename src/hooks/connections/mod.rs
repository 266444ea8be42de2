//! Keeping code that shares a connection, and was correct when it blocked, correct when it waits.
//!
//! A task keeps a connection's turn beyond its call, until it waits for something else. A transaction
//! or an unread answer is a claim, which keeps siblings out for longer.

mod catalog;
mod connecting;
mod connection;
mod curl;
mod declared;
mod drivers;
pub mod exchanges;
mod line;
mod objects;
mod redis;
mod sockets;
mod status;
mod tenant;

pub use catalog::{Role, install};
pub use connection::{are_none, forget_abandoned};
pub use drivers::{forget_default_link, note_default_link};
pub use line::Line;
pub use objects::engage;
pub use tenant::Tenant;

use super::call::Caller;
use super::catalog::Row;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult};

/// Runs one call of a driver's function.
pub fn run(row: &'static Row, role: Role, args: &mut Args, native: Native) -> PhpResult {
    let caller = Caller::plain(row);
    if !caller.cooperates && are_none() {
        native.run(args);
        return Ok(());
    }
    match role {
        Role::Selects | Role::Drives => curl::run_multi(&caller, role, args, native),
        Role::Socket(access) => sockets::run(&caller, access, args, native),
        Role::Polls => drivers::poll(&caller, args, native),
        _ => drivers::run(&caller, role, args, native),
    }
}

/// For after the request.
pub fn reset() {
    forget_abandoned(true);
    exchanges::reset();
    status::reset();
    tenant::reset();
}
