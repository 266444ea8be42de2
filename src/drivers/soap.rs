//! `SoapClient`. A call keeps its client, version and type map in the extension's globals, and turns
//! `allow_url_fopen` on while it connects. Other tasks see none of that.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::connection::status::Reporters;
use crate::connection::{Driver, DriverCall, Features, Handle, Role, Status};
use crate::engine::drivers::is_of;
use crate::engine::swap;
use crate::engine::swap::Overlay;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::spec::{DRIVER_CALL, Kind};
use std::rc::Rc;

const REPORTERS: Reporters = Reporters(&[
    "soapclient::__getlastrequest",
    "soapclient::__getlastrequestheaders",
    "soapclient::__getlastresponse",
    "soapclient::__getlastresponseheaders",
]);

pub static SPEC: DriverSpec =
    DriverSpec { classes: &["soapclient"], extensions: &["soap"], inside, ..DriverSpec::of(&Soap, entry) };

struct Soap;

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    Some(match name {
        // Reading a WSDL also swaps the globals of libxml.
        "__construct" => (Handling::As(Role::Uses), DRIVER_CALL.with(Kind::KeepsGlobals)),
        "__call" | "__soapcall" => (Handling::As(Role::Asks), DRIVER_CALL.with(Kind::BearsRequest)),
        _ => usual(REPORTERS.role(name).unwrap_or(Role::Uses)),
    })
}

fn inside(call: &DriverCall, args: &mut Args, native: Native) -> PhpResult {
    let (globals, setting) = (Rc::new(Overlay::of_soap()), Rc::new(Overlay::of_allow_url_fopen()));
    let outcome = swap::keeping([globals.clone() as _, setting.clone() as _], || call.run(args, native));
    globals.finish();
    setting.finish();
    // It has closed its socket, and connects again by itself.
    call.connection.take_severed();
    outcome
}

impl Driver for Soap {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_of(value, &["SoapClient"]).then(|| Handle::alone(value, false))
    }

    fn features(&self) -> Features {
        Features { has_status: true, ..Features::default() }
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(REPORTERS.copy(object))
    }
}
