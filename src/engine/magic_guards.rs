//! The marks by which PHP keeps `__get` and its kin from calling themselves. They are on the object, so
//! another task that asked for the same property would get null.

use super::function::Function;
use super::{Class, Frame, FrameId, Value, ffi};

const METHODS: [&[u8]; 4] = [b"__get", b"__set", b"__isset", b"__unset"];

/// The marks of the magic methods that a task is inside, off their objects. Dropping this puts them back.
pub struct HiddenGuards(Vec<(Value, ffi::zval)>);

fn guard_slot(object: &Value) -> Option<*mut ffi::zval> {
    let object = object.object()?;
    // SAFETY: an object of a class with this flag has one more slot, after those of its properties.
    unsafe {
        let class = &*(*object).ce;
        let slots = (&raw mut (*object).properties_table).cast::<ffi::zval>();
        (class.ce_flags & ffi::ZEND_ACC_USE_GUARDS != 0).then(|| slots.add(class.default_properties_count as usize))
    }
}

impl HiddenGuards {
    /// `None` if there are none. It must be dropped before any of the frames goes on.
    #[inline(always)]
    pub fn of(top: Frame, bottom: FrameId) -> Option<Box<Self>> {
        // SAFETY: a plain read of a live class.
        let has_guards = |class: Class| unsafe { (*class.raw()).ce_flags } & ffi::ZEND_ACC_USE_GUARDS != 0;
        // The engine sets a mark only when it calls the method itself.
        let may_be_magic = |frame: Frame| {
            frame.flags() & ffi::ZEND_CALL_TOP != 0
                && frame.function().and_then(Function::class).is_some_and(has_guards)
        };
        top.down_to(bottom).any(may_be_magic).then(|| Self::hide(top.down_to(bottom)))
    }

    #[cold]
    fn hide<'a>(frames: impl Iterator<Item = Frame<'a>>) -> Box<Self> {
        let is_magic = |name: &[u8]| METHODS.iter().any(|magic| name.eq_ignore_ascii_case(magic));
        let objects = frames.filter(|frame| frame.function().is_some_and(|function| is_magic(function.name())));
        // SAFETY: the slot's value passes to us, and zeros mean that no magic method has run yet.
        let hide = |object: &Value| Some((object.clone(), unsafe { guard_slot(object)?.replace(std::mem::zeroed()) }));
        Box::new(Self(objects.filter_map(Frame::this).filter_map(hide).collect()))
    }
}

impl Drop for HiddenGuards {
    fn drop(&mut self) {
        for (object, own) in self.0.drain(..).rev() {
            // SAFETY: the slot owns what other tasks have left there: a name, or a table of marks. A
            // table is left to the end of the request if a suspended Fiber still points into it.
            unsafe {
                let Some(mut left) = guard_slot(&object).map(|slot| slot.replace(own)) else { continue };
                if Value::view(&left).is_array() {
                    // An odd address stands for the mark in the slot itself.
                    let is_clear = |(_, mark): (_, *mut u32)| mark.addr() & 1 != 0 || *mark == 0;
                    if super::function::pointers(left.value.arr).all(is_clear) {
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
