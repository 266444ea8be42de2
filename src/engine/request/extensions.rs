//! A request's own copy of the globals of the session and zlib extensions, started and
//! ended by those extensions' own request handlers.

use super::ini::{self, Setting};
use super::{is_executing, retain, retain_value, superglobals};
use crate::engine::tables::find_entry;
use crate::engine::{Value, cg, eg, ffi};
use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Session,
    Zlib,
}

/// A loaded extension, and its globals on this thread.
struct Extension {
    kind: Kind,
    module: &'static ffi::zend_module_entry,
    globals: *mut u8,
}

/// What every request copies. It is looked up once.
struct Layout {
    extensions: Vec<Extension>,
    /// With their first values.
    settings: Vec<(*mut ffi::zend_ini_entry, *mut ffi::zend_string)>,
    /// Until one of them is changed, all requests have the same, and none needs a copy.
    are_defaults: Cell<bool>,
}

crate::local!(static LAYOUT: RefCell<Option<Rc<Layout>>> = const { RefCell::new(None) });

impl Layout {
    fn get() -> Rc<Self> {
        LAYOUT.with_borrow_mut(|layout| layout.get_or_insert_with(|| Rc::new(Self::find())).clone())
    }

    fn find() -> Self {
        let names = [("session", Kind::Session), ("zlib", Kind::Zlib)];
        let extensions: Vec<_> = names.into_iter().filter_map(|(name, kind)| Extension::find(name, kind)).collect();
        let entries = ini::entries(|entry| belongs_to(&extensions, entry));
        // SAFETY: plain reads of valid entries.
        let (are_defaults, settings) = unsafe {
            let are_defaults = entries.iter().all(|&entry| (*entry).modified == 0);
            (are_defaults.into(), entries.into_iter().map(|entry| (entry, (*entry).value)).collect())
        };
        // SID differs by request, so the compiler must not build its value into a page.
        // SAFETY: a plain write of this thread's globals, of an option that is always safe.
        unsafe { (*cg()).compiler_options |= ffi::ZEND_COMPILE_NO_CONSTANT_SUBSTITUTION };
        Self { extensions, settings, are_defaults }
    }

    fn has_defaults(&self) -> bool {
        // SAFETY: plain reads of valid entries.
        let is_any_changed = || unsafe { ini::listed().any(|entry| belongs_to(&self.extensions, &*entry)) };
        self.are_defaults.update(|were| were && !is_any_changed());
        self.are_defaults.get()
    }
}

fn belongs_to(extensions: &[Extension], entry: &ffi::zend_ini_entry) -> bool {
    #[cfg(not(php84))]
    if super::form::is_limit(entry) {
        return true;
    }
    extensions.iter().any(|extension| extension.module.module_number == entry.module_number)
}

/// Whether every request has its own copy of this setting, and of the globals behind it.
pub(super) fn is_copied(entry: &ffi::zend_ini_entry) -> bool {
    LAYOUT.with_borrow(|layout| layout.as_ref().is_some_and(|layout| belongs_to(&layout.extensions, entry)))
}

/// Call this before a request's own list of changed settings goes out of force.
pub(super) fn note_changed_settings() {
    LAYOUT.with_borrow(|layout| layout.as_deref().map(Layout::has_defaults));
}

impl Extension {
    fn find(name: &str, kind: Kind) -> Option<Self> {
        crate::engine::extension(name).map(|(module, globals)| Self { kind, module, globals })
    }

    fn bytes<'a>(&self) -> &'a mut [std::mem::MaybeUninit<u8>] {
        // SAFETY: the globals are that long, and callers let go of them before PHP runs.
        unsafe { std::slice::from_raw_parts_mut(self.globals.cast(), self.module.globals_size) }
    }

    fn run(&self, handler: Option<unsafe extern "C" fn(i32, i32) -> ffi::zend_result>) {
        if let Some(handler) = handler {
            // SAFETY: called as the engine calls it.
            unsafe { handler(self.module.type_.into(), self.module.module_number) };
        }
    }
}

/// Makes the copy of the worker's session globals that is in force own all that it points to.
fn detach(session: &mut ffi::php_ps_globals) {
    // SAFETY: the copy points to what the worker's globals keep alive.
    unsafe {
        save_handlers(session).iter().for_each(|handler| retain_value(handler));
        retain(session.mod_user_class_name);
        // With the worker's state, every request would draw the same lot for garbage collection.
        #[cfg(php84)]
        libc::getrandom((&raw mut session.random_state).cast(), size_of_val(&session.random_state), 0);
    }
    (session.mod_user_implemented, session.rfc1867_progress) = (false, ptr::null_mut());
    // Upload progress would start the session anew, under a page that has one open.
    session.rfc1867_enabled = false;
    #[cfg(php83)]
    {
        session.session_started_filename = ptr::null_mut();
    }
}

