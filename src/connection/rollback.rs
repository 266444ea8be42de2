//! Rolling back the transactions that a hard deadline has cut off. It passes the `catch` blocks that
//! would have, and all that the program wrote on that connection later would be lost.

use super::record::Connection;
use super::transaction::{Level, Transaction, Undo};
use crate::core::{self, Limits, Timeout};
use crate::engine::{PhpResult, Value};
use crate::sys::descriptor;
use std::cmp::Reverse;
use std::rc::Rc;

/// After this long the connection is closed instead.
const SECONDS: f64 = 1.0;

/// A forked child knows none of its parent's connections. Libraries do not notice that one was closed.
pub fn may_be_open(connection: &Connection, transaction: &Transaction) -> bool {
    connection.is_known() && (transaction.is_open.get() || connection.is_severed.get())
}

/// Shuts a plain socket. Its transaction ends with it, even if nobody closes it.
pub fn hang_up(connection: &Connection) {
    connection.socket().into_iter().for_each(descriptor::disconnect);
    connection.end_transaction();
}

/// **Suspends.**
fn undo(connection: &Connection, undo: &Undo) -> PhpResult<Value> {
    match undo {
        Undo::HangUp => hang_up(connection),
        Undo::Driver { driver, root, is_pooled } => {
            // A pool that has dropped the connection already would open another, only to roll nothing back on it.
            if let Some(root) = root.with(Value::clone)
                && !(*is_pooled && connection.is_severed.get() && !root.call_method("intransaction", &[])?.is_true())
            {
                driver.roll_back(&root)?;
            }
        }
        // One try more than there are levels, since the first may only find the connection closed.
        Undo::Library(count) => {
            for _ in (0..=count.excess()).take_while(|_| count.excess() > 0) {
                if let Some(Err(exit)) =
                    count.library.with(Value::clone).map(|library| library.call_method("rollback", &[]))
                    && exit.is_script_exit()
                {
                    return Err(exit);
                }
            }
        }
    }
    Ok(Value::null())
}

/// Undoes the levels that are `cut_off`, the latest first. **Suspends.**
pub fn roll_back(transactions: Vec<(Rc<Connection>, Rc<Transaction>)>, is_cut_off: impl Fn(&Level) -> bool) {
    let mut levels = Vec::new();
    for open in &transactions {
        levels.extend(open.1.levels.borrow_mut().extract_if(.., |level| is_cut_off(level)).map(|level| (level, open)));
    }
    levels.sort_by_key(|(level, _)| Reverse(level.serial));
    for (level, (connection, _)) in levels.iter().filter(|(_, (connection, it))| may_be_open(connection, it)) {
        let limits = Limits { is_shield: true, timeout: Timeout::after(SECONDS), ..Limits::default() };
        // The scope is failing already, and a rollback fails only with its connection.
        _ = core::open_scope(limits, &mut |_| undo(connection, &level.undo));
    }
}
