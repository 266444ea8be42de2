//! Objects whose state is a Rust value.

use super::lifetimes::{FunctionTable, ModuleLocal};
use super::method::{Method, declare_class};
use super::{Class, Value, ffi};
use std::any::{Any, TypeId};
use std::mem::offset_of;

pub trait Instance: Any {
    /// Shows the cycle collector the PHP values that it holds.
    fn each_value(&self, visit: &mut dyn FnMut(&Value));
}

#[repr(C)]
struct Object {
    /// `None` once the engine has freed the object.
    state: Option<Box<dyn Instance>>,
    /// That of the state, which saves asking it.
    kind: TypeId,
    standard: ffi::zend_object,
}

static HANDLERS: ModuleLocal<FunctionTable<ffi::zend_object_handlers>> = ModuleLocal::new();

fn handlers() -> &'static ffi::zend_object_handlers {
    let make = || {
        FunctionTable(ffi::zend_object_handlers {
            offset: offset_of!(Object, standard) as i32,
            free_obj: Some(free),
            get_gc: Some(list_values),
            clone_obj: None,
            compare: Some(ffi::zend_objects_not_comparable),
            // SAFETY: a constant of the engine.
            ..unsafe { ffi::std_object_handlers }
        })
    };
    &HANDLERS.get_or_init(make).0
}

fn state(object: *mut ffi::zend_object) -> *mut Option<Box<dyn Instance>> {
    object.wrapping_byte_sub(offset_of!(Object, standard)).cast()
}

unsafe extern "C" fn create<T: Instance + Default>(class: *mut ffi::zend_class_entry) -> *mut ffi::zend_object {
    // SAFETY: the class is final and has no properties, so this is room enough. The engine frees it.
    unsafe {
        let object = ffi::_ecalloc(1, size_of::<Object>()).cast::<Object>();
        (&raw mut (*object).state).write(Some(Box::<T>::default()));
        (&raw mut (*object).kind).write(TypeId::of::<T>());
        ffi::zend_object_std_init(&raw mut (*object).standard, class);
        (*object).standard.handlers = handlers();
        &raw mut (*object).standard
    }
}

#[inline(never)] // So that it has one address, by which our objects are known.
unsafe extern "C" fn free(object: *mut ffi::zend_object) {
    // SAFETY: `create` made it, and no method is running on an object that is being freed.
    unsafe {
        drop(state(object).replace(None));
        ffi::zend_object_std_dtor(object);
    }
}

unsafe extern "C" fn list_values(
    object: *mut ffi::zend_object,
    first: *mut *mut ffi::zval,
    count: *mut i32,
) -> *mut ffi::HashTable {
    // SAFETY: `create` made it. The buffer only borrows the values, as `zend_get_gc_buffer_add_zval` has it do.
    unsafe {
        let buffer = ffi::zend_get_gc_buffer_create();
        let mut add = |value: &Value| {
            if (*buffer).cur == (*buffer).end {
                ffi::zend_get_gc_buffer_grow(buffer);
            }
            (*buffer).cur.write(*value.raw());
            (*buffer).cur = (*buffer).cur.add(1);
        };
        (*state(object)).iter().for_each(|state| state.each_value(&mut add));
        let bytes = (*buffer).cur.addr() - (*buffer).start.addr();
        (*first, *count) = ((*buffer).start, (bytes / size_of::<ffi::zval>()) as i32);
    }
    std::ptr::null_mut()
}

/// Registers a final class whose objects each hold a `T`. For module start-up only.
pub fn register<T: Instance + Default>(name: &str, methods: &[Method], interfaces: &[Class]) {
    let class = declare_class(name, methods, ffi::ZEND_ACC_PUBLIC).raw();
    // SAFETY: start-up has one thread, and the class has no objects yet.
    unsafe {
        (*class).ce_flags |= ffi::ZEND_ACC_NOT_SERIALIZABLE | ffi::ZEND_ACC_NO_DYNAMIC_PROPERTIES;
        (*class).__bindgen_anon_2.create_object = Some(create::<T>);
        interfaces.iter().for_each(|interface| ffi::zend_class_implements(class, 1, interface.raw()));
    }
}

impl Value {
    /// The state of this object, if it is of the class that was registered for `T`.
    pub fn instance<T: Instance>(&self) -> Option<&T> {
        // SAFETY: only `create` gives an object such handlers, and `self` keeps it from being freed.
        unsafe {
            let is_ours = |handlers: &ffi::zend_object_handlers| {
                handlers.free_obj.map(|it| it as usize) == Some(free as *const () as usize)
            };
            let object = self.object().filter(|&object| is_ours(&*(*object).handlers))?;
            let whole = object.byte_sub(offset_of!(Object, standard)).cast::<Object>();
            let state = (*whole).state.as_deref().filter(|_| (*whole).kind == TypeId::of::<T>())?;
            Some(&*std::ptr::from_ref(state).cast())
        }
    }
}
