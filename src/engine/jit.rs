//! Where the JIT does not ask an object's handlers about an unset property.
//!
//! Before PHP 8.4 it assigns to one. From 8.3 on, a trace takes one for null under `??` and `isset($this->name[...])`.

use super::function::Function;
use super::tables::{pointers, string_bytes};
use super::{Class, Declaration, ffi, settings};
use crate::request_local;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};

/// How far to follow the calls that a constructor makes on its own object.
const DEPTH: u32 = 3;

#[rustfmt::skip]
const OTHER_WRITES: [u32; 9] = [
    ffi::ZEND_ASSIGN_OBJ_OP, ffi::ZEND_ASSIGN_OBJ_REF, ffi::ZEND_FETCH_OBJ_W, ffi::ZEND_FETCH_OBJ_RW,
    ffi::ZEND_FETCH_OBJ_FUNC_ARG, ffi::ZEND_PRE_INC_OBJ, ffi::ZEND_PRE_DEC_OBJ, ffi::ZEND_POST_INC_OBJ,
    ffi::ZEND_POST_DEC_OBJ,
];

request_local! {
    static HAS_JIT: Cell<Option<bool>> = None;
    /// By the address of the class, and the name of the property.
    static READS: RefCell<FxHashMap<(usize, &'static [u8]), bool>>;
}

/// Code that it has compiled stays in use after it is switched off, and only `disable` keeps it from being switched on.
fn has_jit() -> bool {
    let is_none_of = |name, values: &[&[u8]]| settings::text(name).as_bytes().is_some_and(|it| !values.contains(&it));
    let ask = || is_none_of(c"opcache.jit_buffer_size", &[b"", b"0"]) && is_none_of(c"opcache.jit", &[b"disable"]);
    HAS_JIT.set(HAS_JIT.get().or_else(|| Some(ask())));
    HAS_JIT.get() == Some(true)
}

pub fn may_write_unset_properties() -> bool {
    cfg!(not(php84)) && has_jit()
}

/// Each instruction's code, whether it works on `$this`, and the name of the property or method if that is constant.
fn instructions<'a>(function: Function<'a>) -> impl Iterator<Item = (u32, bool, Option<&'a [u8]>)> {
    let code = function.is_user().then(|| {
        // SAFETY: a user function has that many instructions.
        unsafe {
            std::slice::from_raw_parts((*function.raw()).op_array.opcodes, (*function.raw()).op_array.last as usize)
        }
    });
    code.into_iter().flatten().map(|instruction| {
        // SAFETY: a constant operand is the distance to its value.
        let text = || unsafe {
            let start = std::ptr::from_ref(instruction);
            let operand = &*start.byte_offset(instruction.op2.constant as i32 as isize).cast::<ffi::zval>();
            (u32::from(operand.u1.v.type_) == ffi::IS_STRING).then(|| string_bytes(operand.value.str_))
        };
        let name = (u32::from(instruction.op2_type) == ffi::IS_CONST).then(text).flatten();
        (instruction.opcode.into(), u32::from(instruction.op1_type) == ffi::IS_UNUSED, name)
    })
}

fn reads_quietly(function: Function, property: &[u8]) -> bool {
    let closures = function.is_user().then(|| {
        // SAFETY: a user function declares that many closures, which last as long as it does.
        let code = unsafe { &(*function.raw()).op_array };
        // SAFETY: as above.
        (0..code.num_dynamic_func_defs as usize)
            .filter_map(|index| unsafe { Function::from_raw((*code.dynamic_func_defs.add(index)).cast()) })
    });
    instructions(function).any(|(code, _, name)| code == ffi::ZEND_FETCH_OBJ_IS && name == Some(property))
        || closures.into_iter().flatten().any(|closure| reads_quietly(closure, property))
}

pub fn may_read_unset(class: Class, property: &'static [u8], declaration: Declaration) -> bool {
    let methods = |class: Class| {
        // SAFETY: a class's function table holds functions, and is not changed here.
        unsafe { pointers(&raw const (*class.raw()).function_table).filter_map(|(_, it)| Function::from_raw(it)) }
    };
    let search =
        || declaration.is_public() || class.and_parents().flat_map(methods).any(|it| reads_quietly(it, property));
    cfg!(php83)
        && has_jit()
        && READS.with_borrow_mut(|known| *known.entry((class.address(), property)).or_insert_with(search))
}

/// How a constructor writes a property, to judge by its code.
#[derive(Clone, Copy, Default)]
pub struct Writes {
    pub assignments: usize,
    pub others: usize,
}

fn count(class: Class, method: Function, property: &[u8], depth: u32, writes: &mut Writes) {
    for (code, _, name) in instructions(method).filter(|&(_, is_own, _)| is_own) {
        let target = match code {
            ffi::ZEND_INIT_METHOD_CALL => Some(class),
            ffi::ZEND_INIT_STATIC_METHOD_CALL => method.class().and_then(|own| own.and_parents().nth(1)),
            _ => None,
        };
        if let Some(target) = target.filter(|_| depth > 0) {
            let name = String::from_utf8_lossy(name.unwrap_or(b"__construct")).to_ascii_lowercase();
            target.find_method(&name).into_iter().for_each(|callee| count(class, callee, property, depth - 1, writes));
        } else if name == Some(property) {
            writes.assignments += usize::from(code == ffi::ZEND_ASSIGN_OBJ);
            writes.others += usize::from(OTHER_WRITES.contains(&code));
        }
    }
}

pub fn constructor_writes(class: Class, property: &[u8]) -> Writes {
    let mut writes = Writes::default();
    class.find_method("__construct").into_iter().for_each(|it| count(class, it, property, DEPTH, &mut writes));
    writes
}
