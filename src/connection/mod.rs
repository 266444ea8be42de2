//! Keeping code that shares a connection, and was correct when it blocked, correct when it waits.
//!
//! A task keeps a connection's lock beyond its call, until it waits for something else. A transaction
//! or an unread answer is a *claim*, which keeps siblings out for longer.

mod call;
mod claims;
mod connecting;
mod deferred;
mod driver;
pub mod exchanges;
mod guard;
mod objects;
mod query_wait;
mod record;
mod redis_commands;
mod rollback;
pub mod sql;
pub mod status;
mod transaction;
mod turn;

pub use call::{DriverCall, Inside, run};
pub use claims::inherit;
pub use deferred::lend;
pub use driver::{BeforeWait, Driver, Features, HalfChanged, Handle, Key, Role, Sql, Status};
pub use objects::Objects;
#[cfg(php_mysqlnd)]
pub use query_wait::Listening;
pub use query_wait::QueryWait;
pub use record::{Connection, are_any_in_use, vacancy};
pub use transaction::Declared;
pub use turn::enter;

pub struct Connections;

impl crate::core::Component for Connections {
    /// Shutdown functions and later requests may get these connections.
    fn abandon(&self) {
        record::forget_all(true);
    }

    fn fork(&self) {
        record::forget_all(false);
    }

    fn closing(&self, fd: std::os::fd::RawFd) {
        if let Some(connection) = Connection::find(Key::Socket(fd)) {
            connection.forget();
        }
    }
}
