//! Every native function that we stand in front of, declared once.

use super::connections::Role;
use crate::scheduler::Signals;

/// What a call needs of the streams among its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing that a parked task could be harmed by.
    None,
    /// As `None`, but it may take a TLS record off the socket from under a parked reader.
    Peek,
    Read,
    Write,
    /// Reads the first and writes the second.
    Copy,
    /// Only that the stream stays open; any number of tasks may do so at once.
    Shared,
    Exclusive,
    Close,
}

/// What else sets a call apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    None,
    /// Returns the bytes that it read, which go back into the stream if it is cancelled.
    ReturnsInput,
    /// Returns a whole record or nothing.
    ReturnsRecord,
    /// Opens a persistent socket.
    Persists,
    /// The same, if its fifth argument says so.
    MayPersist,
    /// Nobody else can reap its child, so a cancelled call ends it.
    OwnsChild,
    /// Starts a child that `pclose()` will have to wait for.
    OpensPipe,
    Forks,
    /// Could hand out the streams that parked calls have opened for themselves.
    ListsResources,
    /// Waits for another request, or calls a save handler that may. Blocking could be for ever, so
    /// its plain name always cooperates.
    InRequest,
    /// Belongs to a database or HTTP driver, or to ext-sockets.
    Driver(Role),
}

#[derive(Clone, Copy)]
pub struct Row {
    /// `function` or `class::method`, in lower case.
    pub name: &'static str,
    /// Whether `phasync\hooked` has it too.
    pub has_twin: bool,
    /// Whether the shims may park directly under it.
    pub waits: bool,
    pub access: Access,
    pub signals: Signals,
    pub special: Trait,
}

/// A function that cooperates under both names.
const fn hooked(name: &'static str, access: Access) -> Row {
    Row { name, has_twin: true, waits: true, access, signals: Signals::Ignored, special: Trait::None }
}

/// A function that cooperates under its plain name.
pub const fn plain(name: &'static str, access: Access) -> Row {
    Row { has_twin: false, ..hooked(name, access) }
}

/// A function that never parks.
pub const fn direct(name: &'static str, access: Access) -> Row {
    Row { waits: false, ..plain(name, access) }
}

impl Row {
    pub const fn twinned(self) -> Self {
        Self { has_twin: true, ..self }
    }

    pub const fn on_signal(self, signals: Signals) -> Self {
        Self { signals, ..self }
    }

    const fn with(self, special: Trait) -> Self {
        Self { special, ..self }
    }
}

/// For any other function that takes a resource.
pub const UNKNOWN: Row = direct("", Access::Exclusive);

