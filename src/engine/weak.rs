//! Referring to an object without keeping it alive.

use super::function::Function;
use super::{PhpResult, Thrown, Value, ffi};
use std::mem::ManuallyDrop;

/// A `WeakReference`.
pub struct WeakObject(Value);

impl WeakObject {
    /// No signal handler or hard deadline interrupts this, so it can note what a call has just done.
    pub fn to(object: &Value) -> PhpResult<Self> {
        let create =
            Function::find("weakreference::create").ok_or_else(|| Thrown::error("WeakReference is disabled"))?;
        let weak = create.handler().run_directly(create, object);
        Thrown::check().map(|()| Self(weak))
    }

    fn target(&self) -> *mut ffi::zend_object {
        // SAFETY: the engine's struct has the target just before the object, and clears it as that is freed.
        self.0.object().map_or(std::ptr::null_mut(), |object| unsafe { *object.cast::<*mut ffi::zend_object>().sub(1) })
    }

    /// Lets `act`, which must run no PHP code, see the object if it is alive.
    pub fn with<T>(&self, act: impl FnOnce(&Value) -> T) -> Option<T> {
        let target = Some(self.target()).filter(|target| !target.is_null())?;
        // SAFETY: it is alive. The reference that we pretend to own is not given up.
        let is_freed = unsafe { (*target).gc.u.type_info } & ffi::IS_OBJ_FREE_CALLED != 0;
        // SAFETY: as above.
        (!is_freed).then(|| act(&ManuallyDrop::new(unsafe { Value::own_object(target) })))
    }
}

impl PartialEq for WeakObject {
    fn eq(&self, other: &Self) -> bool {
        self.0.identity() == other.0.identity()
    }
}
