//! The objects that the dynamic linker has loaded, and the slots through which they call their imports.
//!
//! All of it is read from their headers in memory. The crates for this parse `/proc/self/maps` once for
//! each object, which takes a millisecond each time in a PHP with many extensions.

use libc::{Elf64_Phdr, Elf64_Sym, c_int, c_void};
use nix::sys::mman::{ProtFlags, mprotect};
use std::ffi::CStr;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::{io, slice};

/// The tags of the dynamic section, for where a table is and for its size in bytes.
const CALL_RELOCATIONS: (i64, i64) = (23, 2);
const OTHER_RELOCATIONS: (i64, i64) = (7, 8);
const NAMES: i64 = 5;
const SYMBOLS: i64 = 6;

/// `GLOB_DAT`, here or on aarch64: the one other kind of relocation whose slot code may call through.
const ADDRESS_SLOT: u32 = if cfg!(target_arch = "x86_64") { 6 } else { 1025 };

/// `Elf64_Rela`
#[repr(C)]
struct Relocation {
    offset: u64,
    info: u64,
    _addend: i64,
}

/// The program or a library, which stays loaded for `'a`.
pub struct Object<'a> {
    path: &'a CStr,
    base: usize,
    segments: &'a [Elf64_Phdr],
}

/// Lets `visit` see each object that is fully loaded, until it fails. It must not panic, or load or unload one.
pub fn for_each_object(mut visit: impl FnMut(Object) -> io::Result<()>) -> io::Result<()> {
    let mut listed = Vec::new();
    for_each_listed(|object| {
        listed.push(object.base);
        Ok(())
    })?;
    // The linker lists a library before it fills in its slots. This waits for a thread that is doing so.
    // SAFETY: opens and closes the program itself.
    unsafe { libc::dlclose(libc::dlopen(ptr::null(), libc::RTLD_LAZY)) };
    for_each_listed(|object| if listed.contains(&object.base) { visit(object) } else { Ok(()) })
}

fn for_each_listed(mut visit: impl FnMut(Object) -> io::Result<()>) -> io::Result<()> {
    type Visitor<'a> = &'a mut dyn FnMut(Object) -> bool;
    unsafe extern "C" fn each(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, which it keeps loaded meanwhile, and our own visitor.
        unsafe {
            let info = &*info;
            let segments = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let object = Object { path: CStr::from_ptr(info.dlpi_name), base: info.dlpi_addr as usize, segments };
            (*visit.cast::<Visitor>())(object).into()
        }
    }
    let mut outcome = Ok(());
    let mut has_failed: Visitor = &mut |object| {
        outcome = visit(object);
        outcome.is_err()
    };
    // SAFETY: `each` expects this visitor.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut has_failed).cast()) };
    outcome
}

