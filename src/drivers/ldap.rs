//! The `ldap_*` functions. libldap looks names up under a global mutex, so that step blocks.

use super::spec::{DriverSpec, Entry, Handling, usual};
use crate::call::Call;
use crate::connection;
use crate::connection::status::Reporters;
use crate::connection::{Driver, Features, Handle, QueryWait, Role, Status};
use crate::engine::drivers::is_of;
use crate::engine::{Args, Native, PhpResult, Value};
use crate::spec::{Caller, DRIVER_CALL};
use std::rc::Rc;

const REPORTERS: Reporters = Reporters(&["ldap_errno", "ldap_error"]);

pub static SPEC: DriverSpec =
    DriverSpec { function_prefix: Some("ldap_"), freed: &["ldap\\connection"], ..DriverSpec::of(&Ldap, entry) };

struct Ldap;

/// A search may be sent on several connections at once.
fn search(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    let Some(links) = args.get(0).filter(|links| links.is_array()) else {
        return connection::run(&Ldap, caller, Role::Asks, args, native, SPEC.inside);
    };
    let mut links: Vec<_> = links.entries().map(|(_, link)| link).filter(|link| SPEC.driver.owns(link)).collect();
    // Two such searches must take the locks in one order.
    links.sort_by_key(Value::identity);
    let _inside = links.iter().map(|link| connection::enter(&Ldap, caller, link)).collect::<PhpResult<Vec<_>>>()?;
    Call::of_driver(caller, &QueryWait::on(caller, None), || native.run(args))
}

fn entry(_: Option<&str>, name: &str) -> Option<Entry> {
    const ASKING: [&str; 9] = ["add", "bind", "compare", "delete", "exop", "mod", "rename", "sasl_bind", "start_tls"];
    Some(usual(match name {
        "connect" | "dn2ufn" | "err2str" | "escape" | "explode_dn" | "free_result" => return None,
        "list" | "read" | "search" => return Some((Handling::By(search), DRIVER_CALL)),
        _ if ASKING.iter().any(|start| name.starts_with(start)) => Role::Asks,
        _ => REPORTERS.role(&format!("ldap_{name}")).unwrap_or(Role::Uses),
    }))
}

impl Driver for Ldap {
    fn handle(&self, value: &Value) -> Option<Handle> {
        is_of(value, &["LDAP\\Connection"]).then(|| Handle::alone(value, true))
    }

    fn features(&self) -> Features {
        Features { has_status: true, ..Features::default() }
    }

    fn copy_status(&self, object: &Value) -> Option<Rc<dyn Status>> {
        Some(REPORTERS.copy(object))
    }
}
