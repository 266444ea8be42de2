//! Throwing from a frame that the VM has interrupted.
//!
//! That is mostly between two instructions. The engine then takes the next for the one that threw, and cleans
//! up as if it had run. It can also be in the middle of one, whose callback has just returned.

use super::frame::SLOTS;
use super::opcodes::{Code, makes_call};
use super::{Frame, FrameId, Thrown, Value, eg, ffi};

/// How a frame is brought to a state that the engine can clean up.
enum Preparation {
    None,
    /// The engine releases the first part of a string that the next instruction would have begun.
    BeginRope(u32),
    /// The call before, whose result is in this slot, is made the one that threw.
    StepBack(u32),
    /// A `finally` block has ended, and the jump past it is made first.
    JumpTo(*const ffi::zend_op),
}

fn is_temporary(kind: u8) -> bool {
    u32::from(kind) & (ffi::IS_TMP_VAR | ffi::IS_VAR) != 0
}

fn is(instruction: &ffi::zend_op, opcode: u32) -> bool {
    u32::from(instruction.opcode) == opcode
}

/// Such a call checks for an interrupt once it has freed its operands and set its result.
fn is_frameless_call(_instruction: &ffi::zend_op) -> bool {
    #[cfg(php84)]
    return (ffi::ZEND_FRAMELESS_ICALL_0..=ffi::ZEND_FRAMELESS_ICALL_3).contains(&_instruction.opcode.into());
    #[cfg(not(php84))]
    false
}

impl Frame<'_> {
    /// Whether no call that this running frame has made is still on the engine's stack.
    fn has_no_callback(self) -> bool {
        let is_on_heap = |frame: &Frame| frame.flags() & ffi::ZEND_CALL_GENERATOR != 0;
        let topmost = self.stack().find_map(|frame| {
            let pending = frame.data().filter(|_| frame.function().is_some_and(|it| it.is_user())).map(|it| it.call);
            pending.filter(|call| !call.is_null()).or((!is_on_heap(&frame)).then_some(frame.id().0))
        });
        // SAFETY: what `zend_vm_calc_used_stack` does, for a frame that exists.
        topmost.is_some_and(|frame| unsafe {
            let (function, count) = (&*(*frame).func, (*frame).This.u2.num_args as usize);
            let variables = match u32::from(function.type_) {
                ffi::ZEND_INTERNAL_FUNCTION => 0,
                _ => function.op_array.last_var as usize - count.min(function.op_array.num_args as usize),
            };
            frame.cast::<ffi::zval>().wrapping_add(SLOTS + count + variables + function.common.T as usize)
                == (*eg()).vm_stack_top
        })
    }

    fn preparation(self) -> Option<Preparation> {
        if self.site().is_ours() {
            return None;
        }
        // A native function has just returned, and still has its frame.
        let Some(next) = self.instruction() else { return self.function().map(|_| Preparation::None) };
        let code = Code::of(self)?;
        let before = code.at.checked_sub(1).map(|index| &code.all[index]);
        // SAFETY: every variant of an operand is plain bits.
        let (result, jump) = unsafe { (|instruction: &ffi::zend_op| instruction.result.var, next.op1.jmp_offset) };
        match before {
            // From 8.4 on, the engine checks before the call's frame has gone.
            Some(call)
                if cfg!(not(php84))
                    && makes_call(call)
                    && !is(call, ffi::ZEND_CALLABLE_CONVERT)
                    && is_temporary(call.result_type) =>
            {
                self.has_no_callback().then(|| Preparation::StepBack(result(call)))
            }
            // Here counts as inside the `try`, whose `finally` would run again.
            Some(before) if is(before, ffi::ZEND_FAST_CALL) => {
                let target = std::ptr::from_ref(next).wrapping_byte_offset(jump as i32 as isize);
                let target = code.all.iter().find(|&it| is(next, ffi::ZEND_JMP) && std::ptr::eq(it, target))?;
                let follows_another =
                    code.all.windows(2).any(|it| is(&it[0], ffi::ZEND_FAST_CALL) && std::ptr::eq(&it[1], target));
                matches!(self.preparation_for(target)?, Preparation::None if !follows_another)
                    .then_some(Preparation::JumpTo(target))
            }
            _ => self.preparation_for(next),
        }
    }

    fn preparation_for(self, next: &ffi::zend_op) -> Option<Preparation> {
        match u32::from(next.opcode) {
            // The engine would free arguments that have yet to be passed.
            _ if !self.data()?.call.is_null() => None,
            ffi::ZEND_FE_FETCH_R | ffi::ZEND_FE_FETCH_RW => Some(Preparation::None),
            ffi::ZEND_CATCH | ffi::ZEND_HANDLE_EXCEPTION | ffi::ZEND_GENERATOR_CREATE => None,
            _ if is_frameless_call(next) => Some(Preparation::None),
            _ if is_temporary(next.op1_type) || is_temporary(next.op2_type) => None,
            // SAFETY: every variant of an operand is plain bits.
            ffi::ZEND_ROPE_INIT => Some(Preparation::BeginRope(unsafe { next.result.var })),
            _ => Some(Preparation::None),
        }
    }

    pub fn can_throw_between_instructions(self) -> bool {
        self.preparation().is_some()
    }

    /// The slot in which the outermost `finally` block that this frame is in keeps what is to follow it.
    fn slot_of_finally(self) -> Option<*mut ffi::zval> {
        let code = Code::of(self)?;
        // SAFETY: a user function has that many blocks. The instruction that ends one names its slot.
        unsafe {
            let function = &(*self.data()?.func).op_array;
            let block = (0..function.last_try_catch as usize)
                .map(|index| &*function.try_catch_array.add(index))
                .find(|it| it.finally_op != 0 && (it.finally_op..=it.finally_end).contains(&(code.at as u32)))?;
            Some(self.id().0.byte_add(code.all[block.finally_end as usize].op1.var as usize).cast())
        }
    }

    /// If this frame is in a `finally` block, has that throw `thrown` as it ends, and returns true.
    pub fn throw_after_finally(self, thrown: impl FnOnce() -> Thrown) -> bool {
        let Some((slot, code)) = self.slot_of_finally().zip(Code::of(self)) else { return false };
        // SAFETY: inside the block, the slot has an exception that it owns, or else the index of the instruction
        // that entered it, with the value that is being returned. The engine replaces them in the same way.
        unsafe {
            let returned = code.all.get((*slot).u2.opline_num as usize).filter(|entry| is_temporary(entry.op2_type));
            let returned = returned
                .map(|entry| self.id().0.byte_add(entry.op2.var as usize).cast::<Value>().replace(Value::null()));
            let thrown = std::mem::ManuallyDrop::new(thrown().value().clone());
            let earlier = std::mem::replace(&mut (*slot).value.obj, (*thrown.raw()).value.obj);
            (*slot).u2.opline_num = u32::MAX;
            drop((returned, (!earlier.is_null()).then(|| Value::own_object(earlier))));
        }
        true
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
            Some(Preparation::JumpTo(target)) => (*frame).opline = target,
            _ => {}
        }
    }
}
