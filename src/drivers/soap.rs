//! `SoapClient`. A call keeps its client, version and type map in the extension's globals, and turns
//! `allow_url_fopen` on while it connects. Other tasks see none of that.

use super::call::DriverCall;
use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use crate::engine::drivers::globals::{Overlay, keeping_private};
use crate::engine::drivers::is_of;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::catalog::Kind;
use std::rc::Rc;

pub struct Soap;

impl Driver for Soap {
    fn names(&self) -> Names {
        Names { classes: &["soapclient"], ..Names::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["soap"]
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        Some(match name {
            // Reading a WSDL also swaps the globals of libxml.
            "__construct" => (Handling::As(Role::Uses), USUAL.with(Kind::KeepsGlobals)),
            "__call" | "__soapcall" => (Handling::As(Role::Asks), USUAL.with(Kind::BearsRequest)),
            _ => usual(self.reporting(name).unwrap_or(Role::Uses)),
        })
    }

    fn owns(&self, object: &Value) -> bool {
        is_of(object, &["SoapClient"])
    }

    fn around(&self, call: &DriverCall, args: &mut Args, native: &dyn Fn(&Args) -> PhpResult) -> PhpResult {
        let (globals, setting) = (Rc::new(Overlay::of_soap()), Rc::new(Overlay::of_allow_url_fopen()));
        let outcome = keeping_private(globals.clone(), || keeping_private(setting.clone(), || native(args)));
        globals.finish();
        setting.finish();
        // It has closed its socket, and connects again by itself.
        call.guard.connection.take_severed();
        outcome
    }

    fn reporters(&self) -> &'static [&'static str] {
        &[
            "soapclient::__getlastrequest",
            "soapclient::__getlastrequestheaders",
            "soapclient::__getlastresponse",
            "soapclient::__getlastresponseheaders",
        ]
    }
}
