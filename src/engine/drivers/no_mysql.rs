//! In place of `mysql.rs`, for a PHP that was built without mysqlnd.

use super::{State, Subject};

#[derive(Clone, Copy)]
pub enum Mysql {}

pub enum MysqlStatus {}

impl Mysql {
    pub(super) fn of(_: Subject) -> Option<Self> {
        None
    }

    pub(super) unsafe fn of_pdo(_: *mut ()) -> Option<Self> {
        None
    }

    pub(super) fn address(self) -> usize {
        match self {}
    }

    pub(super) fn state(self) -> State {
        match self {}
    }

    pub fn status(self) -> MysqlStatus {
        match self {}
    }

    pub fn showing(self, _: &MysqlStatus, _: impl FnOnce()) {
        match self {}
    }
}

pub fn is_used_mysqli(_: Subject) -> bool {
    false
}

pub fn pooled_mysqli_keys() -> Vec<usize> {
    Vec::new()
}
