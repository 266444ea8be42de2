//! The marks by which PHP keeps `__get` and its kin from calling themselves. They are on the object, so
//! another task that asked for the same property would get null.

use super::state::Swapped;
use crate::engine::function::Function;
use crate::engine::tables::pointers;
use crate::engine::{Class, Frame, FrameId, Value, ffi};
use std::cell::Cell;
use std::rc::Rc;

const METHODS: [&[u8]; 4] = [b"__get", b"__set", b"__isset", b"__unset"];

/// The objects whose magic methods a task is inside, each with its marks while they are off it.
pub struct MagicGuards(Vec<(Value, Cell<ffi::zval>)>);

fn guard_slot(object: &Value) -> Option<*mut ffi::zval> {
    let object = object.object()?;
    // SAFETY: an object of a class with this flag has one more slot, after those of its properties.
    unsafe {
        let class = &*(*object).ce;
        let slots = (&raw mut (*object).properties_table).cast::<ffi::zval>();
        (class.ce_flags & ffi::ZEND_ACC_USE_GUARDS != 0).then(|| slots.add(class.default_properties_count as usize))
    }
}

impl MagicGuards {
    /// `None` if there are none.
    #[inline(never)]
    pub fn of(top: Frame, bottom: FrameId) -> Option<Rc<Self>> {
        // SAFETY: a plain read of a live class.
        let has_guards = |class: Class| unsafe { (*class.raw()).ce_flags } & ffi::ZEND_ACC_USE_GUARDS != 0;
        let is_magic = |function: Function| {
            function.class().is_some_and(has_guards)
                && METHODS.iter().any(|magic| function.name().eq_ignore_ascii_case(magic))
        };
        // The engine sets a mark only when it calls the method itself.
        let is_marked =
            |frame: &Frame| frame.flags() & ffi::ZEND_CALL_TOP != 0 && frame.function().is_some_and(is_magic);
        if !top.down_to(bottom).any(|frame| is_marked(&frame)) {
            return None;
        }
        let objects = top.down_to(bottom).filter(is_marked).filter_map(Frame::this);
        // SAFETY: zeros mean that no magic method has run yet.
        let objects: Vec<_> =
            objects.map(|object| (object.clone(), Cell::new(unsafe { std::mem::zeroed() }))).collect();
        Some(Rc::new(Self(objects)))
    }
}

impl Swapped for MagicGuards {
    fn leave(&self) {
        for (slot, own) in self.0.iter().filter_map(|(object, own)| Some((guard_slot(object)?, own))) {
            // SAFETY: the slot's value passes to us, and zeros mean that no magic method has run yet.
            own.set(unsafe { slot.replace(std::mem::zeroed()) });
        }
    }

    fn enter(&self) {
        for (object, own) in self.0.iter().rev() {
            // SAFETY: the slot owns what other tasks have left there: a name, or a table of marks. A
            // table is left to the end of the request if a suspended Fiber still points into it.
            unsafe {
                let Some(mut left) = guard_slot(object).map(|slot| slot.replace(own.replace(std::mem::zeroed())))
                else {
                    continue;
                };
                if Value::view(&left).is_array() {
                    // An odd address stands for the mark in the slot itself.
                    let is_clear = |(_, mark): (_, *mut u32)| mark.addr() & 1 != 0 || *mark == 0;
                    if pointers(left.value.arr).all(is_clear) {
                        ffi::zend_hash_destroy(left.value.arr);
                        ffi::_efree(left.value.arr.cast());
                    }
                } else {
                    ffi::zval_ptr_dtor(&mut left);
                }
            }
        }
    }
}
