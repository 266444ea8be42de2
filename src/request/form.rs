//! `request_parse_body()` for PHP 8.2 and 8.3, over their own parsers.

use crate::engine::request::form;
use crate::engine::{Args, Class, Items, PhpResult, Thrown, Value};

fn invalid(what: &str) -> Thrown {
    Thrown::new(Class::value_error(), &format!("Invalid {what} in $options argument"))
}

fn read_options(options: &Value) -> PhpResult<Vec<(&'static str, i64)>> {
    let (mut items, mut limits) = (Items::of(options)?, Vec::new());
    while let Some((key, value)) = items.draw()? {
        let key = String::from_utf8_lossy(key.as_bytes().ok_or_else(|| invalid("integer key"))?);
        let name = form::LIMITS.into_iter().find(|name| name.eq_ignore_ascii_case(&key));
        let name = name.ok_or_else(|| match &*key {
            "" => invalid("empty string key"),
            _ => invalid(&format!("key \"{key}\"")),
        })?;
        let limit = value.as_int().or_else(|| form::quantity(&value));
        Thrown::check()?;
        limits.push((name, limit.ok_or_else(|| invalid(&format!("{} value", value.type_name())))?));
    }
    Ok(limits)
}

fn parse() -> PhpResult<Value> {
    let exception = Class::load("RequestParseBodyException")?;
    let refuse = |message: &str| Thrown::new(exception, message);
    let content_type = form::content_type().ok_or_else(|| refuse("Request does not provide a content type"))?;
    let content_type = String::from_utf8_lossy(content_type.as_bytes().unwrap_or_default());
    let media_type = content_type.split([';', ',', ' ']).next().unwrap_or_default().to_ascii_lowercase();

    // From 8.4 on, the multipart parser throws where it used to warn; the other still warns.
    let parsed = match &*media_type {
        "multipart/form-data" => form::throwing_warnings(exception, || form::parse(&media_type)),
        _ => form::parse(&media_type),
    };
    Thrown::check().map_err(|thrown| match thrown.message().strip_prefix("request_parse_body(): ") {
        Some(message) if thrown.value().is_a(exception) => refuse(message),
        _ => thrown,
    })?;
    parsed.ok_or_else(|| refuse(&format!("Content-Type \"{content_type}\" is not supported")))
}

pub fn request_parse_body(args: &Args) -> PhpResult<Value> {
    let limits = match args.optional(0) {
        Some(options) if options.is_array() => read_options(options)?,
        Some(_) => return Err(args.wrong_type(0, "?array")),
        None => Vec::new(),
    };
    let set = |name, limit: i64| Some((name, form::set_limit(name, &limit.to_string().as_str().into())?));
    let earlier: Vec<_> = limits.into_iter().filter_map(|(name, limit)| set(name, limit)).collect();
    let parsed = parse();
    earlier.iter().rev().for_each(|(name, limit)| drop(form::set_limit(name, limit)));
    parsed
}
