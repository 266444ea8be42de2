//! Throwing from a frame that the VM has stopped between two instructions.
//!
//! The engine takes the instruction that is next for the one that threw, and cleans up as if it had run.

use super::{Frame, FrameId, Value, ffi};

/// How a frame is brought to a state that the engine can clean up.
enum Preparation {
    None,
    /// The engine releases the first part of a string that the next instruction would have begun.
    BeginRope(u32),
    /// The call before, whose result is in this slot, is made the one that threw.
    StepBack(u32),
}

fn is_temporary(kind: u8) -> bool {
    u32::from(kind) & (ffi::IS_TMP_VAR | ffi::IS_VAR) != 0
}

impl Frame<'_> {
    fn preparation(self) -> Option<Preparation> {
        if self.site().is_ours() {
            return None;
        }
        // A native function has just returned, and still has its frame.
        let Some(next) = self.instruction() else { return self.function().map(|_| Preparation::None) };
        let data = self.data()?;
        // SAFETY: `next` lies in its function's instructions, unless it is the engine's own for exceptions.
        let (result, before) = unsafe {
            let instructions = &(*data.func).op_array;
            let later = instructions.opcodes.add(1).cast_const()..instructions.opcodes.add(instructions.last as usize);
            let before = later.contains(&data.opline).then(|| &*data.opline.sub(1));
            (next.result.var, before.map(|before| (before, before.result.var)))
        };
        let is_call = |it: &ffi::zend_op| {
            matches!(
                u32::from(it.opcode),
                ffi::ZEND_DO_ICALL | ffi::ZEND_DO_UCALL | ffi::ZEND_DO_FCALL | ffi::ZEND_DO_FCALL_BY_NAME
            )
        };
        if let Some((_, slot)) = before.filter(|(before, _)| is_call(before) && is_temporary(before.result_type)) {
            return Some(Preparation::StepBack(slot));
        }
        match u32::from(next.opcode) {
            // The engine would free arguments that have yet to be passed.
            _ if !data.call.is_null() => None,
            ffi::ZEND_FE_FETCH_R | ffi::ZEND_FE_FETCH_RW => Some(Preparation::None),
            ffi::ZEND_CATCH | ffi::ZEND_HANDLE_EXCEPTION | ffi::ZEND_GENERATOR_CREATE => None,
            _ if is_temporary(next.op1_type) || is_temporary(next.op2_type) => None,
            ffi::ZEND_ROPE_INIT => Some(Preparation::BeginRope(result)),
            _ => Some(Preparation::None),
        }
    }

    pub fn can_throw_between_instructions(self) -> bool {
        self.preparation().is_some()
    }
}

/// Makes the running frame, which [can throw](Frame::can_throw_between_instructions), ready to.
///
/// # Safety
/// The VM must be interrupted, and an exception thrown before it goes on.
pub unsafe fn prepare_to_throw() {
    let frame = FrameId::current().0;
    // SAFETY: an operand is the offset of a slot in the frame. A call's result is set if it is used.
    unsafe {
        match Frame::with_current(|top| top.preparation()) {
            Some(Preparation::BeginRope(slot)) => {
                frame.byte_add(slot as usize).cast::<*mut ffi::zend_string>().write(ffi::zend_empty_string);
            }
            Some(Preparation::StepBack(slot)) => {
                (*frame).opline = (*frame).opline.sub(1);
                drop(frame.byte_add(slot as usize).cast::<Value>().replace(Value::null()));
            }
            _ => {}
        }
    }
}
