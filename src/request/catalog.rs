//! The catalog's rows for the functions that work on a web request's own state.

use crate::spec::{Access, HookSpec, Kind, direct, plain};

/// Their twins are only second names: the state under them is what differs by request.
#[rustfmt::skip]
const IMMEDIATE: [&str; 28] = [
    "connection_aborted", "connection_status", "flush", "header", "header_register_callback", "header_remove",
    "headers_list", "headers_sent", "http_response_code", "is_uploaded_file", "move_uploaded_file", "ob_clean",
    "ob_end_clean", "ob_end_flush", "ob_flush", "ob_get_clean", "ob_get_contents", "ob_get_flush", "ob_get_length",
    "ob_get_level", "ob_get_status", "ob_gzhandler", "ob_implicit_flush", "ob_list_handlers", "ob_start",
    "php_sapi_name", "setcookie", "setrawcookie",
];

/// Any of these may call the save handler, or have to wait for a task that is inside it.
#[rustfmt::skip]
pub const SESSION: [&str; 22] = [
    "session_abort", "session_cache_expire", "session_cache_limiter", "session_commit", "session_create_id",
    "session_decode", "session_destroy", "session_encode", "session_gc", "session_get_cookie_params", "session_id",
    "session_module_name", "session_name", "session_regenerate_id", "session_reset", "session_save_path",
    "session_set_cookie_params", "session_set_save_handler", "session_start", "session_status", "session_unset",
    "session_write_close",
];

const fn in_request(name: &'static str) -> HookSpec {
    HookSpec { kind: Kind::InRequest, ..plain(name, Access::None) }
}

const OTHERS: &[HookSpec] = &[
    direct("session_register_shutdown", Access::None).twinned(),
    in_request("sessionhandler::read"),
    in_request("sessionhandler::write"),
    in_request("sessionhandler::open"),
    #[cfg(php84)]
    in_request("request_parse_body").twinned(),
    #[cfg(not(php84))]
    in_request("phasync\\hooked\\request_parse_body"),
    plain("fopen", Access::None).with_context().twinned(),
    plain("file_get_contents", Access::None).with_context().twinned(),
    plain("readfile", Access::None).with_context().twinned(),
];

pub fn specs() -> impl Iterator<Item = HookSpec> {
    let immediate = IMMEDIATE.map(|name| direct(name, Access::None).twinned());
    immediate.into_iter().chain(SESSION.map(|name| in_request(name).twinned())).chain(OTHERS.iter().copied())
}
