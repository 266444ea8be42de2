//! In place of `pdo.rs`, for a PHP that was built without PDO.

use super::{Subject, Wire};
use crate::engine::Value;

#[derive(Clone, Copy)]
pub enum Pdo {}

pub fn maker_of(_: Subject) -> Option<Value> {
    None
}

pub fn sql_of(_: Subject) -> Option<Value> {
    None
}

pub fn bound_strings_of(_: Subject) -> Vec<Value> {
    Vec::new()
}

pub fn disown_result_of(_: Subject) {}

impl Pdo {
    pub fn of(_: Subject) -> Option<Self> {
        None
    }

    pub fn address(self) -> usize {
        match self {}
    }

    pub fn wire(self) -> Wire {
        match self {}
    }

    pub fn in_transaction(self) -> bool {
        match self {}
    }

    pub fn is_blind_to_sql(self) -> bool {
        match self {}
    }
}