#[rustfmt::skip]
const CORE: &[Row] = &[
    hooked("sleep", Access::None).on_signal(Signals::Interrupt),
    hooked("usleep", Access::None).on_signal(Signals::Interrupt),
    hooked("time_nanosleep", Access::None).on_signal(Signals::Interrupt),
    hooked("time_sleep_until", Access::None),

    hooked("fread", Access::Read).with(Trait::ReturnsInput),
    hooked("fwrite", Access::Write),
    hooked("fputs", Access::Write),
    hooked("fgets", Access::Read).with(Trait::ReturnsInput),
    hooked("fgetc", Access::Read).with(Trait::ReturnsInput),
    hooked("fgetcsv", Access::Read),
    hooked("stream_get_contents", Access::Read).with(Trait::ReturnsInput),
    hooked("stream_get_line", Access::Read).with(Trait::ReturnsRecord),
    hooked("fpassthru", Access::Read),
    hooked("stream_copy_to_stream", Access::Copy),
    hooked("stream_select", Access::None).on_signal(Signals::Interrupt),
    hooked("stream_socket_client", Access::None).with(Trait::MayPersist),
    hooked("fsockopen", Access::None),
    hooked("stream_socket_accept", Access::Shared).on_signal(Signals::Interrupt),
    hooked("flock", Access::Shared).on_signal(Signals::InterruptUnlessRestarting),
    direct("stream_set_timeout", Access::None).twinned(),
    hooked("fclose", Access::Close),

    hooked("exec", Access::None).with(Trait::OwnsChild),
    hooked("shell_exec", Access::None).with(Trait::OwnsChild),
    hooked("system", Access::None).with(Trait::OwnsChild),
    hooked("passthru", Access::None).with(Trait::OwnsChild),
    direct("popen", Access::None).twinned().with(Trait::OpensPipe),
    hooked("pclose", Access::Close).with(Trait::OwnsChild),
    direct("proc_open", Access::None).twinned(),
    hooked("proc_close", Access::None).with(Trait::OwnsChild),
    hooked("pcntl_wait", Access::None).on_signal(Signals::InterruptUnlessRestarting),
    hooked("pcntl_waitpid", Access::None).on_signal(Signals::InterruptUnlessRestarting),
    direct("pcntl_fork", Access::None).with(Trait::Forks),

    plain("fscanf", Access::Read),
    plain("fprintf", Access::Write),
    plain("vfprintf", Access::Write),
    plain("fputcsv", Access::Write),
    plain("fflush", Access::Write),
    plain("stream_socket_enable_crypto", Access::Exclusive),
    plain("stream_socket_recvfrom", Access::Read).on_signal(Signals::InterruptUnlessRestarting),
    plain("stream_socket_sendto", Access::Write).on_signal(Signals::InterruptUnlessRestarting),
    plain("stream_socket_server", Access::None),
    plain("pfsockopen", Access::None).with(Trait::Persists),

    plain("copy", Access::None),
    plain("file", Access::None),
    plain("file_put_contents", Access::Read),
    plain("get_headers", Access::None),

    plain("checkdnsrr", Access::None),
    plain("dns_check_record", Access::None),
    plain("dns_get_mx", Access::None),
    plain("dns_get_record", Access::None),
    plain("gethostbyaddr", Access::None),
    plain("gethostbyname", Access::None),
    plain("gethostbynamel", Access::None),
    plain("getmxrr", Access::None),

    direct("get_resources", Access::None).with(Trait::ListsResources),
    direct("gzclose", Access::Close),
    direct("feof", Access::Peek),
    direct("gzeof", Access::Peek),
];

/// Functions that take a stream and leave alone all that a parked task holds. Some of them are
/// how one task gets another out of its wait, so they must not wait for it.
#[rustfmt::skip]
pub const HARMLESS: &[&str] = &[
    "fstat", "ftell", "get_resource_id", "get_resource_type", "posix_isatty", "posix_ttyname",
    "socket_get_status", "socket_import_stream", "socket_set_blocking", "socket_set_timeout",
    "stream_bucket_append", "stream_bucket_make_writeable", "stream_bucket_new", "stream_bucket_prepend",
    "stream_context_get_options", "stream_context_get_params", "stream_context_set_option",
    "stream_context_set_options", "stream_context_set_params", "stream_get_meta_data", "stream_is_local",
    "stream_isatty", "stream_set_blocking", "stream_socket_get_name", "stream_socket_shutdown",
    "stream_supports_lock",
];

/// Native functions that keep no global state across their callbacks, which may therefore park.
#[rustfmt::skip]
pub const TRANSPARENT: &[&str] = &[
    "array_all", "array_any", "array_filter", "array_find", "array_find_key", "array_map", "array_reduce",
    "array_walk", "array_walk_recursive", "call_user_func", "call_user_func_array", "count",
    "forward_static_call", "forward_static_call_array", "iterator_apply", "iterator_count",
    "iterator_to_array", "preg_replace_callback", "preg_replace_callback_array",
    "phasync\\hooked\\sapi", "phaenon\\internal\\requests::run", "phaenon\\internal\\runtime::lend",
    "closure::call", "reflectionclass::newinstance", "reflectionclass::newinstanceargs",
    "reflectionfunction::invoke", "reflectionfunction::invokeargs", "reflectionmethod::invoke",
    "reflectionmethod::invokeargs",
];

/// Classes all of whose methods are transparent.
#[rustfmt::skip]
pub const TRANSPARENT_CLASSES: &[&str] = &[
    "appenditerator", "cachingiterator", "callbackfilteriterator", "fiber", "filteriterator", "generator",
    "internaliterator", "iteratoriterator", "limititerator", "multipleiterator", "norewinditerator", "phaenon\\concurrent\\scope",
];

pub fn rows() -> impl Iterator<Item = &'static Row> {
    [CORE, super::requests::rows()].into_iter().flatten()
}
