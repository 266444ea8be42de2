//! The ways into a driver that are no calls: releasing an object, reading a property, and `foreach`.

use crate::engine::function::Function;
use crate::engine::lifetimes::{FunctionTable, ModuleLocal};
use crate::engine::swap::SetAside;
use crate::engine::tables::find_pointer;
use crate::engine::tables::string_bytes;
use crate::engine::{Class, PhpResult, Thrown, Value, cg, eg, ffi, without_panic};
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::OnceLock;

/// Stands around what the objects of one class do.
pub trait Interceptor: Sync {
    /// PHP is about to free the object, unless this keeps a reference to it.
    fn releasing(&self, object: &Value);
    fn freeing(&self, object: &Value, free: &mut dyn FnMut());
    fn reading(&self, object: &Value, property: &[u8], read: &mut dyn FnMut());
    /// Around a step of an iterator, which may be skipped by failing.
    fn fetching(&self, object: &Value, step: &mut dyn FnMut()) -> PhpResult;
    /// PHP code is about to call a native method that belongs to the object, and not to its class.
    fn found_method(&self, method: Function);
}

/// Functions of a driver, and who stands in front of them.
struct Replaced<T: 'static> {
    /// The address by which they are found.
    key: usize,
    native: FunctionTable<T>,
    interceptor: &'static dyn Interceptor,
    next: Link<T>,
}

type Link<T> = OnceLock<&'static Replaced<T>>;

/// A list that is read without a lock. Entries are never freed, because objects and iterators may point to them.
struct Registry<T: 'static>(ModuleLocal<Link<T>>);

impl<T> Registry<T> {
    fn find(&self, is_wanted: impl Fn(&Replaced<T>) -> bool) -> Option<&'static Replaced<T>> {
        std::iter::successors(self.0.get()?.get(), |entry| entry.next.get()).copied().find(|entry| is_wanted(entry))
    }

    fn get(&self, key: usize) -> Option<&'static Replaced<T>> {
        self.find(|entry| entry.key == key)
    }

    fn add(&self, key: usize, native: T, interceptor: &'static dyn Interceptor) {
        let entry =
            Box::leak(Box::new(Replaced { key, native: FunctionTable(native), interceptor, next: Link::new() }));
        let mut link = self.0.get_or_init(Link::new);
        while link.set(entry).is_err() {
            link = &link.wait().next;
        }
    }
}

type Object = *mut ffi::zend_object;
type Iterator = *mut ffi::zend_object_iterator;
type GetIterator = unsafe extern "C" fn(*mut ffi::zend_class_entry, *mut ffi::zval, c_int) -> Iterator;

/// By the address of the table that holds ours. Each also has the address of the table that it was copied from.
static HANDLERS: Registry<(ffi::zend_object_handlers, usize)> = Registry(ModuleLocal::new());
/// By the address of the class.
static ITERABLES: Registry<GetIterator> = Registry(ModuleLocal::new());
/// By the address of our steps. Each also has the address of those that they were copied from.
static STEPS: Registry<(ffi::zend_object_iterator_funcs, usize)> = Registry(ModuleLocal::new());

/// # Safety
/// `object` must outlive the call.
unsafe fn with_object(object: Object, act: impl FnOnce(&Value) -> PhpResult) {
    // SAFETY: the caller's reference is borrowed, and not given up.
    let object = ManuallyDrop::new(unsafe { Value::own_object(object) });
    without_panic(|| act(&object)).unwrap_or_else(Thrown::throw);
}

/// # Safety
/// `object` must be valid.
unsafe fn handlers_of(object: Object) -> (&'static ffi::zend_object_handlers, &'static dyn Interceptor) {
    // SAFETY: the caller's promise.
    let entry = HANDLERS.get(unsafe { (*object).handlers }.addr()).expect("a table is registered before it is changed");
    (&entry.native.0.0, entry.interceptor)
}

