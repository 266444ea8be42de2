//! Hearing of each use of an object's unset properties, and of each new object and class.
//!
//! The VM and the JIT go straight to a property's slot, but ask the object's handlers if that is unset.

use super::storage::{Declaration, Storage};
use super::{Class, Frame, Thrown, Value, eg, ffi, without_panic};
use crate::engine::lifetimes::{FunctionTable, ModuleLocal};
use crate::request_local;
use crate::sys::linking;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::io;
use std::mem::ManuallyDrop;

type Object = *mut ffi::zend_object;
type Name = *mut ffi::zend_string;
type Cache = *mut *mut c_void;

/// Where the value that the engine has just been shown in this storage has gone since.
pub type Moved<'a> = &'a mut dyn FnMut(&Storage, &RefCell<super::Stored>);

pub trait Watcher: Sync {
    /// `new` has made the object, whose constructor is yet to run.
    fn created(&self, object: &Value);

    /// `clone` has made the object.
    fn cloned(&self, object: &Value);

    fn class_declared(&self, class: Class);

    /// Around a use of the properties with this name, or of all.
    fn using(&self, object: &Value, name: Option<&[u8]>, native: &mut dyn FnMut(), moved: Moved);

    /// The values that only the object leads to, besides those in it.
    fn each_value(&self, object: &Value, visit: &mut dyn FnMut(&Value));

    /// It must give up the object's [`Storage`]s.
    fn freeing(&self, object: &Value);
}

request_local! {
    static WATCHER: Cell<Option<&'static dyn Watcher>> = None;
    static FOR_COLLECTOR: RefCell<Vec<ManuallyDrop<Value>>> = Vec::new();
}

