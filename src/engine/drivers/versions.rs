//! The versions of extensions whose private structs are laid out as this folder expects.

use crate::engine::{extension, ffi};
use std::ffi::CStr;

/// The major and minor number.
type Series = (u32, u32);

fn series_of(version: &str) -> Option<Series> {
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

fn is_known(name: &str, series: Series) -> bool {
    match name {
        "amqp" => ((1, 11)..=(2, 1)).contains(&series),
        "memcached" => ((3, 2)..=(3, 3)).contains(&series),
        "mongodb" => ((1, 15)..=(2, 0)).contains(&series),
        "redis" => ((5, 3)..=(6, 3)).contains(&series),
        // The others come with PHP, and change their structs only from one series to the next.
        _ => series == (ffi::PHP_MAJOR_VERSION, ffi::PHP_MINOR_VERSION),
    }
}

/// The version of the extension with this lower-case name, if it is loaded and its structs must not be read.
pub fn unknown_version(name: &str) -> Option<String> {
    let version = extension(name)?.0.version;
    // SAFETY: a module's version is null or a C string.
    let text = (!version.is_null()).then(|| unsafe { CStr::from_ptr(version) });
    let version = text.unwrap_or(c"of no version").to_string_lossy();
    (!series_of(&version).is_some_and(|series| is_known(name, series))).then(|| version.into())
}
