//! The objects of ext-sqlite3.

use super::{container, index_among};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::{Value, symbol};
use std::ffi::{CStr, c_char, c_int, c_void};

type Pointers = *mut [*mut c_void; 2];

/// Whether a transaction is open on `database`.
///
/// # Safety
/// It must be null or open.
pub(super) unsafe fn is_in_transaction(database: *mut c_void) -> Option<bool> {
    static AUTOCOMMIT: ModuleLocal<Option<unsafe extern "C" fn(*mut c_void) -> c_int>> = ModuleLocal::new();
    // SAFETY: that is the function's type.
    unsafe {
        let autocommit = AUTOCOMMIT.get_or_init(|| symbol(c"sqlite3_get_autocommit"));
        autocommit.filter(|_| !database.is_null()).map(|autocommit| autocommit(database) == 0)
    }
}

/// Resets the statements of a database, one of which will never go on, and would keep the file locked.
///
/// # Safety
/// It must be open, and no call on it may go on.
pub(super) unsafe fn reset_statements(database: *mut c_void) -> Option<()> {
    // SAFETY: those are the functions' types.
    unsafe {
        let next = symbol::<unsafe extern "C" fn(*mut c_void, *mut c_void) -> *mut c_void>(c"sqlite3_next_stmt")?;
        let reset = symbol::<unsafe extern "C" fn(*mut c_void) -> c_int>(c"sqlite3_reset")?;
        // Resetting one tries to commit it, which must not wait again.
        symbol::<unsafe extern "C" fn(*mut c_void, c_int) -> c_int>(c"sqlite3_busy_timeout")?(database, 0);
        let mut statement = next(database, std::ptr::null_mut());
        while !statement.is_null() {
            reset(statement);
            statement = next(database, statement);
        }
    }
    Some(())
}

/// An `SQLite3`, or a statement or result of one.
#[derive(Clone, Copy)]
pub struct SqliteObject<'a>(&'a Value, usize);

impl<'a> SqliteObject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        index_among(object, &["SQLite3", "SQLite3Result", "SQLite3Stmt"]).map(|class| Self(object, class))
    }

    pub fn is_root(self) -> bool {
        self.1 == 0
    }

    /// The struct around its `SQLite3`, which starts with whether that is open, and its database.
    fn root(self) -> Option<Pointers> {
        let own: Pointers = container(self.0);
        // SAFETY: a result has it in its first field and a statement in its second, and each keeps it alive.
        let root = if self.is_root() { own } else { unsafe { (*own)[self.1 - 1] }.cast() };
        (!root.is_null()).then_some(root)
    }

    pub fn root_object(self) -> Option<Value> {
        if self.is_root() {
            return Some(self.0.clone());
        }
        // SAFETY: after two pointers a statement has its `SQLite3`, and a result its statement, or nothing yet.
        let parent = unsafe { Value::view(container::<[*mut c_void; 2]>(self.0).add(1).cast()) };
        SqliteObject::of(parent)?.root_object()
    }

    pub fn address(self) -> Option<usize> {
        self.root().map(<*mut _>::addr)
    }

    pub fn is_in_transaction(self) -> bool {
        // SAFETY: see `root`. The database is valid while the flag is set.
        self.root()
            .is_some_and(|root| unsafe { *root.cast::<u8>() != 0 && is_in_transaction((*root)[1]) == Some(true) })
    }

    /// For when a call on it has been abandoned.
    pub fn unlock(self) {
        // SAFETY: see `is_in_transaction`.
        unsafe { self.root().filter(|&root| *root.cast::<u8>() != 0).map(|root| reset_statements((*root)[1])) };
    }

    /// The text of a statement, once it has been executed.
    pub fn sql(self) -> Option<Value> {
        // SAFETY: a statement starts with SQLite's own, which lives as long as it is not null and is in use.
        unsafe {
            let statement = (self.1 == 2).then(|| (*container::<[*mut c_void; 2]>(self.0))[0])?;
            let text = symbol::<unsafe extern "C" fn(*mut c_void) -> *const c_char>(c"sqlite3_sql")?(statement);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes().into())
        }
    }
}
