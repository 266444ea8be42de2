//! Following a call's result through the rest of the running functions, to the instruction that will
//! put it where other code finds it.
//!
//! The code is read straight down, past all jumps, so a store on any later branch counts.

use super::opcodes::{Code, makes_call};
use super::{Frame, FrameId, Value, ffi};
use rustc_hash::FxHashSet;

/// An instruction that a running function has yet to reach.
pub struct Store {
    frame: FrameId,
    code: usize,
    index: usize,
}

impl Store {
    pub fn is_ahead_of(&self, frame: Frame) -> bool {
        let is_ahead = |code: Code| code.all.as_ptr().addr() == self.code && code.at < self.index;
        frame.id() == self.frame && Code::of(frame).is_some_and(is_ahead)
    }
}

/// The kind of an operand, and its offset in the frame.
type Operand = (u32, u32);

fn operand(kind: u8, operand: ffi::znode_op) -> Option<Operand> {
    let kind = u32::from(kind) & (ffi::IS_CV | ffi::IS_VAR | ffi::IS_TMP_VAR);
    // SAFETY: every variant of the union is plain bits.
    (kind != 0).then_some((if kind == ffi::IS_CV { kind } else { ffi::IS_VAR }, unsafe { operand.var }))
}

struct Search<'a> {
    is_private: &'a dyn Fn(&Value) -> bool,
    /// The objects that are the result, or hold it.
    objects: Vec<usize>,
    /// Whether the call that the next frame is making returns it.
    is_returned: bool,
    /// Whether that call is the constructor of one of `objects`.
    is_constructed: bool,
    /// Whether a method named `set…` that is given the result is taken to store it.
    suspects_setters: bool,
}

/// Where something that is assigned to belongs.
#[derive(Clone, Copy)]
enum Owner {
    This,
    Variable(Operand),
    Anyone,
}

