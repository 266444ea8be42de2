//! The objects of database and HTTP drivers, and the connections behind them.

#[cfg_attr(not(php_mysqlnd), path = "no_mysql.rs")]
mod mysql;
pub mod objects;
#[cfg_attr(not(php_pdo), path = "no_pdo.rs")]
mod pdo;
mod postgres;
pub mod redis;

pub use mysql::{Mysql, MysqlStatus, is_used_mysqli, pooled_mysqli_keys};
pub use postgres::Postgres;

use super::function::pointers;
use super::stream::StreamResource;
use super::{Value, eg, sys};
use pdo::Pdo;
use std::os::fd::RawFd;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pdo,
    PdoStatement,
    Mysqli,
    MysqliStatement,
    MysqliResult,
    PgConnection,
    /// A result or a large object, which may have outlived its connection.
    PgPart,
    Redis,
    Curl,
    CurlMulti,
    Socket,
}

/// The client library that speaks to the server. Valid while its [`Subject`] is open.
#[derive(Clone, Copy)]
pub enum Wire {
    Mysql(Mysql),
    Postgres(Postgres),
    Unknown,
}

/// What a connection is in the middle of, between two calls. `None` is what cannot be told just now.
#[derive(Clone, Copy)]
pub struct State {
    pub in_transaction: Option<bool>,
    /// Whether an answer has yet to be fetched.
    pub has_unread: Option<bool>,
    pub is_dead: bool,
}

impl State {
    pub const IDLE: Self = Self { in_transaction: Some(false), has_unread: Some(false), is_dead: false };
    pub const UNKNOWN: Self = Self { in_transaction: None, has_unread: None, is_dead: false };
}

/// An object that stands for a connection, or belongs to one.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub object: &'a Value,
    pub kind: Kind,
}

/// The first field of the struct that `pointer` points to. The drivers do not install their
/// headers, and this is all that we need to know of their structs.
///
/// # Safety
/// `pointer` must be null, or point to a struct that starts with a pointer.
unsafe fn first_field<T, U>(pointer: *mut T) -> *mut U {
    // SAFETY: the caller's promise.
    if pointer.is_null() { std::ptr::null_mut() } else { unsafe { *pointer.cast() } }
}