impl Object<'_> {
    pub fn file_name(&self) -> &[u8] {
        self.path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    fn span(&self, segment: &Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start + segment.p_memsz as usize
    }

    fn spans(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().filter(move |segment| segment.p_type == kind).map(|segment| self.span(segment))
    }

    pub fn contains(&self, address: usize) -> bool {
        self.spans(libc::PT_LOAD).any(|span| span.contains(&address))
    }

    fn sealed_pages(&self) -> Range<usize> {
        let page = |address: usize| address & !(page_size() - 1);
        self.spans(libc::PT_GNU_RELRO).next().map_or(0..0, |span| page(span.start)..page(span.end))
    }

    fn dynamic_value(&self, tag: i64) -> Option<usize> {
        let span = self.spans(libc::PT_DYNAMIC).next()?;
        let first = ptr::with_exposed_provenance::<[i64; 2]>(span.start);
        // SAFETY: the segment is mapped, and holds pairs of a tag and a value.
        let entries = unsafe { slice::from_raw_parts(first, span.len() / size_of::<[i64; 2]>()) };
        entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1] as usize)
    }

    /// glibc has added the base to these addresses, and musl has not.
    fn table<T>(&self, tag: i64) -> Option<*const T> {
        let address = self.dynamic_value(tag)?;
        Some(ptr::with_exposed_provenance(if self.contains(address) { address } else { self.base + address }))
    }

    /// The name and the slot of each function that it imports, first those that it calls.
    fn imports(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let tables = self.table::<Elf64_Sym>(SYMBOLS).zip(self.table::<libc::c_char>(NAMES));
        let [calls, others] = [CALL_RELOCATIONS, OTHER_RELOCATIONS].map(|(place, size)| {
            let (first, count) = (self.table(place)?, self.dynamic_value(size)? / size_of::<Relocation>());
            // SAFETY: the linker has read the same table.
            Some(unsafe { slice::from_raw_parts::<Relocation>(first, count) })
        });
        let others = others.into_iter().flatten().filter(|it| it.info as u32 == ADDRESS_SLOT);
        calls.into_iter().flatten().chain(others).filter_map(move |relocation| {
            let (symbols, names) = tables?;
            // SAFETY: such a relocation has a symbol, which has a name.
            let name = unsafe { names.add((*symbols.add((relocation.info >> 32) as usize)).st_name as usize) };
            // SAFETY: names are C strings.
            Some((unsafe { CStr::from_ptr(name) }.to_bytes(), self.base + relocation.offset as usize))
        })
    }

    /// Points its imports of these names at their replacements.
    ///
    /// # Safety
    /// Each must have the signature of its import, and stay mapped.
    pub unsafe fn redirect(&self, mut replacements: Vec<(&str, *const c_void)>) -> io::Result<()> {
        self.unsealed(|| {
            for (name, slot) in self.imports() {
                if let Some(index) = replacements.iter().position(|(wanted, _)| wanted.as_bytes() == name) {
                    // SAFETY: the slot is aligned, and writable now.
                    unsafe { store(slot, replacements[index].1) };
                    replacements.retain(|(wanted, _)| wanted.as_bytes() != name);
                }
            }
        })
    }

    /// Lets `write` change what the loader has made read-only after filling it in.
    fn unsealed(&self, write: impl FnOnce()) -> io::Result<()> {
        writing(self.sealed_pages(), ProtFlags::PROT_READ, write)
    }
}

/// Replaces a pointer in a constant of a loaded object, such as a table of functions.
///
/// # Safety
/// `replacement` must do wherever the old pointer does, and stay mapped.
pub unsafe fn overwrite(address: usize, replacement: *const c_void) -> io::Result<()> {
    let mut is_found = false;
    for_each_object(|object| {
        let holds = |segment: &&Elf64_Phdr| segment.p_type == libc::PT_LOAD && object.span(segment).contains(&address);
        let Some(segment) = object.segments.iter().find(holds) else { return Ok(()) };
        is_found = true;
        // SAFETY: the caller's promise.
        let write = || unsafe { store(address, replacement) };
        if segment.p_flags & libc::PF_W != 0 {
            return object.unsealed(write);
        }
        // A program that is not position-independent has its constants with its read-only data, or even its code.
        let code = if segment.p_flags & libc::PF_X != 0 { ProtFlags::PROT_EXEC } else { ProtFlags::empty() };
        let page = address & !(page_size() - 1);
        writing(page..page + 1, ProtFlags::PROT_READ | code, write)
    })?;
    if is_found { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
}

/// Runs `write` with `pages`, which have the protection `usual`, writable.
fn writing(pages: Range<usize>, usual: ProtFlags, write: impl FnOnce()) -> io::Result<()> {
    static WRITING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_thread_at_a_time = WRITING.lock();
    let first = NonNull::new(ptr::with_exposed_provenance_mut(pages.start)).filter(|_| !pages.is_empty());
    // SAFETY: the pages can be used as before throughout.
    let protect = |flags| first.map_or(Ok(()), |first| unsafe { mprotect(first, pages.len(), flags) });
    protect(usual | ProtFlags::PROT_WRITE)?;
    write();
    Ok(protect(usual)?)
}

/// # Safety
/// `slot` must be the address of a writable pointer.
unsafe fn store(slot: usize, pointer: *const c_void) {
    // SAFETY: the caller's promise. Other threads see the old pointer or the new one.
    unsafe { AtomicPtr::from_ptr(ptr::with_exposed_provenance_mut(slot)) }.store(pointer.cast_mut(), SeqCst);
}

fn page_size() -> usize {
    // SAFETY: takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
