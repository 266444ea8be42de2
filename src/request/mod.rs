//! Many web requests in one worker: `\Scope` and `sapi()`; and a task's own output buffers, error
//! handlers and region. PHP's functions stay as they are, and the globals under them are swapped.

mod buffers;
mod catalog;
mod context;
mod delivery;
#[cfg(not(php84))]
mod form;
mod functions;
mod input;
mod isolated_page;
mod isolation;
mod locals;
mod lock;
mod outcomes;
mod sapi;
mod scope;
mod server;
mod serving;
mod time_limit;

pub use context::hand_over;
pub use locals::inherit;

use crate::core::Component;
use crate::core::PhpClass;
use crate::engine::method::{self, Method, Type};
use crate::engine::{self};
use crate::{install, method, php_class};

const SCOPE: Type = Type::class(c"Scope");

/// What `Scope.php` is built on.
#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"newState", scope::new_state, [], [], Type::OBJECT),
    method!(c"rootState", scope::root_state, [], [], Type::OBJECT),
    method!(c"currentScope", scope::current_scope, [], [], SCOPE.or_null()),
    method!(c"headers", functions::headers, [], [], Type::ARRAY),
    method!(c"run", scope::run, [(c"scope", SCOPE), (c"state", Type::OBJECT), (c"closure", Type::CLOSURE), (c"args", Type::ARRAY)], [], Type::MIXED),
];

#[rustfmt::skip]
const FUNCTIONS: &[Method] = &[
    method!(c"phasync\\hooked\\sapi", sapi::sapi, [(c"code", Type::CLOSURE), (c"sapi", Type::OBJECT)], [(c"isolated", Type::BOOL), (c"buffer", Type::INT)], Type::MIXED),
    method!(c"phasync\\hooked\\set_sapi_name", scope::set_sapi_name, [(c"scope", SCOPE), (c"name", Type::STRING.or_null())], [], Type::VOID),
    method!(c"phasync\\hooked\\php_sapi", scope::php_sapi, [], [], Type::STRING),
    #[cfg(not(php84))]
    method!(c"phasync\\hooked\\request_parse_body", form::request_parse_body, [], [(c"options", Type::ARRAY.or_null())], Type::ARRAY),
];

#[rustfmt::skip]
const CLASSES: &[PhpClass] = &[
    php_class!("Phaenon\\Internal\\SapiAdapter", "php/SapiAdapter.php"),
    php_class!("Phaenon\\Internal\\ScopeState", "php/ScopeState.php"),
    php_class!("RequestParseBodyException", "php/RequestParseBodyException.php"),
    php_class!("Scope", "php/Scope.php"),
];

pub struct Requests;

impl Component for Requests {
    fn start_module(&self) {
        method::register_class("Phaenon\\Internal\\Requests", METHODS);
        method::register_functions(FUNCTIONS);
        engine::request::input::intercept::<input::Inputs>();
    }

    fn install(&self) {
        #[cfg(not(php84))]
        if let Some(function) = engine::function::Function::find("phasync\\hooked\\request_parse_body") {
            function.show_as("request_parse_body");
        }
        isolated_page::install();
        install::declare(functions::specs().chain(catalog::specs()));
    }

    fn end_request(&self) {
        serving::shut_down();
        input::shut_down();
        context::RequestContext::shut_down();
    }

    /// Code that ran after `end_request` may have begun anew.
    fn after_request(&self) {
        self.end_request();
    }

    fn suspending_error_handler(&self) {
        locals::before_handler_is_held();
    }

    fn classes(&self) -> &'static [PhpClass] {
        CLASSES
    }
}
