//! PDO's handles and statements.

#[cfg(php_mysqlnd)]
use super::mysql::Mysql;
use super::postgres::Postgres;
use super::{State, container, first_field, index_among, sqlite};
use crate::engine::ownership::values;
use crate::engine::{Value, eg, ffi};

/// A `PDO` or a `PDOStatement`.
#[derive(Clone, Copy)]
pub struct PdoObject<'a> {
    object: &'a Value,
    is_statement: bool,
}

/// The client library under a handle.
#[derive(Clone, Copy)]
pub enum Client<'a> {
    #[cfg(php_mysqlnd)]
    Mysql(Mysql<'a>),
    Postgres(Postgres<'a>),
    Sqlite,
    /// One whose waits are not redirected.
    Other,
}

impl<'a> PdoObject<'a> {
    pub fn of(object: &'a Value) -> Option<Self> {
        index_among(object, &["PDO", "PDOStatement"]).map(|class| Self { object, is_statement: class == 1 })
    }

    pub fn is_statement(self) -> bool {
        self.is_statement
    }

    fn statement(self) -> Option<&'a ffi::pdo_stmt_t> {
        // SAFETY: that is the struct around a PDOStatement.
        self.is_statement.then(|| unsafe { &*container(self.object) })
    }

    /// `None` until it has connected.
    fn handle(self) -> Option<*mut ffi::pdo_dbh_t> {
        if let Some(statement) = self.statement() {
            return Some(statement.dbh).filter(|handle| !handle.is_null());
        }
        // SAFETY: that is the struct around a PDO. Its handle is null or valid, and gets its driver last.
        unsafe {
            let handle = (*container::<ffi::pdo_dbh_object_t>(self.object)).inner;
            (!handle.as_ref()?.driver.is_null()).then_some(handle)
        }
    }

    /// The same for all objects of one connection.
    pub fn address(self) -> Option<usize> {
        self.handle().map(<*mut _>::addr)
    }

    /// The first field of the driver's own data, if it is the one with this name.
    fn client_of(self, driver: &[u8]) -> Option<*mut ()> {
        // SAFETY: a driver has a name, and the data of those that are asked for starts with a pointer.
        unsafe {
            let handle = &*self.handle()?;
            let named = handle.driver.as_ref()?;
            (std::slice::from_raw_parts(named.driver_name.cast::<u8>(), named.driver_name_len) == driver)
                .then(|| first_field(handle.driver_data))
        }
    }

    fn postgres(self) -> Option<Postgres<'a>> {
        // SAFETY: pdo_pgsql's data starts with its connection.
        self.client_of(b"pgsql").and_then(|server| unsafe { Postgres::from_raw(server.cast()) })
    }

    pub fn is_postgres(self) -> bool {
        self.postgres().is_some()
    }

    pub fn is_sqlite(self) -> bool {
        self.client_of(b"sqlite").is_some()
    }

    pub fn client(self) -> Client<'a> {
        // SAFETY: pdo_mysql's data starts with its connection.
        #[cfg(php_mysqlnd)]
        if let Some(mysql) = self.client_of(b"mysql").and_then(|server| unsafe { Mysql::of_pdo(server) }) {
            return Client::Mysql(mysql);
        }
        self.postgres().map_or_else(|| if self.is_sqlite() { Client::Sqlite } else { Client::Other }, Client::Postgres)
    }

    /// Whether a transaction is open, however it began. `None` if the driver cannot say.
    fn asked_in_transaction(self) -> Option<bool> {
        // SAFETY: pdo_sqlite's data starts with its database. The rest is what `PDO::inTransaction()` does.
        unsafe {
            if let Some(is_open) = self.client_of(b"sqlite").and_then(|it| sqlite::is_in_transaction(it.cast())) {
                return Some(is_open);
            }
            let handle = self.handle()?;
            (*handle).methods.as_ref()?.in_transaction.map(|test| test(handle))
        }
    }

    /// Whether a transaction that SQL began goes unnoticed by [`Self::state`].
    pub fn is_blind_to_sql(self) -> bool {
        matches!(self.client(), Client::Other | Client::Sqlite) && self.asked_in_transaction().is_none()
    }

    /// Must not be asked while a call on the connection is parked.
    pub fn state(self) -> State {
        match self.client() {
            #[cfg(php_mysqlnd)]
            Client::Mysql(mysql) => mysql.state(),
            Client::Postgres(postgres) => postgres.state(),
            Client::Other | Client::Sqlite => {
                // SAFETY: the handle is valid.
                let is_begun = || self.handle().is_some_and(|handle| unsafe { (*handle).in_txn() });
                State { in_transaction: Some(self.asked_in_transaction().unwrap_or_else(is_begun)), ..State::IDLE }
            }
        }
    }

    /// For when a call on it has been abandoned.
    pub fn unlock_sqlite(self) {
        if let Some(database) = self.client_of(b"sqlite") {
            // SAFETY: pdo_sqlite's data starts with its database.
            unsafe { sqlite::reset_statements(database.cast()) };
        }
    }

    /// The `PDO` that this is, or that made this statement.
    pub fn root(self) -> Option<Value> {
        let Some(statement) = self.statement() else { return Some(self.object.clone()) };
        let maker = &statement.database_object_handle;
        // SAFETY: the statement holds a reference, or nothing; we add our own.
        #[cfg(php85)]
        return (!maker.is_null()).then(|| unsafe { Value::share_object(*maker) });
        // SAFETY: the field is a valid value, and is copied at once.
        #[cfg(not(php85))]
        return Some(unsafe { Value::view(maker) }.clone()).filter(|maker| maker.class().is_some());
    }

    /// The text of a statement.
    pub fn sql(self) -> Option<Value> {
        let sql = self.statement()?.query_string;
        // SAFETY: the statement holds the string.
        (!sql.is_null()).then(|| unsafe { Value::share_string(sql) })
    }

    /// The strings that a statement's parameters hold now.
    pub fn bound_strings(self) -> Vec<Value> {
        let table = self.statement().map(|statement| statement.bound_params).filter(|table| !table.is_null());
        // SAFETY: the table holds the statement's parameters, and is not changed here.
        unsafe {
            let entries =
                table.into_iter().flat_map(|table| values(table)).filter(|entry| entry.u1.type_info == ffi::IS_PTR);
            let bound =
                entries.map(|entry| Value::view(&(*entry.value.ptr.cast::<ffi::pdo_bound_param_data>()).parameter));
            bound.filter(|value| value.as_bytes().is_some()).cloned().collect()
        }
    }
}

/// For a `PDOStatement` whose call will never return. pdo_pgsql waits while it points to a result
/// that it has freed, and would free that again.
pub fn disown_result(object: &Value) {
    // SAFETY: a plain read of this thread's globals. Once the executor is down, the object is gone.
    let object = unsafe { (*eg()).active }.then(|| PdoObject::of(object)).flatten();
    if let Some(statement) = object.filter(|object| object.is_postgres()).and_then(PdoObject::statement) {
        // SAFETY: pdo_pgsql's data is null, or starts with its connection and then its result, which may be null.
        if let Some([_, result]) = unsafe { statement.driver_data.cast::<[*mut (); 2]>().as_mut() } {
            std::mem::take(result);
        }
    }
}
