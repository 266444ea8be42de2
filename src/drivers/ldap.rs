//! The `ldap_*` functions. libldap looks names up under a global mutex, so that step blocks.

use super::asking::Asking;
use super::call;
use super::driver::{Driver, Entry, Handling, Names, Role, USUAL, usual};
use crate::engine::drivers::is_of;
use crate::engine::function::Native;
use crate::engine::{Args, PhpResult, Value};
use crate::hooks::Caller;

pub struct Ldap;

/// A search may be sent on several connections at once.
fn search(caller: &Caller, args: &mut Args, native: Native) -> PhpResult {
    let Some(links) = args.get(0).filter(|links| links.is_array()) else {
        return call::run(&Ldap, caller, Role::Asks, args, native);
    };
    let mut links: Vec<_> = links.entries().map(|(_, link)| link).filter(|link| Ldap.owns(link)).collect();
    // Two such searches must take the locks in one order.
    links.sort_by_key(Value::identity);
    let _inside = links.iter().map(|link| call::enter(&Ldap, caller, link)).collect::<PhpResult<Vec<_>>>()?;
    caller.gated(&Asking::on(caller, None), || native.run(args))
}

impl Driver for Ldap {
    fn names(&self) -> Names {
        Names { function_prefix: Some("ldap_"), freed: &["ldap\\connection"], ..Names::default() }
    }

    fn entry(&self, _: Option<&str>, name: &str) -> Option<Entry> {
        const ASKING: [&str; 9] =
            ["add", "bind", "compare", "delete", "exop", "mod", "rename", "sasl_bind", "start_tls"];
        Some(usual(match name {
            "connect" | "dn2ufn" | "err2str" | "escape" | "explode_dn" | "free_result" => return None,
            "list" | "read" | "search" => return Some((Handling::By(search), USUAL)),
            _ if ASKING.iter().any(|start| name.starts_with(start)) => Role::Asks,
            _ => self.reporting(&format!("ldap_{name}")).unwrap_or(Role::Uses),
        }))
    }

    fn owns(&self, object: &Value) -> bool {
        is_of(object, &["LDAP\\Connection"])
    }

    fn is_root(&self, _: &Value) -> bool {
        true
    }

    fn reporters(&self) -> &'static [&'static str] {
        &["ldap_errno", "ldap_error"]
    }
}
