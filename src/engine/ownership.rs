//! Finding out whether only one stack can reach an object.
//!
//! As the cycle collector does, this counts the references that it can see. Whatever has more than
//! those is held from elsewhere, and so is all that it leads to. Each doubt counts as "shared".

use super::{Frame, Value, ffi};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

type Counted = *mut ffi::zend_refcounted;

#[derive(Default)]
struct Graph {
    indexes: FxHashMap<Counted, usize>,
    /// Each array, object or reference, and how many references to it have been seen.
    nodes: Vec<(Counted, u32)>,
    /// For each node that has been looked into, those that it refers to.
    edges: Vec<Vec<usize>>,
}

/// # Safety
/// `table` must be valid, and unchanged while the values are used.
pub(super) unsafe fn values<'a>(table: *const ffi::HashTable) -> impl Iterator<Item = &'a ffi::zval> {
    // SAFETY: a table holds that many values, bare if it is packed and else each at the start of a bucket.
    unsafe {
        let is_packed = (*table).u.flags & ffi::HASH_FLAG_PACKED != 0;
        let step = if is_packed { size_of::<ffi::zval>() } else { size_of::<ffi::Bucket>() };
        (0..(*table).nNumUsed as usize).map(move |index| {
            let value = &*(*table).__bindgen_anon_1.arPacked.byte_add(index * step);
            if value.u1.type_info == ffi::IS_INDIRECT { &*value.value.zv } else { value }
        })
    }
}

impl Graph {
    fn add(&mut self, counted: Counted, references: u32) -> usize {
        let index = match self.indexes.entry(counted) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.nodes.push((counted, 0));
                *new.insert(self.nodes.len() - 1)
            }
        };
        self.nodes[index].1 += references;
        index
    }

    fn see(&mut self, value: &ffi::zval) -> Option<usize> {
        // SAFETY: `Value` is a transparent zval.
        let value = unsafe { &*std::ptr::from_ref(value).cast::<Value>() };
        let counted =
            value.counted().filter(|_| matches!(value.kind(), ffi::IS_ARRAY | ffi::IS_OBJECT | ffi::IS_REFERENCE));
        Some(self.add(counted?, 1))
    }

    fn see_frame(&mut self, frame: Frame) {
        if frame.has_own_variables() {
            frame.variables().iter().chain(frame.extra_arguments()).for_each(|variable| _ = self.see(variable));
        }
        frame.loop_subjects().for_each(|subject| _ = self.see(subject));
        if let Some(this) = frame.this().and_then(Value::counted) {
            self.add(this, u32::from(frame.flags() & ffi::ZEND_CALL_RELEASE_THIS != 0));
        }
        if let Some(function) = frame.function().filter(|_| frame.flags() & ffi::ZEND_CALL_CLOSURE != 0) {
            self.add(function.raw().wrapping_byte_sub(size_of::<ffi::zend_object>()).cast(), 1);
        }
    }

    /// # Safety
    /// `counted` must be a live array, object or reference.
    unsafe fn look_into(&mut self, counted: Counted) -> Vec<usize> {
        // SAFETY: the header gives the type. A `get_gc` handler runs no PHP code, and its answer is
        // read before the next is asked.
        unsafe {
            match (*counted).gc.u.type_info & ffi::GC_TYPE_MASK {
                // A variable may still lead to what is being destroyed, whose destructors are running.
                _ if (*counted).gc.refcount == 0 => Vec::new(),
                ffi::IS_ARRAY => values(counted.cast()).filter_map(|value| self.see(value)).collect(),
                ffi::IS_REFERENCE => self.see(&(*counted.cast::<ffi::zend_reference>()).val).into_iter().collect(),
                ffi::IS_OBJECT => {
                    let (object, mut first, mut count) = (counted.cast::<ffi::zend_object>(), std::ptr::null_mut(), 0);
                    // A generator shows its frame only while that is at rest.
                    let holds_frames = (*object).ce == ffi::zend_ce_fiber;
                    let is_freed = (*object).gc.u.type_info & ffi::IS_OBJ_FREE_CALLED != 0;
                    let Some(list) = (*(*object).handlers).get_gc.filter(|_| !holds_frames && !is_freed) else {
                        return Vec::new();
                    };
                    let table = list(object, &mut first, &mut count).as_ref().filter(|table| table.gc.refcount == 1);
                    let listed = (0..count as usize).map(|index| &*first.add(index));
                    listed
                        .chain(table.into_iter().flat_map(|table| values(table)))
                        .filter_map(|value| self.see(value))
                        .collect()
                }
                _ => Vec::new(),
            }
        }
    }
}

