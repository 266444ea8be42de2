//! Before PHP 8.4, the JIT assigns to an unset property without asking the object's handlers.

use super::function::Function;
use super::tables::string_bytes;
use super::{Class, ffi, settings};
use crate::request_local;
use std::cell::Cell;

/// How far to follow the calls that a constructor makes on its own object.
const DEPTH: u32 = 3;

request_local! {
    static HAS_JIT: Cell<Option<bool>> = None;
}

pub fn may_write_unset_properties() -> bool {
    // Code that it has compiled stays in use after it is switched off.
    let has_buffer =
        || settings::text(c"opcache.jit_buffer_size").as_bytes().is_some_and(|size| !matches!(size, b"" | b"0"));
    if cfg!(not(php84)) && HAS_JIT.get().is_none() {
        HAS_JIT.set(Some(has_buffer()));
    }
    HAS_JIT.get() == Some(true)
}

fn assigns(class: Class, method: Function, property: &[u8], depth: u32) -> bool {
    if !method.is_user() {
        return false;
    }
    // SAFETY: a user function has that many instructions.
    let instructions =
        unsafe { std::slice::from_raw_parts((*method.raw()).op_array.opcodes, (*method.raw()).op_array.last as usize) };
    instructions.iter().filter(|it| u32::from(it.op1_type) == ffi::IS_UNUSED).any(|instruction| {
        // SAFETY: a constant operand is the distance to its value, and for these instructions that is a string.
        let text = || unsafe {
            let operand = std::ptr::from_ref(instruction).byte_offset(instruction.op2.constant as i32 as isize);
            string_bytes((*operand.cast::<ffi::zval>()).value.str_)
        };
        let name = || (u32::from(instruction.op2_type) == ffi::IS_CONST).then(text);
        let calls = |target: Class| {
            let name = String::from_utf8_lossy(name().unwrap_or(b"__construct")).to_ascii_lowercase();
            depth > 0 && target.find_method(&name).is_some_and(|callee| assigns(class, callee, property, depth - 1))
        };
        match u32::from(instruction.opcode) {
            ffi::ZEND_ASSIGN_OBJ => name() == Some(property),
            ffi::ZEND_INIT_METHOD_CALL => calls(class),
            ffi::ZEND_INIT_STATIC_METHOD_CALL => {
                method.class().and_then(|own| own.and_parents().nth(1)).is_some_and(calls)
            }
            _ => false,
        }
    })
}

pub fn constructor_assigns(class: Class, property: &[u8]) -> bool {
    class.find_method("__construct").is_some_and(|constructor| assigns(class, constructor, property, DEPTH))
}