/// # Safety
/// `object` must be valid.
unsafe fn tell(object: Object, act: impl FnOnce(&'static dyn Watcher, &Value)) {
    // SAFETY: the caller's reference is borrowed, and not given up.
    let object = ManuallyDrop::new(unsafe { Value::own_object(object) });
    without_panic(|| Ok(WATCHER.get().map(|watcher| act(watcher, &object)))).map_or_else(Thrown::throw, drop);
}

/// Runs a standard handler, which returns a pointer to a value or null.
///
/// # Safety
/// `object` must be valid, and `name` valid or null.
unsafe fn using(object: Object, name: Name, mut native: impl FnMut() -> *mut ffi::zval) -> *mut ffi::zval {
    // SAFETY: the caller's promise.
    unsafe {
        let (name, found) = (
            name.as_ref().map(|name| super::tables::string_bytes(name)),
            Cell::new(&raw mut (*eg()).uninitialized_zval),
        );
        let mut follow = |storage: &Storage, stored: &RefCell<super::Stored>| {
            if storage.is_at(found.get()) {
                found.set((&raw mut (*stored.as_ptr()).0).cast());
            }
        };
        if WATCHER.get().is_none() {
            return native();
        }
        tell(object, |watcher, object| watcher.using(object, name, &mut || found.set(native()), &mut follow));
        found.get()
    }
}

/// As [`using`], for any other handler.
///
/// # Safety
/// As there.
unsafe fn around<T: Default>(object: Object, name: Name, mut native: impl FnMut() -> T) -> T {
    let mut result = T::default();
    let run = || {
        result = native();
        std::ptr::null_mut()
    };
    // SAFETY: the caller's promise.
    unsafe { using(object, name, run) };
    result
}

unsafe extern "C" fn read(
    object: Object,
    name: Name,
    mode: c_int,
    cache: Cache,
    spare: *mut ffi::zval,
) -> *mut ffi::zval {
    // SAFETY: the engine's arguments, passed on.
    unsafe { using(object, name, || ffi::zend_std_read_property(object, name, mode, cache, spare)) }
}

unsafe extern "C" fn write(object: Object, name: Name, value: *mut ffi::zval, cache: Cache) -> *mut ffi::zval {
    // SAFETY: the engine's arguments, passed on.
    unsafe { using(object, name, || ffi::zend_std_write_property(object, name, value, cache)) }
}

unsafe extern "C" fn address(object: Object, name: Name, mode: c_int, cache: Cache) -> *mut ffi::zval {
    // SAFETY: the engine's arguments, passed on.
    unsafe { using(object, name, || ffi::zend_std_get_property_ptr_ptr(object, name, mode, cache)) }
}

unsafe extern "C" fn has(object: Object, name: Name, test: c_int, cache: Cache) -> c_int {
    // SAFETY: the engine's arguments, passed on.
    unsafe { around(object, name, || ffi::zend_std_has_property(object, name, test, cache)) }
}

unsafe extern "C" fn unset(object: Object, name: Name, cache: Cache) {
    // SAFETY: the engine's arguments, passed on.
    unsafe { around(object, name, || ffi::zend_std_unset_property(object, name, cache)) }
}

unsafe extern "C" fn properties(object: Object) -> *mut ffi::HashTable {
    // SAFETY: the engine's argument, passed on.
    unsafe {
        around(object, Name::default(), || {});
        let table = ffi::zend_std_get_properties(object);
        // It was perhaps made for a task that had set all the slots to which it leads.
        (*table).u.flags |= ffi::HASH_FLAG_HAS_EMPTY_IND;
        table
    }
}

/// With property hooks, PHP reads the slots without asking for the table.
#[cfg(php84)]
unsafe extern "C" fn properties_for(object: Object, purpose: ffi::zend_prop_purpose) -> *mut ffi::HashTable {
    // SAFETY: the engine's arguments, passed on.
    unsafe {
        around(object, Name::default(), || {});
        ffi::zend_std_get_properties_for(object, purpose)
    }
}

unsafe extern "C" fn compare(one: *mut ffi::zval, other: *mut ffi::zval) -> c_int {
    // SAFETY: the engine's arguments, passed on.
    unsafe {
        for object in [one, other].into_iter().filter_map(|value| Value::view(value).object()) {
            around(object, Name::default(), || {});
        }
        ffi::zend_std_compare_objects(one, other)
    }
}

unsafe extern "C" fn clone(object: Object) -> Object {
    // SAFETY: the engine's argument, passed on. It returns a valid object.
    unsafe {
        around(object, Name::default(), || {});
        let clone = ffi::zend_objects_clone_obj(object);
        tell(clone, |watcher, clone| watcher.cloned(clone));
        clone
    }
}

unsafe extern "C" fn values(object: Object, first: *mut *mut ffi::zval, count: *mut c_int) -> *mut ffi::HashTable {
    // SAFETY: the list borrows each value, and the collector reads it before it asks the next object.
    FOR_COLLECTOR.with_borrow_mut(|list| unsafe {
        let table = with_standard_handlers(object, || ffi::zend_std_get_gc(object, first, count));
        list.clear();
        list.extend((0..*count as usize).map(|index| (*first).add(index).cast::<ManuallyDrop<Value>>().read()));
        tell(object, |watcher, object| {
            watcher.each_value(object, &mut |value| list.push(ManuallyDrop::new(std::ptr::read(value))))
        });
        (*first, *count) = (list.as_mut_ptr().cast(), list.len() as c_int);
        table
    })
}

/// # Safety
/// `object` must be valid, and `act` must not free it.
unsafe fn with_standard_handlers<T>(object: Object, act: impl FnOnce() -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let ours = std::ptr::replace(&raw mut (*object).handlers, &raw const ffi::std_object_handlers);
        let result = act();
        (*object).handlers = ours;
        result
    }
}

/// For native code that refuses an object with handlers of its own. It must not keep it from being watched.
pub fn as_if_unwatched(object: &Value, act: impl FnOnce()) {
    match object.object().filter(|_| is_watched(object)) {
        // SAFETY: `object` keeps it alive.
        Some(raw) => unsafe { with_standard_handlers(raw, act) },
        None => act(),
    }
}

pub fn is_watched(object: &Value) -> bool {
    // SAFETY: a plain read of a live object.
    object.object().is_some_and(|raw| unsafe { (*raw).handlers == handlers() })
}

unsafe extern "C" fn free(object: Object) {
    // SAFETY: the engine frees the object's memory only afterwards.
    unsafe {
        tell(object, |watcher, object| watcher.freeing(object));
        ffi::zend_object_std_dtor(object);
    }
}

unsafe extern "C" fn constructor(object: Object) -> *mut ffi::zend_function {
    // SAFETY: the engine's argument, passed on.
    unsafe {
        if WATCHER.get().is_some() {
            tell(object, |watcher, object| watcher.created(object));
        }
        ffi::zend_std_get_constructor(object)
    }
}

fn handlers() -> &'static ffi::zend_object_handlers {
    static HANDLERS: ModuleLocal<FunctionTable<ffi::zend_object_handlers>> = ModuleLocal::new();
    let ours = || ffi::zend_object_handlers {
        read_property: Some(read),
        write_property: Some(write),
        get_property_ptr_ptr: Some(address),
        has_property: Some(has),
        unset_property: Some(unset),
        get_properties: Some(properties),
        #[cfg(php84)]
        get_properties_for: Some(properties_for),
        compare: Some(compare),
        clone_obj: Some(clone),
        get_gc: Some(values),
        free_obj: Some(free),
        // SAFETY: a plain read.
        ..unsafe { ffi::std_object_handlers }
    };
    &HANDLERS.get_or_init(|| FunctionTable(ours())).0
}

