//! curl's handles.

use super::index_among;
use crate::engine::Value;
use crate::engine::stream::StreamResource;

pub fn is_easy_handle(object: &Value) -> bool {
    index_among(object, &["CurlHandle"]).is_some()
}

/// The streams that a `CurlHandle` reads or writes, which it also shows to the garbage collector.
pub fn streams(handle: &Value) -> Vec<StreamResource> {
    let Some(object) = handle.object().filter(|_| is_easy_handle(handle)) else { return Vec::new() };
    let (mut first, mut count) = (std::ptr::null_mut(), 0);
    // SAFETY: the handler gives `count` values, which are copied before it can be called again.
    unsafe {
        if let Some(list) = (*(*object).handlers).get_gc {
            _ = list(object, &mut first, &mut count);
        }
        (0..count as usize).filter_map(|index| StreamResource::of(Value::view(first.add(index)))).collect()
    }
}
