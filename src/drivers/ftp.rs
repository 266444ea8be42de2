//! The `ftp_*` functions.

use super::spec::{DriverSpec, Entry, usual};
use crate::call::stream_lock::Need;
use crate::call::streams;
use crate::connection::{Declared, Driver, DriverCall, Handle, Role};
use crate::engine::drivers::clients::ftp_control;
use crate::engine::drivers::is_of;
use crate::engine::stream::StreamResource;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::sys::descriptor;

const FTP_MOREDATA: i64 = 2;

pub static SPEC: DriverSpec = DriverSpec {
    function_prefix: Some("ftp_"),
    freed: &["ftp\\connection"],
    extensions: &["ftp"],
    inside,
    ..DriverSpec::of(&Ftp, entry)
};

struct Ftp;

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    Some(usual(match name {
        "connect" | "ssl_connect" => Role::Connects,
        "close" | "get_option" | "nb_continue" | "quit" | "set_option" => Role::Uses,
        _ => Role::Asks,
    }))
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let _local_file =
        args.all().find_map(StreamResource::of).map(|file| streams::pin(call.caller, &file, Need::Both)).transpose()?;
    let outcome = call.run(args, native);
    // Any other command would take the reply that ends a transfer in steps.
    if args.function_name().starts_with(b"ftp_nb_") || outcome.is_err() {
        let goes_on = outcome.is_ok() && args.result().as_int() == Some(FTP_MOREDATA);
        call.declare(|_| if goes_on { Declared::Transaction } else { Declared::Nothing });
    }
    outcome
}

impl Driver for Ftp {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_of(value, &["FTP\\Connection"]).then(|| Handle::alone(value, true))
    }

    /// If only the data socket were shut, the reply to that would be taken for the next command's.
    fn hanging_up(&self, object: &Value) {
        ftp_control(object).into_iter().for_each(descriptor::disconnect);
    }
}