unsafe extern "C" fn destroy(object: Object) {
    // SAFETY: the engine holds the object meanwhile.
    unsafe {
        let (native, interceptor) = handlers_of(object);
        if let Some(destroy) = native.dtor_obj {
            destroy(object);
        }
        with_object(object, |value| {
            interceptor.releasing(value);
            Ok(())
        });
    }
}

unsafe extern "C" fn free(object: Object) {
    // SAFETY: the engine frees the object's memory only afterwards.
    unsafe {
        let (native, interceptor) = handlers_of(object);
        with_object(object, |value| {
            interceptor.freeing(value, &mut || _ = native.free_obj.inspect(|free| free(object)));
            Ok(())
        });
    }
}

unsafe extern "C" fn read_property(
    object: Object,
    name: *mut ffi::zend_string,
    mode: c_int,
    cache: *mut *mut c_void,
    spare: *mut ffi::zval,
) -> *mut ffi::zval {
    // SAFETY: the engine's arguments, passed on to the class's own handler.
    unsafe {
        let ((native, interceptor), mut found) = (handlers_of(object), &raw mut (*eg()).uninitialized_zval);
        let mut read = || found = native.read_property.unwrap_unchecked()(object, name, mode, cache, spare);
        with_object(object, |value| {
            interceptor.reading(value, string_bytes(name), &mut read);
            Ok(())
        });
        found
    }
}

unsafe extern "C" fn get_method(
    object: *mut Object,
    name: *mut ffi::zend_string,
    key: *const ffi::zval,
) -> *mut ffi::zend_function {
    const KINDS: u32 = ffi::ZEND_ACC_NEVER_CACHE | ffi::ZEND_ACC_CALL_VIA_TRAMPOLINE;
    // SAFETY: the engine's arguments, passed on; the result is null or a function.
    unsafe {
        let (native, interceptor) = handlers_of(*object);
        let method = native.get_method.unwrap_unchecked()(object, name, key);
        let is_of_object =
            |found: &Function| !found.is_user() && (*method).common.fn_flags & KINDS == ffi::ZEND_ACC_NEVER_CACHE;
        if let Some(found) = Function::from_raw(method).filter(is_of_object) {
            interceptor.found_method(found);
        }
        method
    }
}

/// Routes the objects of the class with this lower-case name through `interceptor`. For start-up, or for
/// one thread at a time, once for each start of the module.
pub fn intercept_class(class: &str, interceptor: &'static dyn Interceptor) {
    let _pending_exception = SetAside::call_globals();
    // A class keeps its handlers to itself, and shows them only on an object.
    let Some(sample) = Class::loaded(class).filter(|class| class.is_native()).and_then(|class| class.allocate().ok())
    else {
        return;
    };
    // SAFETY: the table is a writable static of the driver's, which fills it in anew when it starts.
    // Other threads see either pointer.
    unsafe {
        let (table, standard) = ((*sample.object().expect("an object")).handlers.cast_mut(), &ffi::std_object_handlers);
        if (*table).offset == 0 || HANDLERS.get(table.addr()).is_some() {
            return;
        }
        HANDLERS.add(table.addr(), (*table, table.addr()), interceptor);
        (*table).dtor_obj = Some(destroy);
        (*table).free_obj = Some(free);
        if (*table).get_method.map(|own| own as usize) != standard.get_method.map(|usual| usual as usize) {
            (*table).get_method = Some(get_method);
        }
        if (*table).read_property.map(|own| own as usize) != standard.read_property.map(|usual| usual as usize) {
            (*table).read_property = Some(read_property);
        }
    }
}

/// An object that is part of a cycle outlives the reference that put its freeing off, and the engine would
/// not say again that it is going. This has it do so, unless that would repeat a destructor.
pub fn intercept_next_release(object: &Value) {
    if let Some(object) = object.object() {
        // SAFETY: plain accesses to a valid object.
        unsafe {
            if (*object).gc.refcount > 1 && (*(*object).ce).destructor.is_null() {
                (*object).gc.u.type_info &= !ffi::IS_OBJ_DESTRUCTOR_CALLED;
            }
        };
    }
}

