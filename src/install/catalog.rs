//! Every native function that we stand in front of, declared once.

use crate::core::Signals;
use crate::shims;
use crate::spec::{Access, HookSpec, Kind, direct, hooked, plain};

#[rustfmt::skip]
pub(super) const SPECS: &[HookSpec] = &[
    hooked("sleep", Access::None).on_signal(Signals::Interrupt),
    hooked("usleep", Access::None).on_signal(Signals::Interrupt),
    hooked("time_nanosleep", Access::None).on_signal(Signals::Interrupt),
    hooked("time_sleep_until", Access::None),

    hooked("fread", Access::Read).with(Kind::ReturnsInput),
    hooked("fwrite", Access::Write),
    hooked("fputs", Access::Write),
    hooked("fgets", Access::Read).with(Kind::ReturnsInput),
    hooked("fgetc", Access::Read).with(Kind::ReturnsInput),
    hooked("fgetcsv", Access::Read),
    hooked("stream_get_contents", Access::Read).with(Kind::ReturnsInput),
    hooked("stream_get_line", Access::Read).with(Kind::ReturnsRecord),
    hooked("fpassthru", Access::Read),
    hooked("stream_copy_to_stream", Access::Copy),
    hooked("stream_select", Access::None).on_signal(Signals::Interrupt),
    hooked("stream_socket_client", Access::None).with(Kind::MayPersist).connecting(),
    hooked("fsockopen", Access::None).connecting(),
    hooked("stream_socket_accept", Access::Shared).on_signal(Signals::Interrupt).with_context(),
    hooked("flock", Access::Shared).on_signal(Signals::InterruptUnlessRestarting),
    direct("stream_set_timeout", Access::None).twinned(),
    hooked("fclose", Access::Close),

    HookSpec { appends_to: Some(1), ..hooked("exec", Access::None).with(Kind::OwnsChild) },
    hooked("shell_exec", Access::None).with(Kind::OwnsChild),
    hooked("system", Access::None).with(Kind::OwnsChild),
    hooked("passthru", Access::None).with(Kind::OwnsChild),
    direct("popen", Access::None).twinned().with(Kind::OpensPipe),
    hooked("pclose", Access::Close).with(Kind::OwnsChild),
    direct("proc_open", Access::None).twinned(),
    hooked("proc_close", Access::None).with(Kind::OwnsChild),
    hooked("pcntl_wait", Access::None).on_signal(Signals::InterruptUnlessRestarting),
    hooked("pcntl_waitpid", Access::None).on_signal(Signals::InterruptUnlessRestarting),
    direct("pcntl_fork", Access::None).with(Kind::Forks),
    plain("pcntl_waitid", Access::None).on_signal(Signals::InterruptUnlessRestarting),
    plain("pcntl_sigtimedwait", Access::None).on_signal(Signals::Interrupt),
    plain("pcntl_sigwaitinfo", Access::None).on_signal(Signals::Interrupt),
    plain("mail", Access::None).with(Kind::OwnsChild),
    plain("mb_send_mail", Access::None).with(Kind::OwnsChild),

    plain("sem_acquire", Access::None),
    direct("sem_remove", Access::None).around(shims::remove_semaphore),
    plain("msg_receive", Access::None).on_signal(Signals::Interrupt),
    plain("msg_send", Access::None).on_signal(Signals::Interrupt),

    plain("splfileinfo::openfile", Access::None).with_context(),
    plain("splfileobject::__construct", Access::None).with_context(),
    plain("splfileobject::current", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::fflush", Access::Write),
    plain("splfileobject::fgetc", Access::Read).with(Kind::ReturnsInput),
    plain("splfileobject::fgetcsv", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::fgets", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::flock", Access::Shared).on_signal(Signals::InterruptUnlessRestarting),
    plain("splfileobject::fpassthru", Access::Read),
    plain("splfileobject::fputcsv", Access::Write),
    plain("splfileobject::fread", Access::Read).with(Kind::ReturnsInput),
    plain("splfileobject::fscanf", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::fwrite", Access::Write),
    plain("splfileobject::getcurrentline", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::next", Access::Read).with(Kind::KeepsLine),
    plain("splfileobject::rewind", Access::Exclusive).with(Kind::KeepsLine),
    plain("splfileobject::seek", Access::Exclusive),
    direct("splfileobject::__tostring", Access::Exclusive),
    direct("splfileobject::fseek", Access::Exclusive),
    direct("splfileobject::ftruncate", Access::Exclusive),

    plain("fscanf", Access::Read),
    plain("fprintf", Access::Write),
    plain("vfprintf", Access::Write),
    plain("fputcsv", Access::Write),
    plain("fflush", Access::Write),
    plain("stream_socket_enable_crypto", Access::Exclusive).with_context(),
    plain("stream_socket_recvfrom", Access::Read).on_signal(Signals::InterruptUnlessRestarting),
    plain("stream_socket_sendto", Access::Write).on_signal(Signals::InterruptUnlessRestarting),
    plain("stream_socket_server", Access::None).with_context(),
    plain("pfsockopen", Access::None).with(Kind::Persists).connecting(),

    plain("copy", Access::None).with_context(),
    plain("file", Access::None).with_context(),
    plain("file_put_contents", Access::Read).with_context(),
    plain("get_headers", Access::None).with_context(),
    plain("get_meta_tags", Access::None).with_context(),
    plain("getimagesize", Access::None).with_context(),
    plain("hash_file", Access::None).with_context(),
    plain("hash_hmac_file", Access::None).with_context(),
    plain("md5_file", Access::None).with_context(),
    plain("sha1_file", Access::None).with_context(),
    plain("domdocument::load", Access::None).with(Kind::ParsesXml).with_context(),
    plain("domdocument::loadhtmlfile", Access::None).with(Kind::ParsesXml).with_context(),
    plain("simplexml_load_file", Access::None).with(Kind::ParsesXml).with_context(),
    plain("fdatasync", Access::Exclusive),
    plain("fsync", Access::Exclusive),

    plain("checkdnsrr", Access::None),
    plain("dns_check_record", Access::None),
    plain("dns_get_mx", Access::None),
    plain("dns_get_record", Access::None),
    plain("gethostbyaddr", Access::None),
    plain("gethostbyname", Access::None),
    plain("gethostbynamel", Access::None),
    plain("getmxrr", Access::None),

    direct("get_resources", Access::None).with(Kind::ListsResources),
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
///
/// `preg_replace_callback` is not one: it saves and restores, in stack order, whether PCRE's one block of
/// match data is taken. Nor is `array_walk_recursive`, which marks the arrays that it is inside.
#[rustfmt::skip]
pub const TRANSPARENT: &[&str] = &[
    "array_all", "array_any", "array_filter", "array_find", "array_find_key", "array_map", "array_reduce",
    "array_walk", "call_user_func", "call_user_func_array", "count",
    "forward_static_call", "forward_static_call_array", "iterator_apply", "iterator_count",
    "iterator_to_array",
    "phasync\\hooked\\sapi", "phaenon\\internal\\requests::run", "phaenon\\internal\\pools::lend",
    "phaenon\\concurrent\\scope::all", "phaenon\\concurrent\\scope::each",
    "phaenon\\concurrent\\scope::first", "phaenon\\concurrent\\scope::map",
    "phaenon\\concurrent\\scope::run", "phaenon\\concurrent\\scope::settle", "phaenon\\concurrent\\scope::shield",
    "closure::call", "reflectionclass::newinstance", "reflectionclass::newinstanceargs",
    "reflectionfunction::invoke", "reflectionfunction::invokeargs", "reflectionmethod::invoke",
    "reflectionmethod::invokeargs",
];

/// Classes all of whose methods are transparent.
#[rustfmt::skip]
pub const TRANSPARENT_CLASSES: &[&str] = &[
    "appenditerator", "cachingiterator", "callbackfilteriterator", "fiber", "filteriterator", "generator",
    "internaliterator", "iteratoriterator", "limititerator", "multipleiterator", "norewinditerator",
];
