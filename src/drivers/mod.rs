//! Keeping code that shares a connection, and was correct when it blocked, correct when it waits.
//!
//! A task keeps a connection's lock beyond its call, until it waits for something else. A transaction
//! or an unread answer is a *claim*, which keeps siblings out for longer. Each driver is one file that
//! implements [`driver::Driver`], and is listed here.

mod amqp;
mod asking;
mod call;
mod channels;
mod connecting;
mod connection;
mod curl;
mod declared;
mod driver;
mod exchanges;
mod ftp;
mod ldap;
mod memcached;
mod mongodb;
#[cfg(php_mysqlnd)]
mod mysqli;
mod objects;
#[cfg(php_pdo)]
mod pdo;
mod pgsql;
mod redis;
mod rollback;
mod soap;
mod sockets;
mod sqlite;
mod status;
mod usage;
pub mod vacancy;

pub use exchanges::Exchanges;
pub use usage::{inherit, lend};

use crate::core::Component;
use crate::engine::Class;
use crate::engine::function::Function;
use crate::hooks;
use driver::Driver;

static DRIVERS: &[&dyn Driver] = &[
    &amqp::Amqp,
    &curl::Curl,
    &ftp::Ftp,
    &ldap::Ldap,
    &memcached::Memcached,
    &mongodb::Mongodb,
    #[cfg(php_mysqlnd)]
    &mysqli::Mysqli,
    #[cfg(php_pdo)]
    &pdo::Pdo,
    &pgsql::Pgsql,
    &redis::Redis,
    &soap::Soap,
    &sockets::Sockets,
    &sqlite::Sqlite,
];

/// The functions and methods that cooperate under their plain names, and the classes of drivers, for `phpinfo()`.
pub fn cooperating() -> String {
    let mut names = hooks::cooperating(Function::all().into_iter().chain(hooks::catalogued_methods()));
    let classes = DRIVERS.iter().flat_map(|driver| driver.names().classes);
    let waiting = classes.filter(|class| !hooks::cooperating(Function::methods_of(class)).is_empty());
    names.extend(waiting.filter_map(|class| Class::loaded(class)).map(Class::name));
    names.sort();
    names.dedup();
    names.join(", ")
}

pub struct Drivers;

impl Component for Drivers {
    fn install(&self) {
        let functions = Function::all();
        for &driver in DRIVERS {
            driver::wrap_functions(driver, &functions);
            objects::install(driver);
        }
    }

    fn engage(&self) {
        objects::engage();
    }

    /// Shutdown functions and later requests may get these connections.
    fn abandon(&self) {
        connection::forget_all(true);
    }

    fn fork(&self) {
        connection::forget_all(false);
    }
}
