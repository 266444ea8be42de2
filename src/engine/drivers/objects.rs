//! The ways into a driver that are no calls: releasing an object, reading a property, and `foreach`.

use super::Subject;
use crate::engine::class::find_pointer;
use crate::engine::function::Function;
use crate::engine::{Class, PhpResult, Thrown, Value, cg, sys, without_panic};
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Mutex, OnceLock};

pub trait Guard {
    /// PHP is about to free the object, unless this keeps a reference to it.
    fn releasing(subject: Subject);
    fn freeing(subject: Subject, free: &mut dyn FnMut());
    /// Around the reading of one of the status properties of a `mysqli`.
    fn reading_status(subject: Subject, read: &mut dyn FnMut());
    /// Around a step of an iterator, which may be skipped by failing.
    fn fetching(subject: Subject, step: &mut dyn FnMut()) -> PhpResult;
    /// PHP code is about to call a native method of a `PDO`, which may have just been made.
    fn found_method(method: Function);
}

/// The classes whose objects talk to the server when they are freed.
const CLASSES: [&str; 6] = ["pdo", "pdostatement", "mysqli", "mysqli_stmt", "mysqli_result", "pgsql\\connection"];
const STATUS: [&[u8]; 6] = [b"affected_rows", b"errno", b"error", b"insert_id", b"sqlstate", b"warning_count"];

static NATIVE: [OnceLock<sys::zend_object_handlers>; CLASSES.len()] = [const { OnceLock::new() }; CLASSES.len()];

fn native(index: usize) -> &'static sys::zend_object_handlers {
    NATIVE[index].get().expect("it is set before the handlers are replaced")
}

/// # Safety
/// `object` must be of one of our classes, and outlive the call.
unsafe fn with_subject(object: *mut sys::zend_object, act: impl FnOnce(Subject) -> PhpResult) {
    // SAFETY: the caller's reference is borrowed, and not given up.
    let object = ManuallyDrop::new(unsafe { Value::own_object(object) });
    without_panic(|| act(Subject::of(&object).expect("a driver's object"))).unwrap_or_else(Thrown::throw);
}

unsafe extern "C" fn destroy<G: Guard, const INDEX: usize>(object: *mut sys::zend_object) {
    // SAFETY: the engine passes an object of this class, and holds it meanwhile.
    unsafe {
        native(INDEX).dtor_obj.inspect(|destroy| destroy(object));
        with_subject(object, |subject| {
            G::releasing(subject);
            Ok(())
        });
    }
}

unsafe extern "C" fn free<G: Guard, const INDEX: usize>(object: *mut sys::zend_object) {
    // SAFETY: the engine passes an object of this class, whose memory it frees only afterwards.
    unsafe {
        with_subject(object, |subject| {
            G::freeing(subject, &mut || _ = native(INDEX).free_obj.inspect(|free| free(object)));
            Ok(())
        });
    }
}

unsafe extern "C" fn read_property<G: Guard, const INDEX: usize>(
    object: *mut sys::zend_object,
    name: *mut sys::zend_string,
    mode: c_int,
    cache: *mut *mut c_void,
    spare: *mut sys::zval,
) -> *mut sys::zval {
    // SAFETY: the engine's arguments, passed on to the class's own handler.
    unsafe {
        let mut value = &raw mut (*crate::engine::eg()).uninitialized_zval;
        let mut read = || value = native(INDEX).read_property.unwrap_unchecked()(object, name, mode, cache, spare);
        if STATUS.contains(&crate::engine::value::string_bytes(name)) {
            with_subject(object, |subject| {
                G::reading_status(subject, &mut read);
                Ok(())
            });
        } else {
            read();
        }
        value
    }
}

unsafe extern "C" fn get_method<G: Guard, const INDEX: usize>(
    object: *mut *mut sys::zend_object,
    name: *mut sys::zend_string,
    key: *const sys::zval,
) -> *mut sys::zend_function {
    // SAFETY: the engine's arguments, passed on; the result is null or a function.
    unsafe {
        let method = native(INDEX).get_method.unwrap_unchecked()(object, name, key);
        let is_of_driver = |flags| {
            flags & (sys::ZEND_ACC_NEVER_CACHE | sys::ZEND_ACC_CALL_VIA_TRAMPOLINE) == sys::ZEND_ACC_NEVER_CACHE
        };
        let found =
            Function::from_raw(method).filter(|found| !found.is_user() && is_of_driver((*method).common.fn_flags));
        found.into_iter().for_each(G::found_method);
        method
    }
}

