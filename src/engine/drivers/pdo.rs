//! PDO's handles and statements.

use super::{Kind, Mysql, Postgres, Subject, Wire, first_field};
use crate::engine::{Value, sys};
use std::ffi::CStr;
use std::ptr::NonNull;

/// A handle that has connected. Valid as long as an object that uses it.
#[derive(Clone, Copy)]
pub struct Pdo(NonNull<sys::pdo_dbh_t>);

fn statement<'a>(subject: Subject<'a>) -> Option<&'a sys::pdo_stmt_t> {
    // SAFETY: that is the struct around a PDOStatement.
    (subject.kind == Kind::PdoStatement).then(|| unsafe { &*subject.container() })
}

pub fn maker_of(subject: Subject) -> Option<Value> {
    let maker = &statement(subject)?.database_object_handle;
    // SAFETY: the statement holds a reference, or nothing; we add our own.
    #[cfg(php85)]
    return (!maker.is_null()).then(|| unsafe { Value::share_object(*maker) });
    // SAFETY: the field is a valid value, and is copied at once.
    #[cfg(not(php85))]
    return Some(unsafe { Value::view(maker) }.clone()).filter(|maker| maker.class().is_some());
}

pub fn sql_of(subject: Subject) -> Option<Value> {
    let sql = statement(subject)?.query_string;
    // SAFETY: the statement holds the string.
    (!sql.is_null()).then(|| unsafe { Value::share_string(sql) })
}

pub fn bound_strings_of(subject: Subject) -> Vec<Value> {
    // SAFETY: the table is null or holds the statement's parameters, and is not changed here.
    unsafe {
        let Some(table) = statement(subject).and_then(|statement| statement.bound_params.as_ref()) else {
            return Vec::new();
        };
        let (mut strings, mut position) = (Vec::new(), 0);
        let table = std::ptr::from_ref(table).cast_mut();
        while let Some(entry) = sys::zend_hash_get_current_data_ex(table, &raw mut position).as_ref() {
            let value = Value::view(&(*entry.value.ptr.cast::<sys::pdo_bound_param_data>()).parameter);
            strings.extend(value.as_bytes().map(|_| value.clone()));
            sys::zend_hash_move_forward_ex(table, &raw mut position);
        }
        strings
    }
}

pub fn disown_result_of(subject: Subject) {
    if let (Some(statement), Wire::Postgres(_)) = (statement(subject), subject.wire()) {
        // SAFETY: pdo_pgsql's data is null, or starts with its connection and then its result, which may be null.
        unsafe { statement.driver_data.cast::<[*mut (); 2]>().as_mut() }.map(|[_, result]| std::mem::take(result));
    }
}

impl Pdo {
    pub fn of(subject: Subject) -> Option<Self> {
        if subject.kind != Kind::Pdo {
            return NonNull::new(statement(subject)?.dbh).map(Self);
        }
        // SAFETY: that is the struct around a PDO. Its handle is null or valid, and gets its driver last.
        unsafe {
            let handle = NonNull::new((*subject.container::<sys::pdo_dbh_object_t>()).inner)?;
            (!handle.as_ref().driver.is_null()).then_some(Self(handle))
        }
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    fn handle(&self) -> &sys::pdo_dbh_t {
        // SAFETY: the handle is valid.
        unsafe { self.0.as_ref() }
    }

    pub fn wire(self) -> Wire {
        let data = self.handle().driver_data;
        // SAFETY: a driver has a name, and the data of these two starts with the library's connection.
        let wire = unsafe {
            match self.handle().driver.as_ref().map(|driver| CStr::from_ptr(driver.driver_name).to_bytes()) {
                Some(b"mysql") => Mysql::of_pdo(first_field(data)).map(Wire::Mysql),
                Some(b"pgsql") => Postgres::from_raw(first_field(data)).map(Wire::Postgres),
                _ => None,
            }
        };
        wire.unwrap_or(Wire::Unknown)
    }

    fn own_test(self) -> sys::pdo_dbh_txn_func {
        // SAFETY: a driver's table of methods is static.
        unsafe { self.handle().methods.as_ref() }?.in_transaction
    }

    pub fn in_transaction(self) -> bool {
        // SAFETY: what `PDO::inTransaction()` does.
        self.own_test().map_or(self.handle().in_txn(), |test| unsafe { test(self.0.as_ptr()) })
    }

    pub fn is_blind_to_sql(self) -> bool {
        self.own_test().is_none()
    }
}
