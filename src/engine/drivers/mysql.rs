//! mysqlnd's connections, under mysqli and PDO.

use super::{State, container, first_field, index_among};
use crate::engine::lifetimes::ModuleLocal;
use crate::engine::tables::find_pointer;
use crate::engine::tables::pointers;
use crate::engine::{Value, eg, ffi};
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr::NonNull;

#[derive(Clone, Copy)]
pub struct Mysql<'a>(NonNull<ffi::MYSQLND_CONN_DATA>, PhantomData<&'a Value>);

/// A `mysqli`, or one of its statements or results.
#[derive(Clone, Copy)]
pub struct MysqliObject<'a>(&'a Value, usize);

const LINK: usize = 0;
const STATEMENT: usize = 1;

impl<'a> MysqliObject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        index_among(object, &["mysqli", "mysqli_stmt", "mysqli_result"]).map(|class| Self(object, class))
    }

    pub fn is_link(self) -> bool {
        self.1 == LINK
    }

    /// A result whose rows have all arrived no longer has to do with its connection.
    pub fn connection(self) -> Option<Mysql<'a>> {
        // SAFETY: a mysqli object starts with its resource, and that with the link, statement or
        // result. The first two start with mysqlnd's own struct. Closing sets one of these to null.
        let connection = unsafe {
            let inner = first_field::<(), ()>(first_field::<(), _>(container(self.0)));
            match self.1 {
                LINK => first_field::<_, ffi::MYSQLND>(inner).as_ref()?.data,
                STATEMENT => first_field::<_, ffi::MYSQLND_STMT>(inner).as_ref()?.data.as_ref()?.conn,
                _ => {
                    let result = inner.cast::<ffi::MYSQLND_RES>().as_ref()?;
                    result.unbuf.as_ref().map(|_| result.conn)?
                }
            }
        };
        Some(Mysql(NonNull::new(connection)?, PhantomData))
    }

    /// Whether this is a link that is connected or has failed to be. Connecting then replaces its connection.
    pub fn is_used_link(self) -> bool {
        // SAFETY: a mysqli object starts with its resource, which is null until it is set up and once it is closed.
        let is_set_up = self.is_link() && !unsafe { first_field::<(), ()>(container(self.0)) }.is_null();
        // SAFETY: a plain read of a valid connection.
        let is_new =
            |mysql: Mysql| unsafe { mysql.0.as_ref().state.state } == ffi::CONN_ALLOCED && mysql.status().error.0 == 0;
        is_set_up && !self.connection().is_some_and(is_new)
    }
}

/// What the last statement left for `insert_id`, `errno` and their kin to report.
pub struct MysqlStatus {
    counts: (u32, u64, u64),
    error: (u32, [c_char; ffi::MYSQLND_ERRMSG_SIZE as usize + 1], [c_char; ffi::MYSQLND_SQLSTATE_LENGTH as usize + 1]),
}

/// pdo_mysql can also be built on libmysqlclient.
#[cfg(php_pdo)]
fn pdo_uses_mysqlnd() -> bool {
    static USES: ModuleLocal<bool> = ModuleLocal::new();
    // SAFETY: the registry holds modules, whose lists of dependencies end in one with no name.
    *USES.get_or_init(|| unsafe {
        let module = find_pointer::<ffi::zend_module_entry>(&raw const ffi::module_registry, "pdo_mysql");
        let first = module.map(|module| module.as_ref().deps).filter(|first| !first.is_null());
        let names = std::iter::successors(first, |entry| Some(entry.wrapping_add(1))).map(|entry| (*entry).name);
        names.take_while(|name| !name.is_null()).any(|name| CStr::from_ptr(name) == c"mysqlnd")
    })
}

impl Mysql<'_> {
    /// # Safety
    /// `server` must be null or the connection of a pdo_mysql handle.
    #[cfg(php_pdo)]
    pub(super) unsafe fn of_pdo(server: *mut ()) -> Option<Self> {
        let server = NonNull::new(server.cast::<ffi::MYSQLND>()).filter(|_| pdo_uses_mysqlnd())?;
        // SAFETY: the caller's promise.
        NonNull::new(unsafe { server.as_ref() }.data).map(|connection| Self(connection, PhantomData))
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    pub fn state(self) -> State {
        // SAFETY: plain reads of a valid connection.
        let (state, flags) = unsafe { (self.0.as_ref().state.state, (*self.0.as_ref().upsert_status).server_status) };
        let is_dead = state == ffi::CONN_QUIT_SENT;
        let has_unread = !is_dead && state > ffi::CONN_READY;
        let in_transaction = !is_dead && flags & ffi::SERVER_STATUS_IN_TRANS != 0;
        State { in_transaction: Some(in_transaction), has_unread: Some(has_unread), is_dead }
    }

    pub fn has_backslash_escapes(self) -> bool {
        // SAFETY: a plain read of a valid connection.
        unsafe { (*self.0.as_ref().upsert_status).server_status & ffi::SERVER_STATUS_NO_BACKSLASH_ESCAPES == 0 }
    }

    /// As mysqlnd does itself when its socket fails, except in the middle of a result.
    pub fn mark_dead(self) {
        // SAFETY: a plain write to a valid connection, of a state from which every command fails and closing is clean.
        unsafe { (*self.0.as_ptr()).state.state = ffi::CONN_QUIT_SENT };
    }

    pub fn status(self) -> MysqlStatus {
        // SAFETY: plain reads of a valid connection.
        let (counts, error) = unsafe { (&*self.0.as_ref().upsert_status, &*self.0.as_ref().error_info) };
        MysqlStatus {
            counts: (counts.warning_count, counts.affected_rows, counts.last_insert_id),
            error: (error.error_no, error.error, error.sqlstate),
        }
    }

    fn set_status(self, status: &MysqlStatus) {
        // SAFETY: plain writes to a valid connection.
        let (counts, error) = unsafe { (&mut *self.0.as_ref().upsert_status, &mut *self.0.as_ref().error_info) };
        (counts.warning_count, counts.affected_rows, counts.last_insert_id) = status.counts;
        (error.error_no, error.error, error.sqlstate) = status.error;
    }

    /// Runs `read`, which must run no PHP code, with an earlier status in place.
    pub fn showing(self, status: &MysqlStatus, read: impl FnOnce()) {
        let current = self.status();
        self.set_status(status);
        read();
        self.set_status(&current);
    }
}

/// The addresses of mysqli's idle persistent connections, on which a statement may live on.
pub fn pooled_addresses() -> Vec<usize> {
    // SAFETY: the list holds resources, and one of this type is a stack of open connections.
    unsafe {
        let pool_type = ffi::zend_fetch_list_dtor_id(c"MySqli persistent connection".as_ptr());
        pointers::<ffi::zend_resource>(&raw const (*eg()).persistent_list)
            .filter(|&(_, entry)| (*entry).type_ == pool_type)
            .filter_map(|(_, entry)| (*entry).ptr.cast::<ffi::zend_ptr_stack>().as_ref())
            .flat_map(|pool| (0..pool.top as usize).map(|index| *pool.elements.add(index)))
            .map(|link| (*link.cast::<ffi::MYSQLND>()).data.addr())
            .collect()
    }
}