impl Search<'_> {
    fn holds(&self, value: &Value) -> bool {
        value.class().is_some() && self.objects.contains(&value.identity())
    }

    /// The index of the store, if it is in this frame.
    fn read(&mut self, frame: Frame, code: Code) -> Option<usize> {
        const FIRST: usize = super::frame::SLOTS * size_of::<ffi::zval>();
        let variables = frame.variables();
        let index_of = |(_, offset): Operand| (offset as usize - FIRST) / size_of::<ffi::zval>();
        let nothing = Value::null();
        // SAFETY: `nothing` outlives this.
        let raw = |variable: Operand| frame.variable(index_of(variable)).unwrap_or(unsafe { &*nothing.raw() });
        // SAFETY: no PHP code runs meanwhile.
        let value = |variable: Operand| unsafe { Value::view(raw(variable)) };
        let result = |index: usize| operand(code.all[index].result_type, code.all[index].result);
        let is_new = |index: usize| u32::from(code.all[index].opcode) == ffi::ZEND_NEW;
        // A static, global or captured variable that was looked at before the call.
        let is_checked_reference = |variable: Operand| {
            use ffi::{
                ZEND_ASSIGN, ZEND_ASSIGN_DIM, ZEND_BIND_GLOBAL, ZEND_BIND_LEXICAL, ZEND_BIND_STATIC, ZEND_FETCH_DIM_W,
            };
            let writes =
                [ZEND_ASSIGN, ZEND_ASSIGN_DIM, ZEND_BIND_GLOBAL, ZEND_BIND_LEXICAL, ZEND_BIND_STATIC, ZEND_FETCH_DIM_W];
            let reads = |it: &ffi::zend_op| {
                [operand(it.op1_type, it.op1), operand(it.op2_type, it.op2)].contains(&Some(variable))
            };
            // SAFETY: every variant of the union is plain bits.
            (unsafe { raw(variable).u1.type_info } & ffi::Z_TYPE_MASK == ffi::IS_REFERENCE)
                && code.all[..code.at].iter().any(|earlier| !writes.contains(&earlier.opcode.into()) && reads(earlier))
        };

        let named = (0..variables.len()).map(|index| (ffi::IS_CV, (FIRST + index * size_of::<ffi::zval>()) as u32));
        let mut carriers: FxHashSet<_> = named.filter(|&variable| self.holds(value(variable))).collect();
        carriers.extend(result(code.at).filter(|_| std::mem::take(&mut self.is_returned)));
        carriers
            .extend(code.start_of_call(code.at).filter(|&start| self.is_constructed && is_new(start)).and_then(result));
        self.is_returned = false;
        let (mut owners, mut wrapping_calls) = (Vec::<(Operand, Owner)>::new(), Vec::new());

        for (index, instruction) in code.all.iter().enumerate().skip(code.at + 1) {
            let (first, second) =
                (operand(instruction.op1_type, instruction.op1), operand(instruction.op2_type, instruction.op2));
            let data = code.all.get(index + 1).filter(|next| u32::from(next.opcode) == ffi::ZEND_OP_DATA);
            let carries = |operand: Option<Operand>| operand.is_some_and(|operand| carriers.contains(&operand));
            let (in_first, in_second) = (carries(first), carries(second));
            let in_data = carries(data.and_then(|data| operand(data.op1_type, data.op1)));
            let owner = match first {
                None => Owner::This,
                Some(variable @ (ffi::IS_CV, _)) => Owner::Variable(variable),
                Some(fetched) => {
                    owners.iter().rfind(|(known, _)| *known == fetched).map_or(Owner::Anyone, |&(_, owner)| owner)
                }
            };
            let (mut passes_on, mut stored_in) = (false, None);
            match u32::from(instruction.opcode) {
                ffi::ZEND_ASSIGN if in_second => stored_in = Some(owner),
                // Appending replaces nothing.
                ffi::ZEND_ASSIGN_DIM if u32::from(instruction.op2_type) == ffi::IS_UNUSED => {}
                ffi::ZEND_ASSIGN_DIM | ffi::ZEND_ASSIGN_OBJ if in_data => stored_in = Some(owner),
                ffi::ZEND_ASSIGN_STATIC_PROP if in_data => return Some(index),
                ffi::ZEND_FETCH_OBJ_W | ffi::ZEND_FETCH_DIM_W => {
                    owners.extend(result(index).map(|fetched| (fetched, owner)))
                }
                ffi::ZEND_FETCH_W | ffi::ZEND_FETCH_STATIC_PROP_W => {
                    owners.extend(result(index).map(|it| (it, Owner::Anyone)))
                }
                ffi::ZEND_FETCH_THIS => passes_on = frame.this().is_some_and(|this| self.holds(this)),
                ffi::ZEND_QM_ASSIGN
                | ffi::ZEND_COALESCE
                | ffi::ZEND_JMP_SET
                | ffi::ZEND_COPY_TMP
                | ffi::ZEND_INIT_ARRAY
                | ffi::ZEND_ADD_ARRAY_ELEMENT => passes_on = in_first,
                ffi::ZEND_RETURN | ffi::ZEND_RETURN_BY_REF => self.is_returned |= in_first,
                ffi::ZEND_SEND_VAL
                | ffi::ZEND_SEND_VAL_EX
                | ffi::ZEND_SEND_VAR
                | ffi::ZEND_SEND_VAR_EX
                | ffi::ZEND_SEND_VAR_NO_REF_EX
                | ffi::ZEND_SEND_FUNC_ARG
                    if in_first =>
                {
                    match code.start_of_call(index) {
                        Some(start) if is_new(start) => carriers.extend(result(start)),
                        Some(start)
                            if self.suspects_setters
                                && code.callee(start).is_some_and(|name| name.starts_with(b"set")) =>
                        {
                            return Some(index);
                        }
                        // As in `configure(new PDO(...))`. One that is in a variable is more likely just used.
                        Some(start) if first.is_some_and(|(kind, _)| kind != ffi::IS_CV) => wrapping_calls.push(start),
                        _ => {}
                    }
                }
                // It only checks its operand, which stays.
                ffi::ZEND_VERIFY_RETURN_TYPE => continue,
                _ if makes_call(instruction) && !wrapping_calls.is_empty() => {
                    passes_on = code.start_of_call(index).is_some_and(|start| wrapping_calls.contains(&start));
                }
                _ => {}
            }
            // A temporary is used once, and its slot may then serve another.
            for used in [first, second].into_iter().flatten().filter(|&(kind, _)| kind != ffi::IS_CV) {
                carriers.remove(&used);
            }
            let is_replaced = u32::from(instruction.opcode) == ffi::ZEND_ASSIGN;
            match stored_in {
                Some(Owner::Anyone) => return Some(index),
                Some(Owner::This) => match frame.this() {
                    Some(this) if (self.is_private)(this) => self.objects.push(this.identity()),
                    _ => return Some(index),
                },
                Some(Owner::Variable(variable)) => {
                    let is_shared_object =
                        !is_replaced && value(variable).class().is_some() && !(self.is_private)(value(variable));
                    if is_shared_object || is_checked_reference(variable) {
                        return Some(index);
                    }
                    carriers.insert(variable);
                }
                None => {}
            }
            carriers.extend(result(index).filter(|_| passes_on || stored_in.is_some()));
        }
        None
    }
}

/// Where the result of the native call at the top of `frames`, or else the `object` that it works on,
/// will be stored in a property, a static or a global. Objects that are private only pass it on.
pub fn find<'a>(
    frames: impl Iterator<Item = Frame<'a>>,
    object: Option<&Value>,
    is_private: &dyn Fn(&Value) -> bool,
    suspects_setters: bool,
) -> Option<Store> {
    let objects: Vec<_> = object.map(Value::identity).into_iter().collect();
    let mut search =
        Search { is_private, is_returned: objects.is_empty(), objects, is_constructed: false, suspects_setters };
    for frame in frames {
        if let Some(code) = Code::of(frame)
            && let Some(index) = search.read(frame, code)
        {
            return Some(Store { frame: frame.id(), code: code.all.as_ptr().addr(), index });
        }
        if search.objects.is_empty() && !search.is_returned {
            break;
        }
        search.is_constructed = frame.this().is_some_and(|this| search.holds(this));
    }
    None
}
