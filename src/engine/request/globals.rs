//! All the globals that one web request has to itself.

use super::extensions::ExtensionGlobals;
use super::output::OutputGlobals;
use super::{exchange, is_executing, release, retain, sg, superglobals};
use crate::engine::{Array, Value, bg, ffi, pg};
use std::ffi::c_char;
use std::ptr;

/// What the server knows of a request. The texts are PHP strings; all but the method may be null.
pub struct RequestInfo {
    pub method: Value,
    pub content_type: Value,
    pub content_length: i64,
    pub query_string: Value,
    pub uri: Value,
    /// 1001 for HTTP/1.1, as PHP counts.
    pub protocol: i32,
}

macro_rules! fields {
    ($($name:ident: $type:ty = $globals:ident . $field:ident,)*) => {
        struct Fields {
            $($name: $type,)*
        }

        impl Fields {
            fn swap(&mut self) {
                // SAFETY: plain swaps of this thread's globals.
                unsafe { exchange!($(self.$name => (*$globals()).$field),*) }
            }
        }
    };
}

fields! {
    request: ffi::sapi_request_info = sg.request_info,
    response: ffi::sapi_headers_struct = sg.sapi_headers,
    headers_sent: u8 = sg.headers_sent,
    header_callback: ffi::zval = sg.callback_func,
    header_callback_cache: ffi::zend_fcall_info_cache = sg.fci_cache,
    bytes_read: i64 = sg.read_post_bytes,
    read_all: u8 = sg.post_read,
    uploads: *mut ffi::HashTable = sg.rfc1867_uploaded_files,
    upload_fields: ffi::HashTable = pg.rfc1867_protected_variables,
    variables: [ffi::zval; 6] = pg.http_globals,
    connection_status: i16 = pg.connection_status,
    error_type: i32 = pg.last_error_type,
    error_line: i32 = pg.last_error_lineno,
    error_message: *mut ffi::zend_string = pg.last_error_message,
    error_file: *mut ffi::zend_string = pg.last_error_file,
    session_links: ffi::url_adapt_state_ex_t = bg.url_adapt_session_ex,
    other_links: ffi::url_adapt_state_ex_t = bg.url_adapt_output_ex,
}

/// The options of a `request_parse_body()` call in progress.
#[cfg(php84)]
type ParseLimits = ffi::sapi_request_parse_body_context;
#[cfg(not(php84))]
type ParseLimits = super::form::Limits;

pub struct RequestGlobals {
    /// Boxed, since a new request is moved several times.
    fields: Box<Fields>,
    limits: ParseLimits,
    output: OutputGlobals,
    extensions: ExtensionGlobals,
    /// `fields.request` points into these.
    _texts: (RequestInfo, Value),
}

/// PHP's strings end in a zero byte.
fn c_text(text: &Value) -> *mut c_char {
    text.as_bytes().map_or(ptr::null_mut(), |bytes| bytes.as_ptr().cast_mut().cast())
}

unsafe extern "C" fn free_header(header: *mut std::ffi::c_void) {
    // SAFETY: the list passes one of its headers.
    unsafe { ffi::sapi_free_header(header.cast()) };
}

impl RequestGlobals {
    /// Those of a request that starts now. Swap them in and call [`Self::start`].
    pub fn new(info: RequestInfo) -> Self {
        superglobals::materialize();
        let script = superglobals::script().unwrap_or_default();
        // SAFETY: all of these are plain C data for which zero means "none yet".
        let mut fields: Box<Fields> = unsafe { Box::new_zeroed().assume_init() };
        let request = &mut fields.request;
        request.request_method = c_text(&info.method);
        request.headers_only = info.method.as_bytes() == Some(b"HEAD");
        request.content_type = c_text(&info.content_type);
        request.content_length = info.content_length;
        request.query_string = c_text(&info.query_string);
        request.request_uri = c_text(&info.uri);
        request.path_translated = c_text(&script);
        request.proto_num = info.protocol;
        fields.response.http_response_code = 200;
        fields.response.send_default_content_type = 1;
        // SAFETY: initialises our own list and zval, and reads this thread's globals.
        unsafe {
            let header_size = size_of::<ffi::sapi_header_struct>();
            ffi::zend_llist_init(&mut fields.response.headers, header_size, Some(free_header), 0);
            // Extensions read this copy, for `Accept-Encoding` and the like.
            let server =
                superglobals::get(superglobals::SERVER).filter(Value::is_array).unwrap_or_else(|| Array::new().into());
            server.move_to(&mut fields.variables[ffi::TRACK_VARS_SERVER as usize]);
            fields.session_links.type_ = (*bg()).url_adapt_session_ex.type_;
            fields.other_links.type_ = (*bg()).url_adapt_output_ex.type_;
        }
        Self {
            fields,
            // SAFETY: zero means that no option is set.
            #[cfg(php84)]
            limits: unsafe { std::mem::zeroed() },
            #[cfg(not(php84))]
            limits: ParseLimits::current(),
            output: OutputGlobals::new(),
            extensions: ExtensionGlobals::copy(),
            _texts: (info, script),
        }
    }

    pub fn swap(&mut self) {
        self.fields.swap();
        // SAFETY: plain swaps of this thread's globals.
        unsafe {
            // The lists of tags come from ini settings that all requests share.
            exchange! {
                self.fields.session_links.tags => (*bg()).url_adapt_session_ex.tags,
                self.fields.other_links.tags => (*bg()).url_adapt_output_ex.tags,
            }
            #[cfg(php84)]
            exchange!(self.limits => (*sg()).request_parse_body_context);
        }
        #[cfg(not(php84))]
        self.limits.swap();
        self.output.swap();
        self.extensions.swap();
    }