/// Routes the freeing of this one object through `interceptor`, for a class that rewrites its table
/// whenever it makes an object.
pub fn intercept_free(object: &Value, interceptor: &'static dyn Interceptor) {
    let Some(object) = object.object() else { return };
    // SAFETY: the copy is never freed, and differs only in a function that calls the original.
    unsafe {
        let table = (*object).handlers;
        if (*table).free_obj.map(|own| own as *const ()) == Some(free as *const ()) {
            return;
        }
        let copy = if let Some(known) = HANDLERS.find(|entry| entry.native.0.1 == table.addr()) {
            known.key
        } else {
            // Another thread may be rewriting it. A later call then finds it whole.
            let native = table.read_volatile();
            let usual = ffi::std_object_handlers.free_obj.map(|usual| usual as usize);
            if native.offset == 0 || native.free_obj.map(|own| own as usize) == usual {
                return;
            }
            let copy = Box::into_raw(Box::new(ffi::zend_object_handlers { free_obj: Some(free), ..native }));
            HANDLERS.add(copy.addr(), (native, table.addr()), interceptor);
            copy.expose_provenance()
        };
        (*object).handlers = ptr::with_exposed_provenance(copy);
    }
}

unsafe extern "C" fn step<const REWINDS: bool>(iterator: Iterator) {
    // SAFETY: the iterator is live, and both kinds keep their object there.
    unsafe {
        let Some(Replaced { native: FunctionTable((native, _)), interceptor, .. }) =
            STEPS.get((*iterator).funcs.addr())
        else {
            return;
        };
        if let Some(step) = if REWINDS { native.rewind } else { native.move_forward } {
            with_object((*iterator).data.value.obj, |object| interceptor.fetching(object, &mut || step(iterator)));
        }
    }
}

unsafe extern "C" fn get_iterator(
    class: *mut ffi::zend_class_entry,
    object: *mut ffi::zval,
    by_reference: c_int,
) -> Iterator {
    let mut iterator: Iterator = ptr::null_mut();
    // SAFETY: the engine's arguments, passed on. Our steps, which are never freed, call the iterator's own.
    unsafe {
        let entry = Class::from_raw(class).and_parents().find_map(|class| ITERABLES.get(class.address()));
        let entry = entry.expect("only the classes that inherit it have this function");
        let mut get = || iterator = entry.native.0(class, object, by_reference);
        with_object((*object).value.obj, |object| entry.interceptor.fetching(object, &mut get));
        if let Some(iterator) = iterator.as_mut() {
            let (native, address) = (*iterator.funcs, iterator.funcs.addr());
            let ours = STEPS.find(|known| known.native.0.1 == address).map(|known| known.key).unwrap_or_else(|| {
                let rewind = native.rewind.and(Some(step::<true> as _));
                let ours = Box::into_raw(Box::new(ffi::zend_object_iterator_funcs {
                    rewind,
                    move_forward: Some(step::<false>),
                    ..native
                }));
                STEPS.add(ours.addr(), (native, address), entry.interceptor);
                ours.expose_provenance()
            });
            iterator.funcs = ptr::with_exposed_provenance(ours);
        }
    }
    iterator
}

/// Routes `foreach` over the class with this lower-case name through `interceptor`. For start-up only,
/// before any class extends it.
pub fn intercept_foreach(class: &str, interceptor: &'static dyn Interceptor) {
    // SAFETY: the class table holds classes, and start-up has one thread.
    unsafe {
        let class = find_pointer::<ffi::zend_class_entry>((*cg()).class_table, class);
        if let Some((mut class, native)) = class.and_then(|class| Some((class, class.as_ref().get_iterator?))) {
            ITERABLES.add(class.addr().get(), native, interceptor);
            class.as_mut().get_iterator = Some(get_iterator);
        }
    }
}