impl<'a> Subject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        let class = object.class()?.ancestor();
        // SAFETY: a plain read of a valid class.
        if u32::from(unsafe { (*class.raw()).type_ } as u8) != sys::ZEND_INTERNAL_CLASS {
            return None;
        }
        let kind = match class.name_bytes() {
            b"PDO" => Kind::Pdo,
            b"PDOStatement" => Kind::PdoStatement,
            b"mysqli" => Kind::Mysqli,
            b"mysqli_stmt" => Kind::MysqliStatement,
            b"mysqli_result" => Kind::MysqliResult,
            b"PgSql\\Connection" => Kind::PgConnection,
            b"PgSql\\Result" | b"PgSql\\Lob" => Kind::PgPart,
            b"Redis" | b"RedisArray" | b"RedisCluster" | b"RedisSentinel" => Kind::Redis,
            b"CurlHandle" => Kind::Curl,
            b"CurlMultiHandle" => Kind::CurlMulti,
            b"Socket" => Kind::Socket,
            _ => return None,
        };
        Some(Self { object, kind })
    }

    /// The driver's own struct, at whose end the object lies.
    fn container<T>(self) -> *mut T {
        let object = self.object.object().expect("an object");
        // SAFETY: the engine frees an object by this same offset.
        unsafe { object.byte_sub((*(*object).handlers).offset as usize).cast() }
    }

    /// An address that is the same for all objects of one connection. `None` if there is none yet,
    /// or no longer.
    pub fn key(self) -> Option<usize> {
        match self.kind {
            Kind::Pdo | Kind::PdoStatement => Pdo::of(self).map(Pdo::address),
            Kind::Mysqli | Kind::MysqliStatement | Kind::MysqliResult => Mysql::of(self).map(Mysql::address),
            Kind::PgConnection | Kind::PgPart => {
                // SAFETY: all of pgsql's structs start with the `PGconn`, which is not read here.
                Some(unsafe { first_field::<(), ()>(self.container()) }.addr()).filter(|&address| address != 0)
            }
            Kind::Redis | Kind::Curl | Kind::CurlMulti | Kind::Socket => Some(self.object.identity()),
        }
    }

    pub fn wire(self) -> Wire {
        let wire = match self.kind {
            Kind::Pdo | Kind::PdoStatement => Pdo::of(self).map(Pdo::wire),
            Kind::Mysqli | Kind::MysqliStatement | Kind::MysqliResult => Mysql::of(self).map(Wire::Mysql),
            Kind::PgConnection => {
                // SAFETY: the struct starts with the `PGconn`, which closing sets to null.
                unsafe { Postgres::from_raw(first_field::<(), _>(self.container())) }.map(Wire::Postgres)
            }
            _ => None,
        };
        wire.unwrap_or(Wire::Unknown)
    }

    /// Must not be asked while a call on the connection is parked.
    pub fn state(self) -> State {
        match self.wire() {
            Wire::Mysql(mysql) => mysql.state(),
            Wire::Postgres(postgres) => postgres.state(),
            Wire::Unknown if self.kind == Kind::PgPart => State::UNKNOWN,
            Wire::Unknown => {
                State { in_transaction: Some(Pdo::of(self).is_some_and(Pdo::in_transaction)), ..State::IDLE }
            }
        }
    }

    /// Whether calls on it wait through a library that we have redirected and understand.
    pub fn cooperates(self) -> bool {
        !(self.is_of_pdo() || self.is_of_mysqli()) || !matches!(self.wire(), Wire::Unknown)
    }

    pub fn is_of_pdo(self) -> bool {
        matches!(self.kind, Kind::Pdo | Kind::PdoStatement)
    }

    fn is_of_mysqli(self) -> bool {
        matches!(self.kind, Kind::Mysqli | Kind::MysqliStatement | Kind::MysqliResult)
    }

    /// Whether freeing it closes the connection, unless that is persistent.
    pub fn is_root(self) -> bool {
        matches!(self.kind, Kind::Pdo | Kind::Mysqli | Kind::PgConnection)
    }

    /// The `PDO` object that this is, or that made this statement.
    pub fn pdo_object(self) -> Option<Value> {
        if self.kind == Kind::Pdo { Some(self.object.clone()) } else { pdo::maker_of(self) }
    }

    /// The text of a `PDOStatement`.
    pub fn sql(self) -> Option<Value> {
        pdo::sql_of(self)
    }

    /// The strings that a `PDOStatement`'s parameters hold now.
    pub fn bound_strings(self) -> Vec<Value> {
        pdo::bound_strings_of(self)
    }

    /// The streams that a `CurlHandle` reads or writes, which it also shows to the garbage collector.
    pub fn streams(self) -> Vec<StreamResource> {
        let (object, mut first, mut count) = (self.object.object().expect("an object"), std::ptr::null_mut(), 0);
        // SAFETY: the handler gives `count` values, which are copied before it can be called again.
        unsafe {
            (*(*object).handlers).get_gc.inspect(|list| _ = list(object, &mut first, &mut count));
            (0..count as usize).filter_map(|index| StreamResource::of(Value::view(first.add(index)))).collect()
        }
    }

    /// Whether a transaction that SQL began goes unnoticed by [`Self::state`].
    pub fn is_blind_to_sql(self) -> bool {
        Pdo::of(self).is_some_and(Pdo::is_blind_to_sql)
    }

    /// The descriptor of an open `Socket`.
    pub fn descriptor(self) -> Option<RawFd> {
        // SAFETY: the struct starts with the descriptor.
        (self.kind == Kind::Socket).then(|| unsafe { *self.container::<RawFd>() }).filter(|&fd| fd >= 0)
    }

    /// Whether nothing but the engine's own last reference leads to the object.
    pub fn is_unreachable(self) -> bool {
        // SAFETY: a plain read of a valid object.
        let header = unsafe { (*self.object.object().expect("an object")).gc };
        // SAFETY: the union's one variant.
        header.refcount == 1 && unsafe { header.u.type_info } & sys::IS_OBJ_WEAKLY_REFERENCED == 0
    }
}

/// For a `PDOStatement` whose call will never return. pdo_pgsql waits while it points to a result
/// that it has freed, and would free that again.
pub fn disown_result(statement: &Value) {
    // SAFETY: a plain read of this thread's globals. Once the executor is down, the object is gone.
    if unsafe { (*eg()).active } {
        Subject::of(statement).into_iter().for_each(pdo::disown_result_of);
    }
}

/// Whether this PHP's headers let us understand mysqli's objects.
pub const KNOWS_MYSQLI: bool = cfg!(php_mysqlnd);
/// The same for PDO.
pub const KNOWS_PDO: bool = cfg!(php_pdo);

/// The [`Subject::key`]s of the persistent connections that several objects may share.
pub fn persistent_keys() -> Vec<usize> {
    // SAFETY: the list holds resources under string keys, and is not changed here.
    unsafe {
        pointers::<sys::zend_resource>(&raw const (*eg()).persistent_list)
            .map(|(_, entry)| (*entry).ptr.addr())
            .collect()
    }
}