    /// Has `error_get_last()` return the last error of these globals, which are swapped out.
    pub fn share_last_error(&self) {
        let fields = &self.fields;
        // SAFETY: the globals own a reference to each of their two strings.
        unsafe {
            ((*pg()).last_error_type, (*pg()).last_error_lineno) = (fields.error_type, fields.error_line);
            retain(fields.error_message);
            retain(fields.error_file);
            release(ptr::replace(&raw mut (*pg()).last_error_message, fields.error_message));
            release(ptr::replace(&raw mut (*pg()).last_error_file, fields.error_file));
        }
    }
}

/// These act on the globals that are swapped in.
impl RequestGlobals {
    /// Runs the request start-up of the session and zlib extensions. Says whether to start a session.
    pub fn start() -> bool {
        ExtensionGlobals::start()
    }

    /// True from before a fatal error is displayed.
    pub fn has_fatal_error() -> bool {
        // SAFETY: a plain read of this thread's globals.
        unsafe { (*pg()).last_error_type as u32 & ffi::E_FATAL_ERRORS != 0 }
    }

    /// Sends the headers if they have not been sent, after the header callback.
    pub fn send_headers() {
        // SAFETY: only touches this thread's globals.
        unsafe { ffi::sapi_send_headers() };
    }

    /// Undoes the end of the body that PHP saw in a read that failed.
    pub fn expect_more_input() {
        // SAFETY: a plain write of this thread's globals.
        unsafe { (*sg()).post_read = 0 };
    }

    /// Writes and closes the session.
    pub fn end_session() {
        super::passing_bailouts_on(ExtensionGlobals::end);
    }

    /// Whether ending the request may run PHP code: an output handler, the header callback or a session's.
    pub fn has_callbacks() -> bool {
        // SAFETY: a plain read of this thread's globals.
        let has_header_callback = unsafe { (*sg()).callback_func.u1.type_info } != ffi::IS_UNDEF;
        has_header_callback || super::output::depth() > 0 || super::session::is_active()
    }

    /// Deletes the uploads that were not moved.
    pub fn delete_uploads() {
        // SAFETY: the engine frees the table, and we forget it.
        unsafe {
            if !(*sg()).rfc1867_uploaded_files.is_null() {
                ffi::destroy_uploaded_files_hash();
                (*sg()).rfc1867_uploaded_files = ptr::null_mut();
            }
        }
    }

    /// Runs a body parser, which expects to be the request's first, and keeps what earlier ones
    /// left. Returns the copy of the body that it has displaced.
    pub fn parse_again(parse: impl FnOnce()) -> Option<Body> {
        // SAFETY: the globals own what is taken from them, and get the uploads back.
        unsafe {
            let uploads = ptr::replace(&raw mut (*sg()).rfc1867_uploaded_files, ptr::null_mut());
            let body = (*sg()).request_info.request_body;
            parse();
            free(ptr::replace(&raw mut (*sg()).request_info.content_type_dup, ptr::null_mut()));
            if !uploads.is_null() {
                let newer = ptr::replace(&raw mut (*sg()).rfc1867_uploaded_files, uploads);
                if !newer.is_null() {
                    ffi::zend_hash_copy(uploads, newer, None);
                    (*newer).pDestructor = None;
                    ffi::zend_hash_destroy(newer);
                    ffi::_efree(newer.cast());
                }
            }
            (body != (*sg()).request_info.request_body).then(|| Body(body))
        }
    }

    /// Call this when PHP's own request ends.
    pub fn shut_down() {
        ExtensionGlobals::shut_down();
    }
}

/// The stream in which PHP keeps a request's body, or null. `php://input` streams point to it.
pub struct Body(*mut ffi::php_stream);

impl Drop for Body {
    fn drop(&mut self) {
        // SAFETY: we own the stream, unless PHP is closing all resources, when it may be gone.
        unsafe {
            let is_closing_all = u32::from((*crate::engine::eg()).flags) & ffi::EG_FLAGS_IN_RESOURCE_SHUTDOWN != 0;
            if !self.0.is_null() && is_executing() && !is_closing_all {
                ffi::_php_stream_free(self.0, ffi::PHP_STREAM_FREE_CLOSE as i32);
            }
        }
    }
}

/// # Safety
/// `text` must be null or come from PHP's allocator, and be the caller's.
pub(super) unsafe fn free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: the caller's promise.
        unsafe { ffi::_efree(text.cast()) };
    }
}

impl Drop for RequestGlobals {
    fn drop(&mut self) {
        if !is_executing() {
            return;
        }
        let fields = &mut self.fields;
        drop(Body(fields.request.request_body));
        // SAFETY: frees what PHP frees when its own request ends; all of it is ours.
        unsafe {
            ffi::zend_llist_destroy(&mut fields.response.headers);
            let (request, response) = (&fields.request, &fields.response);
            [response.mimetype, response.http_status_line, request.current_user]
                .into_iter()
                .for_each(|text| free(text));
            ffi::zval_ptr_dtor(&mut fields.header_callback);
            fields.variables.iter_mut().for_each(|variables| ffi::zval_ptr_dtor(variables));
            release(fields.error_message);
            release(fields.error_file);
            for links in [&fields.session_links, &fields.other_links] {
                let ffi::url_adapt_state_ex_t { tag, arg, val, buf, result, form_app, url_app, attr_val, .. } = links;
                [tag, arg, val, buf, result, form_app, url_app, attr_val].into_iter().for_each(|text| release(text.s));
            }
        }
    }
}
