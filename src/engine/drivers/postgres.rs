//! libpq's connections, under pgsql and PDO.

use super::{State, container, first_field, index_among};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Storage, Value, ffi, settings, symbol};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

type Handle = *mut c_void;

struct Libpq {
    transaction_status: unsafe extern "C" fn(Handle) -> c_int,
    parameter_status: unsafe extern "C" fn(Handle, *const c_char) -> *const c_char,
    exec: unsafe extern "C" fn(Handle, *const c_char) -> Handle,
    rows: unsafe extern "C" fn(Handle) -> c_int,
    value: unsafe extern "C" fn(Handle, c_int, c_int) -> *const c_char,
    clear: unsafe extern "C" fn(Handle),
    get_cancel: unsafe extern "C" fn(Handle) -> Handle,
    cancel: unsafe extern "C" fn(Handle, *mut c_char, c_int) -> c_int,
    free_cancel: unsafe extern "C" fn(Handle),
}

fn libpq() -> Option<&'static Libpq> {
    static LIBPQ: ModuleLocal<Option<Libpq>> = ModuleLocal::new();
    // SAFETY: the types are those of libpq's header.
    let find = || unsafe {
        Some(Libpq {
            transaction_status: symbol(c"PQtransactionStatus")?,
            parameter_status: symbol(c"PQparameterStatus")?,
            exec: symbol(c"PQexec")?,
            rows: symbol(c"PQntuples")?,
            value: symbol(c"PQgetvalue")?,
            clear: symbol(c"PQclear")?,
            get_cancel: symbol(c"PQgetCancel")?,
            cancel: symbol(c"PQcancel")?,
            free_cancel: symbol(c"PQfreeCancel")?,
        })
    };
    LIBPQ.get_or_init(find).as_ref()
}

const PQTRANS_IDLE: c_int = 0;
const PQTRANS_ACTIVE: c_int = 1;
const PQTRANS_INTRANS: c_int = 2;
const PQTRANS_INERROR: c_int = 3;

#[derive(Clone, Copy)]
pub struct Postgres<'a>(NonNull<c_void>, &'static Libpq, PhantomData<&'a Value>);

/// A connection of pgsql; or a result or a large object, which may have outlived its connection.
#[derive(Clone, Copy)]
pub struct PgObject<'a>(&'a Value, bool);

impl<'a> PgObject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        index_among(object, &["PgSql\\Connection", "PgSql\\Result", "PgSql\\Lob"]).map(|class| Self(object, class == 0))
    }

    pub fn is_link(self) -> bool {
        self.1
    }

    fn handle(self) -> Handle {
        // SAFETY: all of pgsql's structs start with the `PGconn`, which closing a link sets to null.
        unsafe { first_field::<(), _>(container(self.0)) }
    }

    /// That of the connection, which may be gone.
    pub fn address(self) -> Option<usize> {
        Some(self.handle().addr()).filter(|&address| address != 0)
    }

    /// Only for a link that is open.
    pub fn connection(self) -> Option<Postgres<'a>> {
        // SAFETY: a link's handle is null or valid.
        self.is_link().then(|| unsafe { Postgres::from_raw(self.handle()) })?
    }
}

/// Where pgsql keeps the link for calls that name none. It must not be kept beyond the request.
#[derive(Clone, Copy)]
pub struct DefaultLink(NonNull<*mut ffi::zend_object>);

impl DefaultLink {
    pub fn find() -> Option<Self> {
        // It is in the word after this setting.
        let setting = if cfg!(php85) { c"pgsql.auto_reset_persistent" } else { c"pgsql.log_notice" };
        let (globals, offset) = settings::place(setting)?;
        NonNull::new(globals.wrapping_add(offset + size_of::<usize>()).cast()).map(Self)
    }

    pub fn storage(self) -> Storage {
        // SAFETY: pgsql keeps null there, or a reference to a link.
        unsafe { Storage::of_pointer(self.0) }
    }

    pub fn get(self) -> Option<Value> {
        // SAFETY: as above.
        unsafe { NonNull::new(self.0.read()).map(|link| Value::share_object(link.as_ptr())) }
    }
}

impl Postgres<'_> {
    /// # Safety
    /// `connection` must be null or a `PGconn`.
    pub(super) unsafe fn from_raw(connection: Handle) -> Option<Self> {
        Some(Self(NonNull::new(connection)?, libpq()?, PhantomData))
    }

    fn transaction_status(self) -> c_int {
        // SAFETY: the connection is valid.
        unsafe { (self.1.transaction_status)(self.0.as_ptr()) }
    }

    pub fn has_backslash_escapes(self) -> bool {
        // SAFETY: the connection is valid, and gives null or a C string of its own.
        unsafe {
            let conforms = (self.1.parameter_status)(self.0.as_ptr(), c"standard_conforming_strings".as_ptr());
            !conforms.is_null() && std::ffi::CStr::from_ptr(conforms) == c"off"
        }
    }

    pub fn state(self) -> State {
        let status = self.transaction_status();
        let has_unread = status == PQTRANS_ACTIVE;
        let in_transaction = (!has_unread).then_some(matches!(status, PQTRANS_INTRANS | PQTRANS_INERROR));
        State { in_transaction, has_unread: Some(has_unread), is_dead: status > PQTRANS_INERROR }
    }

    /// The first value of the answer.
    fn ask(self, sql: &CStr) -> Option<Value> {
        // SAFETY: the connection is valid, and libpq takes a null result for an empty one.
        unsafe {
            let result = (self.1.exec)(self.0.as_ptr(), sql.as_ptr());
            let value =
                ((self.1.rows)(result) > 0).then(|| CStr::from_ptr((self.1.value)(result, 0, 0)).to_bytes().into());
            (self.1.clear)(result);
            value
        }
    }

    /// What `PDO::lastInsertId()` would return, if it would not fail. A transaction is left unharmed.
    pub fn last_insert_id(self) -> Option<Value> {
        match self.transaction_status() {
            PQTRANS_IDLE => self.ask(c"SELECT lastval()"),
            PQTRANS_INTRANS => {
                let id = self.ask(c"SAVEPOINT phaenon; SELECT lastval()");
                self.ask(c"ROLLBACK TO phaenon; RELEASE phaenon");
                id
            }
            _ => None,
        }
    }

    /// Does nothing outside a transaction.
    pub fn roll_back(self) {
        if matches!(self.transaction_status(), PQTRANS_INTRANS | PQTRANS_INERROR) {
            self.ask(c"ROLLBACK");
        }
    }

    /// A job, for any thread, that has the server stop the running statement. A server does not
    /// notice that its client has left until it has something to say.
    pub fn canceller(self) -> impl FnOnce() + Send + use<> {
        let libpq = self.1;
        // SAFETY: the connection is valid. The new object is null, or a copy that the job alone uses.
        let request = unsafe { (libpq.get_cancel)(self.0.as_ptr()) }.expose_provenance();
        move || {
            let (request, mut error) = (std::ptr::with_exposed_provenance_mut(request), [0; 256]);
            // SAFETY: as above, and libpq accepts null.
            unsafe {
                (libpq.cancel)(request, error.as_mut_ptr(), error.len() as c_int);
                (libpq.free_cancel)(request);
            }
        }
    }
}
