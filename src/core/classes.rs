//! The classes that are written in PHP, and when each is supplied.
//!
//! They come last in autoloading, so that an application's own class of the same name always wins.

use super::layers::layers;
use crate::engine::{Class, PhpResult, embedded_php};

/// `php_class!("Name", "file.php")`, with its `is_due` as a third argument unless that is always.
#[macro_export]
macro_rules! php_class {
    ($name:literal, $file:literal) => {
        $crate::php_class!($name, $file, || true)
    };
    ($name:literal, $file:literal, $is_due:expr) => {
        $crate::core::PhpClass { name: $name, file: $file, source: include_str!($file), is_due: $is_due }
    };
}

pub(super) fn after_autoload(name: &[u8], found: PhpResult<bool>) -> PhpResult {
    let mut components = layers().components.iter();
    match found {
        Ok(true) => components.try_for_each(|component| component.class_loaded(name)),
        // Some autoloaders, such as Symfony's while it warms its cache, say "not found" with an Exception.
        Err(thrown) if !thrown.value().is_a(Class::exception()) || embedded_php::loaded(name).is_some() => Err(thrown),
        missing => components
            .flat_map(|component| component.classes())
            .find(|class| class.name.as_bytes().eq_ignore_ascii_case(name) && (class.is_due)())
            .map_or(missing.map(drop), |class| embedded_php::declare(class.file, class.source)),
    }
}
