//! libpq's connections, under pgsql and PDO.

use super::State;
use crate::engine::{Value, symbol};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;
use std::sync::LazyLock;

type Handle = *mut c_void;

struct Libpq {
    transaction_status: unsafe extern "C" fn(Handle) -> c_int,
    exec: unsafe extern "C" fn(Handle, *const c_char) -> Handle,
    rows: unsafe extern "C" fn(Handle) -> c_int,
    value: unsafe extern "C" fn(Handle, c_int, c_int) -> *const c_char,
    clear: unsafe extern "C" fn(Handle),
    get_cancel: unsafe extern "C" fn(Handle) -> Handle,
    cancel: unsafe extern "C" fn(Handle, *mut c_char, c_int) -> c_int,
    free_cancel: unsafe extern "C" fn(Handle),
}

// SAFETY: the types are those of libpq's header.
static LIBPQ: LazyLock<Option<Libpq>> = LazyLock::new(|| unsafe {
    Some(Libpq {
        transaction_status: symbol(c"PQtransactionStatus")?,
        exec: symbol(c"PQexec")?,
        rows: symbol(c"PQntuples")?,
        value: symbol(c"PQgetvalue")?,
        clear: symbol(c"PQclear")?,
        get_cancel: symbol(c"PQgetCancel")?,
        cancel: symbol(c"PQcancel")?,
        free_cancel: symbol(c"PQfreeCancel")?,
    })
});

const PQTRANS_IDLE: c_int = 0;
const PQTRANS_ACTIVE: c_int = 1;
const PQTRANS_INTRANS: c_int = 2;
const PQTRANS_INERROR: c_int = 3;

#[derive(Clone, Copy)]
pub struct Postgres(NonNull<c_void>, &'static Libpq);

impl Postgres {
    /// # Safety
    /// `connection` must be null or a `PGconn`.
    pub(super) unsafe fn from_raw(connection: Handle) -> Option<Self> {
        Some(Self(NonNull::new(connection)?, LIBPQ.as_ref()?))
    }

    fn transaction_status(self) -> c_int {
        // SAFETY: the connection is valid.
        unsafe { (self.1.transaction_status)(self.0.as_ptr()) }
    }

    pub(super) fn state(self) -> State {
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

    /// A job, for any thread, that has the server stop the running statement. A server does not
    /// notice that its client has left until it has something to say.
    pub fn canceller(self) -> impl FnOnce() + Send + 'static {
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
