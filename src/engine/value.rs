//! An owned PHP value.

use super::tables::string_bytes;
use super::{eg, ffi};
use std::mem::{self, MaybeUninit};
use std::ptr;

/// One counted reference to a PHP value. Dropping it may run destructors, so never drop one while
/// a `RefCell` is borrowed.
///
/// It is a zval whose extra word is padding. As two scalars it is passed and copied in registers.
#[repr(C)]
pub struct Value {
    payload: MaybeUninit<*mut ()>,
    type_info: u32,
}

const _: () = assert!(size_of::<Value>() == size_of::<ffi::zval>());

const REFCOUNTED: u32 = ffi::IS_TYPE_REFCOUNTED << ffi::Z_TYPE_FLAGS_SHIFT;
const COLLECTABLE: u32 = REFCOUNTED | ffi::IS_TYPE_COLLECTABLE << ffi::Z_TYPE_FLAGS_SHIFT;

impl Value {
    pub(super) const fn new(type_info: u32, value: ffi::zend_value) -> Self {
        // SAFETY: both are one word that may hold any bits.
        Self { payload: unsafe { mem::transmute::<ffi::zend_value, MaybeUninit<*mut ()>>(value) }, type_info }
    }

    pub(super) fn payload(&self) -> ffi::zend_value {
        // SAFETY: as above.
        unsafe { mem::transmute(self.payload) }
    }

    pub const fn null() -> Self {
        Self::new(ffi::IS_NULL, ffi::zend_value { lval: 0 })
    }

    /// Takes over one reference to `object`.
    ///
    /// # Safety
    /// The caller must own that reference.
    pub(super) unsafe fn own_object(obj: *mut ffi::zend_object) -> Self {
        Self::new(ffi::IS_OBJECT | COLLECTABLE, ffi::zend_value { obj })
    }

    /// A new reference to `object`.
    ///
    /// # Safety
    /// `object` must be valid.
    pub(super) unsafe fn share_object(object: *mut ffi::zend_object) -> Self {
        // SAFETY: the caller's promise; the reference that we pretend to own is not given up.
        Self::clone(&mem::ManuallyDrop::new(unsafe { Self::own_object(object) }))
    }

    /// # Safety
    /// The caller must own a reference to `arr`, which must not be immutable.
    pub(super) unsafe fn own_array(arr: *mut ffi::zend_array) -> Self {
        Self::new(ffi::IS_ARRAY | COLLECTABLE, ffi::zend_value { arr })
    }

    /// # Safety
    /// The caller must own a reference to `res`.
    pub(super) unsafe fn own_resource(res: *mut ffi::zend_resource) -> Self {
        Self::new(ffi::IS_RESOURCE | REFCOUNTED, ffi::zend_value { res })
    }

    /// A new reference to `string`.
    ///
    /// # Safety
    /// `string` must be valid.
    pub(super) unsafe fn share_string(str_: *mut ffi::zend_string) -> Self {
        // SAFETY: the caller's promise; interned strings are not counted.
        unsafe {
            if (*str_).gc.u.type_info & ffi::IS_STR_INTERNED != 0 {
                return Self::new(ffi::IS_STRING, ffi::zend_value { str_ });
            }
            (*str_).gc.refcount += 1;
        }
        Self::new(ffi::IS_STRING | REFCOUNTED, ffi::zend_value { str_ })
    }

    /// Views a zval, looking through a PHP reference.
    ///
    /// # Safety
    /// `zval` must stay valid and unchanged for `'a`.
    pub(super) unsafe fn view<'a>(zval: *const ffi::zval) -> &'a Self {
        // SAFETY: `Value` has the layout of a zval, and a reference holds a valid one.
        unsafe {
            let value = &*zval.cast::<Self>();
            if value.kind() == ffi::IS_REFERENCE {
                return &*(&raw const (*value.payload().ref_).val).cast();
            }
            value
        }
    }

    pub(super) fn raw(&self) -> *mut ffi::zval {
        ptr::from_ref(self).cast_mut().cast()
    }

    pub(super) fn raw_mut(&mut self) -> *mut ffi::zval {
        ptr::from_mut(self).cast()
    }