fn guard_class<G: Guard, const INDEX: usize>() {
    // A class keeps its handlers to itself, and shows them only on an object.
    let Some(sample) = Class::loaded(CLASSES[INDEX]).and_then(|class| class.allocate().ok()) else {
        return;
    };
    // SAFETY: the table is a writable static of the driver's. Other threads see either pointer.
    unsafe {
        let handlers = (*sample.object().expect("an object")).handlers.cast_mut();
        if Subject::of(&sample).is_none() || (*handlers).offset == 0 {
            return;
        }
        NATIVE[INDEX].get_or_init(|| *handlers);
        (*handlers).dtor_obj = Some(destroy::<G, INDEX>);
        (*handlers).free_obj = Some(free::<G, INDEX>);
        match CLASSES[INDEX] {
            "pdo" => (*handlers).get_method = Some(get_method::<G, INDEX>),
            "mysqli" => (*handlers).read_property = Some(read_property::<G, INDEX>),
            _ => {}
        }
    }
}

/// Routes the drivers' objects through `G`, for as long as their modules stay started.
pub fn guard<G: Guard>() {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _lock = ONE_AT_A_TIME.lock();
    let _pending_exception = crate::engine::ambient::Ambient::set_aside();
    for guard in [
        guard_class::<G, 0>,
        guard_class::<G, 1>,
        guard_class::<G, 2>,
        guard_class::<G, 3>,
        guard_class::<G, 4>,
        guard_class::<G, 5>,
    ] {
        guard();
    }
}

type Iterator = *mut sys::zend_object_iterator;
type GetIterator = unsafe extern "C" fn(*mut sys::zend_class_entry, *mut sys::zval, c_int) -> Iterator;

const ITERABLE: [&str; 2] = ["pdostatement", "mysqli_result"];

static GET_ITERATOR: [OnceLock<GetIterator>; 2] = [const { OnceLock::new() }; 2];
/// The class's own steps, and ours.
static STEPS: [OnceLock<[sys::zend_object_iterator_funcs; 2]>; 2] = [const { OnceLock::new() }; 2];

unsafe extern "C" fn step<G: Guard, const INDEX: usize, const REWINDS: bool>(iterator: Iterator) {
    let Some([native, _]) = STEPS[INDEX].get() else { return };
    let Some(step) = (if REWINDS { native.rewind } else { native.move_forward }) else { return };
    // SAFETY: both kinds of iterator keep their object there.
    unsafe { with_subject((*iterator).data.value.obj, |subject| G::fetching(subject, &mut || step(iterator))) };
}

unsafe extern "C" fn get_iterator<G: Guard, const INDEX: usize>(
    class: *mut sys::zend_class_entry,
    object: *mut sys::zval,
    by_reference: c_int,
) -> Iterator {
    let mut iterator: Iterator = ptr::null_mut();
    // SAFETY: the engine's arguments, passed on. Our steps call the iterator's own.
    unsafe {
        let mut get = || iterator = GET_ITERATOR[INDEX].get().unwrap_unchecked()(class, object, by_reference);
        with_subject((*object).value.obj, |subject| G::fetching(subject, &mut get));
        if let Some(iterator) = iterator.as_mut() {
            let [_, ours] = STEPS[INDEX].get_or_init(|| {
                let native = *iterator.funcs;
                let rewind = native.rewind.and(Some(step::<G, INDEX, true> as _));
                [
                    native,
                    sys::zend_object_iterator_funcs { rewind, move_forward: Some(step::<G, INDEX, false>), ..native },
                ]
            });
            iterator.funcs = ours;
        }
    }
    iterator
}

/// Routes `foreach` over rows through `G`. For start-up only, before any class extends these.
pub fn guard_iterators<G: Guard>() {
    for (index, ours) in [get_iterator::<G, 0> as GetIterator, get_iterator::<G, 1>].into_iter().enumerate() {
        // SAFETY: the class table holds classes, and start-up has one thread.
        unsafe {
            let class = find_pointer::<sys::zend_class_entry>((*cg()).class_table, ITERABLE[index]);
            if let Some((mut class, native)) = class.and_then(|class| Some((class, class.as_ref().get_iterator?))) {
                GET_ITERATOR[index].get_or_init(|| native);
                class.as_mut().get_iterator = Some(ours);
            }
        }
    }
}
