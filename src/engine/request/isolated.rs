//! The globals that only an isolated request has to itself.

use super::directory::{self, Directory};
use super::last_calls::LastCalls;
use super::locale::Locale;
use super::overrides::Overrides;
use super::superglobals::{self, COOKIE, GET, POST, SERVER};
use super::{exchange, is_executing};
use crate::engine::{Array, Value, ffi, pg, settings};
use crate::request_local;
use std::cell::Cell;
use std::{mem, ptr};

/// How the filter extension's globals begin: its copies of the input, each undefined if there is none.
#[repr(C)]
struct FilterGlobals {
    post: ffi::zval,
    get: ffi::zval,
    cookie: ffi::zval,
    _environment: ffi::zval,
    server: ffi::zval,
}

request_local! {
    static FILTER: Cell<Option<Option<*mut FilterGlobals>>> = None;
}

/// The filter extension says nowhere but in a setting where its globals are.
fn filter_globals() -> Option<*mut FilterGlobals> {
    let find = || settings::place(c"filter.default").map(|(globals, _)| globals.cast());
    FILTER.set(FILTER.get().or_else(|| Some(find())));
    FILTER.get().flatten()
}

/// `variables`, in the form in which the filter extension keeps them.
fn as_input(variables: Option<Value>) -> ffi::zval {
    // SAFETY: a zeroed zval is undefined, and only an array's size is read.
    unsafe {
        let mut input = mem::zeroed();
        let has_any = |it: &Value| it.is_array() && (*(*it.raw()).value.arr).nNumOfElements > 0;
        variables.filter(has_any).into_iter().for_each(|variables| variables.move_to(&mut input));
        input
    }
}

pub struct IsolatedGlobals {
    pub directory: Directory,
    filter: Option<*mut FilterGlobals>,
    last_calls: LastCalls,
    settings: Overrides,
    /// `None` until the request sets one.
    locale: Option<Locale>,
    /// Of the form, the query, the cookies and the server.
    input: [ffi::zval; 4],
}

impl IsolatedGlobals {
    /// Those of a request that starts now, with the superglobals in force as its input.
    pub fn new() -> Self {
        directory::forget_last_stat();
        Self {
            directory: Directory::default(),
            filter: filter_globals(),
            last_calls: LastCalls::none(),
            settings: Overrides::default(),
            locale: None,
            input: [POST, GET, COOKIE, SERVER].map(|name| as_input(superglobals::get(name))),
        }
    }

    fn swap(&mut self) {
        self.last_calls.swap();
        self.locale.iter_mut().for_each(Locale::swap);
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            if let Some(filter) = self.filter {
                exchange! {
                    self.input[0] => (*filter).post,
                    self.input[1] => (*filter).get,
                    self.input[2] => (*filter).cookie,
                    self.input[3] => (*filter).server,
                }
            }
        }
    }

    pub fn swap_in(&mut self) {
        self.swap();
        // Some settings are paths, which may be relative.
        self.directory.swap_in();
        self.settings.swap_in();
    }

    pub fn swap_out(&mut self) {
        self.directory.swap_out();
        self.settings.swap_out();
        self.swap();
    }

    /// Call this while they are swapped in, before the locale changes.
    pub fn own_locale(&mut self) {
        self.locale.get_or_insert_with(Locale::copy);
    }

    /// Makes `fields` the form that the filter extension sees in the request in force.
    pub fn set_form(fields: Value) {
        if let Some(filter) = filter_globals() {
            // SAFETY: the globals own their arrays.
            unsafe { ffi::zval_ptr_dtor(&mut ptr::replace(&raw mut (*filter).post, as_input(Some(fields)))) };
        }
    }
}

impl Drop for IsolatedGlobals {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        // SAFETY: we own the arrays.
        self.input.iter_mut().for_each(|input| unsafe { ffi::zval_ptr_dtor(input) });
    }
}

/// What `getallheaders()` gives under PHP-FPM: for `$_SERVER` as it was when the request in force began,
/// or else as it is.
pub fn request_headers(is_in_request: bool) -> Value {
    // SAFETY: a request's globals own that array, which is copied at once.
    let kept = || unsafe { Value::view(&raw const (*pg()).http_globals[ffi::TRACK_VARS_SERVER as usize]) }.clone();
    superglobals::materialize();
    let server = if is_in_request { kept() } else { superglobals::get(SERVER).unwrap_or_default() };
    let mut headers = Value::from(Array::new());
    for (name, value) in server.entries() {
        if let Some((name, value)) = name.as_bytes().zip(value.as_bytes()) {
            let (text, length) = (value.as_ptr().cast_mut().cast(), value.len() as u32);
            // SAFETY: PHP's strings end in a zero byte; the engine copies both into our own array.
            unsafe {
                ffi::sapi_add_request_header(
                    name.as_ptr().cast(),
                    name.len() as u32,
                    text,
                    length,
                    headers.raw_mut().cast(),
                )
            };
        }
    }
    headers
}