    /// Moves the value into `slot`, whose own extra word stays and whose old value is not released.
    ///
    /// # Safety
    /// `slot` must be valid for writes.
    pub(super) unsafe fn move_to(self, slot: *mut ffi::zval) {
        // SAFETY: the caller's promise.
        unsafe { ((*slot).value, (*slot).u1.type_info) = (self.payload(), self.type_info) };
        mem::forget(self);
    }

    pub(super) fn kind(&self) -> u32 {
        self.type_info & ffi::Z_TYPE_MASK
    }

    pub fn is_null(&self) -> bool {
        self.kind() <= ffi::IS_NULL
    }

    pub fn is_true(&self) -> bool {
        self.kind() == ffi::IS_TRUE
    }

    pub fn is_truthy(&self) -> bool {
        // SAFETY: reads any value.
        unsafe { ffi::zend_is_true(self.raw()) as u8 != 0 }
    }

    pub fn is_array(&self) -> bool {
        self.kind() == ffi::IS_ARRAY
    }

    pub fn as_int(&self) -> Option<i64> {
        // SAFETY: the type tag selects the variant.
        if self.kind() == ffi::IS_LONG { Some(unsafe { self.payload().lval }) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        // SAFETY: the type tag selects the variant.
        if self.kind() == ffi::IS_DOUBLE { Some(unsafe { self.payload().dval }) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the type tag selects the variant, and `self` keeps the string alive.
        (self.kind() == ffi::IS_STRING).then(|| unsafe { string_bytes(self.payload().str_) })
    }

    pub(super) fn object(&self) -> Option<*mut ffi::zend_object> {
        // SAFETY: the type tag selects the variant.
        if self.kind() == ffi::IS_OBJECT { Some(unsafe { self.payload().obj }) } else { None }
    }

    pub(super) fn resource(&self) -> Option<*mut ffi::zend_resource> {
        // SAFETY: the type tag selects the variant.
        if self.kind() == ffi::IS_RESOURCE { Some(unsafe { self.payload().res }) } else { None }
    }

    /// The counter behind a string, array, object, resource or reference, unless that is immutable.
    pub(super) fn counted(&self) -> Option<*mut ffi::zend_refcounted> {
        // SAFETY: the flag selects the variant.
        if self.type_info & REFCOUNTED != 0 { Some(unsafe { self.payload().counted }) } else { None }
    }

    /// An address that is unique to this object or resource while it lives.
    pub fn identity(&self) -> usize {
        // SAFETY: every variant of the union is plain bits.
        unsafe { self.payload().lval as usize }
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        if self.type_info & REFCOUNTED != 0 {
            // SAFETY: the flag says that the value points at a live counter.
            unsafe { (*self.payload().counted).gc.refcount += 1 };
        }
        Self { ..*self }
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        // Taking no address lets a value stay in registers.
        fn release(mut value: mem::ManuallyDrop<Value>) {
            // SAFETY: we own one reference. Once the executor is down, it has freed everything itself.
            unsafe {
                if (*eg()).active {
                    ffi::zval_ptr_dtor(value.raw_mut());
                }
            }
        }
        if self.type_info & REFCOUNTED != 0 {
            release(mem::ManuallyDrop::new(Self { ..*self }));
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::null()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        let kind = if flag { ffi::IS_TRUE } else { ffi::IS_FALSE };
        Self::new(kind, ffi::zend_value { lval: 0 })
    }
}

impl From<i64> for Value {
    fn from(lval: i64) -> Self {
        Self::new(ffi::IS_LONG, ffi::zend_value { lval })
    }
}

impl From<f64> for Value {
    fn from(dval: f64) -> Self {
        Self::new(ffi::IS_DOUBLE, ffi::zend_value { dval })
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        // SAFETY: copies the bytes into a new string, which we own. (`zend_string_init` is inline.)
        let str_ = unsafe { ffi::zend_string_concat2(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0) };
        Self::new(ffi::IS_STRING | REFCOUNTED, ffi::zend_value { str_ })
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::null(), Into::into)
    }
}
