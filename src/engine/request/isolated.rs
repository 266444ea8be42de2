//! The globals that only an isolated request has to itself.

use super::directory::{self, Directory};
use super::last_calls::LastCalls;
use super::locale::Locale;
use super::overrides::Overrides;
use super::superglobals::{self, COOKIE, GET, POST, SERVER};
use super::{exchange, is_executing};
use crate::engine::tables::find_pointer;
use crate::engine::{Array, Value, eg, ffi, pg};
use crate::request_local;
use std::cell::Cell;
use std::ffi::c_char;
use std::{mem, ptr};

/// How the date extension's globals begin.
#[repr(C)]
struct DateGlobals {
    _default_zone: *mut c_char,
    zone: *mut c_char,
}

/// How the filter extension's globals begin: its copies of the input, each undefined if there is none.
#[repr(C)]
struct FilterGlobals {
    post: ffi::zval,
    get: ffi::zval,
    cookie: ffi::zval,
    _environment: ffi::zval,
    server: ffi::zval,
}

#[derive(Clone, Copy)]
struct Extensions {
    date: *mut DateGlobals,
    filter: Option<*mut FilterGlobals>,
}

request_local! {
    static EXTENSIONS: Cell<Option<Extensions>> = None;
}

/// The globals in which this setting is kept. The filter extension says nowhere else where its own are.
fn globals_behind<T>(setting: &str) -> Option<*mut T> {
    // SAFETY: the table holds entries. Such a one points to its globals, or with threads to their id.
    unsafe {
        let base = find_pointer::<ffi::zend_ini_entry>((*eg()).ini_directives, setting)?.as_ref().mh_arg2;
        #[cfg(php_zts)]
        let base = ffi::ts_resource_ex(*base.cast::<i32>().as_ref()?, ptr::null_mut());
        (!base.is_null()).then_some(base.cast())
    }
}

impl Extensions {
    fn get() -> Self {
        let found = EXTENSIONS.get().unwrap_or_else(|| Self {
            date: globals_behind("date.timezone").expect("every PHP has it"),
            filter: globals_behind("filter.default"),
        });
        EXTENSIONS.set(Some(found));
        found
    }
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
    extensions: Extensions,
    last_calls: LastCalls,
    settings: Overrides,
    zone: *mut c_char,
    /// `None` until the request sets one.
    locale: Option<Locale>,
    /// Of the form, the query, the cookies and the server.
    input: [ffi::zval; 4],
}

impl IsolatedGlobals {
    /// Those of a request that starts now, with the superglobals in force as its input.
    pub fn new() -> Self {
        let extensions = Extensions::get();
        directory::forget_last_stat();
        Self {
            directory: Directory::default(),
            extensions,
            last_calls: LastCalls::none(),
            settings: Overrides::default(),
            // SAFETY: the zone is null or a C string.
            zone: unsafe { (*extensions.date).zone.as_ref().map_or(ptr::null_mut(), |zone| ffi::_estrdup(zone)) },
            locale: None,
            input: [POST, GET, COOKIE, SERVER].map(|name| as_input(superglobals::get(name))),
        }
    }

    fn swap(&mut self) {
        self.last_calls.swap();
        self.locale.iter_mut().for_each(Locale::swap);
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            exchange!(self.zone => (*self.extensions.date).zone);
            if let Some(filter) = self.extensions.filter {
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
        if let Some(filter) = Extensions::get().filter {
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
        // SAFETY: we own the arrays, and the zone, which comes from PHP's allocator.
        unsafe {
            self.input.iter_mut().for_each(|input| ffi::zval_ptr_dtor(input));
            super::globals::free(self.zone);
        }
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