/// What is to be decided, and what is taken for granted.
pub struct Question<'a> {
    pub objects: &'a [&'a Value],
    /// Objects that are the stack's own, whoever else holds them.
    pub owned: &'a [Value],
    /// Objects whose being shared says nothing about those that they hold.
    pub is_broker: fn(&Value) -> bool,
    /// How many arrays and objects to look into.
    pub effort: usize,
}

/// The identities of those of the objects that more leads to than `frames`, and what is theirs alone.
pub fn find_shared<'a>(question: &Question, frames: impl Iterator<Item = Frame<'a>>) -> Vec<usize> {
    let mut graph = Graph::default();
    let mut add = |object: &Value| object.counted().map(|counted| graph.add(counted, 0));
    let asked: Vec<_> = question.objects.iter().copied().filter_map(&mut add).collect();
    let mut owned: Vec<_> = question.owned.iter().filter_map(add).collect();
    for frame in frames {
        graph.see_frame(frame);
        // An object that is being made is in a temporary, which is not seen, and nowhere else yet.
        if frame.function().is_some_and(|function| function.name().eq_ignore_ascii_case(b"__construct")) {
            owned.extend(frame.this().and_then(Value::counted).map(|this| graph.add(this, 0)));
        }
    }
    while let Some(&(counted, _)) = graph.nodes.get(graph.edges.len()).filter(|_| graph.edges.len() < question.effort) {
        // SAFETY: the node was reached from a live value, and no PHP code has run since.
        let targets = unsafe { graph.look_into(counted) };
        graph.edges.push(targets);
    }

    let mut is_shared = vec![false; graph.nodes.len()];
    // SAFETY: as above.
    let has_unseen = |&index: &usize| unsafe { (*graph.nodes[index].0).gc.refcount } > graph.nodes[index].1;
    // What has not been looked into may hold anything, but those references count as unseen.
    let mut pending: Vec<_> = (0..graph.nodes.len()).filter(has_unseen).collect();
    while let Some(index) = pending.pop() {
        if owned.contains(&index) || std::mem::replace(&mut is_shared[index], true) {
            continue;
        }
        let counted = graph.nodes[index].0;
        // SAFETY: as above. The reference that we pretend to own is not given up.
        let is_broker = unsafe {
            (*counted).gc.u.type_info & ffi::GC_TYPE_MASK == ffi::IS_OBJECT
                && (question.is_broker)(&std::mem::ManuallyDrop::new(Value::own_object(counted.cast())))
        };
        pending.extend(graph.edges.get(index).filter(|_| !is_broker).into_iter().flatten());
    }
    asked.into_iter().filter(|&index| is_shared[index]).map(|index| graph.nodes[index].0.addr()).collect()
}

/// Lets `visit`, which must run no PHP code, see the objects in a value that has just been decoded. It does not look into
/// what the rest of the program holds too, to which a `__wakeup()` may have linked.
pub fn each_object_in(value: &Value, mut visit: impl FnMut(&Value)) {
    let (mut graph, mut pending, mut seen) = (Graph::default(), Vec::new(), Vec::new());
    // SAFETY: `Value` is a transparent zval.
    pending.extend(graph.see(unsafe { &*value.raw() }));
    while let Some(index) = pending.pop() {
        let (counted, references) = graph.nodes[index];
        seen.resize(graph.nodes.len(), false);
        // SAFETY: the node was reached from a live value, and no PHP code has run since. The reference that we pretend
        // to own is not given up.
        unsafe {
            if (*counted).gc.u.type_info & ffi::GC_TYPE_MASK == ffi::IS_OBJECT {
                visit(&std::mem::ManuallyDrop::new(Value::own_object(counted.cast())));
            }
            if (index == 0 || (*counted).gc.refcount <= references) && !std::mem::replace(&mut seen[index], true) {
                pending.extend(graph.look_into(counted));
            }
        }
    }
}