/// For module start-up only.
pub fn observe_classes() {
    unsafe extern "C" fn linked(class: *mut ffi::zend_class_entry, _: Name) {
        // SAFETY: the engine passes a class that it has just entered in its table.
        WATCHER.get().into_iter().for_each(|watcher| watcher.class_declared(unsafe { Class::from_raw(class) }));
    }
    // SAFETY: start-up has one thread.
    unsafe { ffi::zend_observer_class_linked_register(Some(linked)) };
}

/// Until the request ends. PHP has no hook for `new`, so this puts ours in its standard handlers.
pub fn set_watcher(watcher: &'static dyn Watcher) -> io::Result<()> {
    static IS_HOOKED: ModuleLocal<()> = ModuleLocal::new();
    WATCHER.set(Some(watcher));
    if IS_HOOKED.get().is_none() {
        // SAFETY: ours has the handler's signature, ends in that handler, and stays mapped.
        unsafe {
            linking::overwrite(
                (&raw const ffi::std_object_handlers.get_constructor).addr(),
                constructor as *const c_void,
            )
        }?;
        IS_HOOKED.get_or_init(|| ());
    }
    Ok(())
}

/// Has the watcher hear of this object's properties. Returns false if a native class has handlers of its own for it.
pub fn watch(object: &Value) -> bool {
    let Some(raw) = object.object().filter(|_| WATCHER.get().is_some()) else { return false };
    // SAFETY: ours end in the standard handlers.
    unsafe {
        if (*raw).handlers == &raw const ffi::std_object_handlers {
            (*raw).handlers = handlers();
        }
    }
    is_watched(object)
}

/// `None` unless the object is watched.
pub fn storage(object: &Value, declaration: Declaration) -> Option<Storage> {
    // A class that declares it again has the say on its type and default.
    let declaration = object
        .class()?
        .declarations()
        .map(|(_, it)| it)
        .find(|it| !it.is_static() && it.shares_slot_with(declaration))?;
    // SAFETY: the watcher is told before the object is freed.
    is_watched(object).then(|| unsafe { Storage::of_property(object, declaration) })
}

/// Whether it is a ghost that has not been initialised, or a proxy. Its slots are then PHP's to fill.
pub fn is_lazy(_object: &Value) -> bool {
    #[cfg(php84)]
    // SAFETY: a plain read of a live object.
    return _object.object().is_some_and(
        |raw| unsafe { (*raw).extra_flags } & (ffi::IS_OBJ_LAZY_UNINITIALIZED | ffi::IS_OBJ_LAZY_PROXY) != 0,
    );
    #[cfg(not(php84))]
    false
}

/// The object that has a lazy one's properties: the ghost itself, or what the proxy stands for. May run PHP code.
pub fn initialise(object: &Value) -> super::PhpResult<Value> {
    #[cfg(php84)]
    if let Some(real) = object.object().filter(|_| is_lazy(object)).and_then(|raw| {
        // SAFETY: it is lazy. The engine returns null with an exception, or an object that it keeps.
        unsafe { ffi::zend_lazy_object_init(raw).as_mut() }
    }) {
        // SAFETY: the reference that we pretend to own is not given up.
        return Ok(Value::clone(&ManuallyDrop::new(unsafe { Value::own_object(real) })));
    }
    Thrown::check().map(|()| object.clone())
}

/// Lets `visit`, which must run no PHP code, see each live object.
pub fn each_object(mut visit: impl FnMut(&Value)) {
    // SAFETY: the store's entries from 1 on are objects, or odd if they are free. Each is only borrowed.
    unsafe {
        let store = &(*eg()).objects_store;
        for object in (1..store.top as usize).map(|handle| *store.object_buckets.add(handle)) {
            if object.addr() & 1 == 0 && (*object).gc.u.type_info & ffi::IS_OBJ_FREE_CALLED == 0 {
                visit(&ManuallyDrop::new(Value::own_object(object)));
            }
        }
    }
}

pub fn is_being_constructed(identity: usize) -> bool {
    let constructs = |frame: Frame| {
        frame.this().is_some_and(|this| this.identity() == identity)
            && frame.function().is_some_and(|it| it.name().eq_ignore_ascii_case(b"__construct"))
    };
    Frame::with_current(|top| top.stack().any(constructs))
}
