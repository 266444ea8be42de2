//! One module for each driver: which of its functions do what, and what its objects are.

mod amqp;
mod curl;
mod ftp;
mod ldap;
mod memcached;
mod mongodb;
#[cfg(php_mysqlnd)]
mod mysqli;
#[cfg(php_pdo)]
mod pdo;
mod pgsql;
mod redis;
mod soap;
mod sockets;
mod spec;
mod sqlite;

pub use spec::{DriverSpec, Entry, Handling, usual};

pub static DRIVERS: &[&DriverSpec] = &[
    &amqp::SPEC,
    &curl::SPEC,
    &ftp::SPEC,
    &ldap::SPEC,
    &memcached::SPEC,
    &mongodb::SPEC,
    #[cfg(php_mysqlnd)]
    &mysqli::SPEC,
    #[cfg(php_pdo)]
    &pdo::SPEC,
    &pgsql::SPEC,
    &redis::SPEC,
    &soap::SPEC,
    &sockets::SPEC,
    &sqlite::SPEC,
];
