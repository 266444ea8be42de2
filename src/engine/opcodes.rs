//! Reading the compiled code of a function that is running.

use super::{Frame, Value, ffi};

#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub all: &'a [ffi::zend_op],
    /// The index of the instruction that is running.
    pub at: usize,
}

pub(super) fn begins_call(instruction: &ffi::zend_op) -> bool {
    use ffi::*;
    [
        ZEND_NEW,
        ZEND_INIT_FCALL,
        ZEND_INIT_FCALL_BY_NAME,
        ZEND_INIT_NS_FCALL_BY_NAME,
        ZEND_INIT_METHOD_CALL,
        ZEND_INIT_STATIC_METHOD_CALL,
        ZEND_INIT_DYNAMIC_CALL,
        ZEND_INIT_USER_CALL,
    ]
    .contains(&instruction.opcode.into())
}

pub(super) fn makes_call(instruction: &ffi::zend_op) -> bool {
    use ffi::*;
    [ZEND_DO_FCALL, ZEND_DO_ICALL, ZEND_DO_UCALL, ZEND_DO_FCALL_BY_NAME, ZEND_CALLABLE_CONVERT]
        .contains(&instruction.opcode.into())
}

impl<'a> Code<'a> {
    /// `None` for a native function, and for one that an exception is leaving.
    pub fn of(frame: Frame<'a>) -> Option<Self> {
        let running = std::ptr::from_ref(frame.instruction()?);
        // SAFETY: a function with an instruction is a user function, whose code is that long.
        let all = unsafe {
            let code = &(*frame.function()?.raw()).op_array;
            std::slice::from_raw_parts(code.opcodes.cast_const(), code.last as usize)
        };
        all.as_ptr_range()
            .contains(&running)
            .then(|| Self { all, at: (running.addr() - all.as_ptr().addr()) / size_of::<ffi::zend_op>() })
    }

    /// The index of the instruction that began the call which the one at `index` makes, or passes something to.
    pub fn start_of_call(self, index: usize) -> Option<usize> {
        let mut depth = 0;
        (0..index).rev().find(|&earlier| {
            depth += i32::from(makes_call(&self.all[earlier])) - i32::from(begins_call(&self.all[earlier]));
            depth < 0
        })
    }

    /// The function, method or (for `new`) class that the instruction at `start` names in so many words.
    pub fn callee(self, start: usize) -> Option<&'a [u8]> {
        let start = &self.all[start];
        let (kind, operand) = if u32::from(start.opcode) == ffi::ZEND_NEW {
            (start.op1_type, start.op1)
        } else {
            (start.op2_type, start.op2)
        };
        // SAFETY: what `RT_CONSTANT` does; a function keeps its constants.
        let constant =
            || unsafe { Value::view(std::ptr::from_ref(start).byte_offset(operand.constant as i32 as isize).cast()) };
        (u32::from(kind) == ffi::IS_CONST).then(constant)?.as_bytes()
    }
}

impl<'a> Frame<'a> {
    /// What the `foreach` loops that a user function is in are going over.
    pub(super) fn loop_subjects(self) -> impl Iterator<Item = &'a ffi::zval> {
        // SAFETY: a user function has that many ranges. Over that of a loop, its slot holds a value.
        let ranges = Code::of(self).zip(self.data()).into_iter().flat_map(|(code, data)| unsafe {
            let function = &(*data.func).op_array;
            let all = (0..function.last_live_range as usize).map(|index| &*function.live_range.add(index));
            all.filter(move |range| (range.start..range.end).contains(&(code.at as u32)))
        });
        let values = ranges.filter(|range| range.var & ffi::ZEND_LIVE_MASK == ffi::ZEND_LIVE_LOOP);
        // SAFETY: as above.
        values.map(move |range| unsafe { &*self.id().0.byte_add((range.var & !ffi::ZEND_LIVE_MASK) as usize).cast() })
    }

    /// The name of the function that this frame is, has just returned from calling, or has just been called back by.
    pub fn latest_call(self) -> Option<String> {
        let Some(code) = Code::of(self) else {
            return self.function().filter(|function| !function.is_user()).map(|_| self.name());
        };
        let receives = |it: &ffi::zend_op| matches!(it.opcode.into(), ffi::ZEND_RECV | ffi::ZEND_RECV_INIT);
        if self.is_callback() && code.all[..code.at].iter().all(receives) {
            return self
                .caller()
                .filter(|caller| Code::of(*caller).is_none())?
                .latest_call()
                .filter(|it| !it.is_empty());
        }
        let call = code.at.checked_sub(1).filter(|&call| makes_call(&code.all[call]))?;
        let name = code.callee(code.start_of_call(call)?).unwrap_or(b"a callable");
        Some(String::from_utf8_lossy(name.rsplit(|&byte| byte == b'\\').next()?).into())
    }
}
