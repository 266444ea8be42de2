//! The `ftp_*` functions.

use super::call::DriverCall;
use super::declared::Declared;
use super::driver::{Driver, Entry, Names, Role, usual};
use crate::engine::drivers::clients::ftp_control;
use crate::engine::drivers::is_of;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::stream_lock::{self, Need};
use crate::sys::descriptor;

const FTP_MOREDATA: i64 = 2;

pub struct Ftp;

impl Driver for Ftp {
    fn names(&self) -> Names {
        Names { function_prefix: Some("ftp_"), freed: &["ftp\\connection"], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["ftp"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        Some(usual(match name {
            "connect" | "ssl_connect" => Role::Connects,
            "close" | "get_option" | "nb_continue" | "quit" | "set_option" => Role::Uses,
            _ => Role::Asks,
        }))
    }

    fn owns(&self, object: &Value) -> bool {
        is_of(object, &["FTP\\Connection"])
    }

    fn is_root(&self, _: &Value) -> bool {
        true
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let hold = |resource: StreamResource| {
            let mut guard = stream_lock::take(call.caller, resource.identity(), Need::Both)?;
            guard.pin(&resource);
            PhpResult::Ok(guard)
        };
        let _local_file = args.all().find_map(StreamResource::of).map(hold).transpose()?;
        let outcome = native(args);
        // Any other command would take the reply that ends a transfer in steps.
        if args.function_name().starts_with(b"ftp_nb_") || outcome.is_err() {
            let goes_on = outcome.is_ok() && args.result().as_int() == Some(FTP_MOREDATA);
            call.guard.connection.declared.set(if goes_on { Declared::Transaction } else { Declared::Nothing });
        }
        outcome
    }

    /// If only the data socket were shut, the reply to that would be taken for the next command's.
    fn hanging_up(&self, object: &Value) {
        ftp_control(object).into_iter().for_each(descriptor::disconnect);
    }
}