pub(super) fn session_globals() -> Option<*mut ffi::php_ps_globals> {
    let known = LAYOUT.with_borrow(|layout| {
        let mut extensions = layout.as_ref()?.extensions.iter();
        extensions.find(|extension| extension.kind == Kind::Session).map(|session| session.globals)
    });
    known.or_else(|| Some(Extension::find("session", Kind::Session)?.globals)).map(<*mut u8>::cast)
}

fn save_handlers(session: &mut ffi::php_ps_globals) -> &mut [ffi::zval] {
    let count = size_of_val(&session.mod_user_names) / size_of::<ffi::zval>();
    // SAFETY: in every version, this field is nothing but zvals.
    unsafe { std::slice::from_raw_parts_mut((&raw mut session.mod_user_names).cast(), count) }
}

pub(super) struct ExtensionGlobals {
    layout: Rc<Layout>,
    /// Those of each extension, end to end.
    bytes: Vec<std::mem::MaybeUninit<u8>>,
    /// Empty while they are the defaults.
    settings: Vec<Setting>,
    session: ffi::zval,
    session_constant: Value,
}

impl ExtensionGlobals {
    /// A copy of those in force, which must be swapped in and started before anything else.
    pub fn copy() -> Self {
        let layout = Layout::get();
        let mut bytes = Vec::with_capacity(layout.extensions.iter().map(|extension| extension.bytes().len()).sum());
        for extension in &layout.extensions {
            if extension.kind == Kind::Zlib {
                // Its layout is private, so the worker's must point to nothing that the copy could free.
                extension.run(extension.module.request_shutdown_func);
            }
            bytes.extend_from_slice(extension.bytes());
        }
        // SAFETY: the entries come from `ini::entries`, and a zeroed zval is undefined.
        unsafe {
            let changeable = if layout.has_defaults() { &[][..] } else { &layout.settings };
            let settings = changeable.iter().map(|&(entry, _)| Setting::new(entry, (*entry).value)).collect();
            Self { layout, bytes, settings, session: std::mem::zeroed(), session_constant: "".into() }
        }
    }

    pub fn swap(&mut self) {
        let mut rest = &mut self.bytes[..];
        for live in self.layout.extensions.iter().map(Extension::bytes) {
            let saved;
            (saved, rest) = rest.split_at_mut(live.len());
            saved.swap_with_slice(live);
        }
        if self.settings.is_empty() && !self.layout.has_defaults() {
            // SAFETY: the engine keeps a default until the request ends.
            self.settings.extend(self.layout.settings.iter().map(|&(entry, it)| unsafe { Setting::new(entry, it) }));
        }
        self.settings.iter_mut().for_each(Setting::swap);
        // SAFETY: both saved values are ours, and the table holds constants.
        unsafe {
            superglobals::swap_one(superglobals::SESSION, &mut self.session);
            if let Some(entry) = find_entry((*eg()).zend_constants, "SID").as_ref() {
                self.swap_constant(&raw mut (*entry.value.ptr.cast::<ffi::zend_constant>()).value);
            }
        }
    }

    /// # Safety
    /// `constant` must be the value of `SID`.
    unsafe fn swap_constant(&mut self, constant: *mut ffi::zval) {
        // SAFETY: the caller's promise. A constant that is no string is the application's own.
        unsafe {
            if Value::view(constant).as_bytes().is_some() {
                superglobals::swap_values(constant, self.session_constant.raw_mut());
            }
        }
    }

    /// Starts the copy that is swapped in, but no session. Says whether `session.auto_start` asks for one.
    pub fn start() -> bool {
        // SAFETY: the session's globals, to which nothing else refers just now.
        let wants_session = session_globals().is_some_and(|session| unsafe {
            detach(&mut *session);
            std::mem::take(&mut (*session).auto_start)
        });
        Layout::get().extensions.iter().for_each(|extension| extension.run(extension.module.request_startup_func));
        if let Some(session) = session_globals() {
            // SAFETY: as above.
            unsafe { (*session).auto_start = wants_session };
        }
        wants_session
    }

    /// Ends the copy that is swapped in, which writes and closes its session. May be called again.
    pub fn end() {
        Layout::get().extensions.iter().for_each(|extension| extension.run(extension.module.request_shutdown_func));
    }

    pub fn shut_down() {
        for &(entry, _) in LAYOUT.take().iter().flat_map(|layout| &layout.settings).filter(|_| is_executing()) {
            // SAFETY: the entries come from `ini::entries`.
            unsafe { ini::relist(entry) };
        }
    }
}

impl Drop for ExtensionGlobals {
    fn drop(&mut self) {
        if is_executing() {
            // SAFETY: we own the value.
            unsafe { ffi::zval_ptr_dtor(&mut self.session) };
        }
    }
}
