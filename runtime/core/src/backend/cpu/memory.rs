//! Host memory: from the heap if it is small, else mapped, on huge pages where they fit.

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};

use zerun_types::Address;

use super::host;
use crate::backend::Memory;
use crate::{AllocationRequest, Edge, Result};

const MAPPED_FROM_BYTES: u64 = 256 << 10;
const HUGE_PAGE_BYTES: u64 = 2 << 20;
/// Linux grants more than it has and ends the process later, so large requests are checked first.
const CHECKED_FROM_BYTES: u64 = 256 << 20;
/// A mapping between unmapped pages takes two of the 65530 areas that Linux allows a process by
/// default. Further allocations come from the heap, which merges its areas.
const MOST_MAPPINGS: usize = 8192;
/// Up to this alignment the heap can give zeros without touching them.
const HEAP_ALIGNMENT: usize = 16;

static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

pub(super) fn allocate(request: &AllocationRequest) -> Result<Memory> {
    check_free(request)?;
    let has_room = MAPPINGS.load(Ordering::Relaxed) < MOST_MAPPINGS;
    let is_mapped = request.bytes >= MAPPED_FROM_BYTES && has_room || request.guard.is_some();
    let memory = if is_mapped {
        map(request, request.bytes >= HUGE_PAGE_BYTES)
    } else {
        from_heap(request)
    };
    memory.ok_or_else(|| request.out_of_memory())
}

/// Little of a stack is ever touched, so it takes no huge pages.
pub(super) fn map_stack(request: &AllocationRequest) -> Result<Memory> {
    map(request, false).ok_or_else(|| request.out_of_memory())
}

pub(super) fn check_free(request: &AllocationRequest) -> Result<()> {
    let free = (request.bytes >= CHECKED_FROM_BYTES).then(host::free_bytes);
    match free.flatten() {
        Some(free) if free < request.bytes => Err(request.out_of_memory()),
        _ => Ok(()),
    }
}

struct HeapBlock(usize, Layout);

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { alloc::dealloc(self.0 as *mut u8, self.1) };
    }
}

fn from_heap(request: &AllocationRequest) -> Option<Memory> {
    // GPUs hand out whole pages. A kernel that overruns into that slack must not wreck the heap.
    let bytes = request.bytes.max(1).next_multiple_of(host::page_bytes());
    let padded = bytes.checked_add(request.alignment())?;
    let layout = Layout::from_size_align(padded as usize, HEAP_ALIGNMENT).ok()?;
    let allocate = if request.zeroed {
        alloc::alloc_zeroed
    } else {
        alloc::alloc
    };
    // SAFETY: the size is not zero.
    let start = unsafe { allocate(layout) } as usize;
    let aligned = Address((start as u64).next_multiple_of(request.alignment()));
    (start != 0).then(|| Memory::new(aligned, HeapBlock(start, layout)))
}

struct Mapping {
    start: u64,
    bytes: u64,
}

impl Mapping {
    fn new(start: u64, bytes: u64) -> Self {
        MAPPINGS.fetch_add(1, Ordering::Relaxed);
        Self { start, bytes }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        MAPPINGS.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: this is the whole of a mapping of ours, which nothing uses any more.
        unsafe { libc::munmap(self.start as _, self.bytes as usize) };
    }
}

/// Reserves more than is needed and opens only the middle, so both neighbouring pages fault.
fn map(request: &AllocationRequest, is_huge: bool) -> Option<Memory> {
    let page = host::page_bytes();
    let open_bytes = request.bytes.checked_next_multiple_of(page)?;
    let alignment = request
        .alignment()
        .max(if is_huge { HUGE_PAGE_BYTES } else { page });
    let bytes = open_bytes.checked_add(alignment)?.checked_add(page)?;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the mapping is new, and the other calls stay within it.
    unsafe {
        let start = libc::mmap(
            std::ptr::null_mut(),
            bytes as usize,
            libc::PROT_NONE,
            flags,
            -1,
            0,
        );
        let mapping = (start != libc::MAP_FAILED).then(|| Mapping::new(start as u64, bytes))?;
        let open = (mapping.start + page).next_multiple_of(alignment);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        if libc::mprotect(open as _, open_bytes as usize, access) != 0 {
            return None;
        }
        if is_huge {
            libc::madvise(open as _, open_bytes as usize, libc::MADV_HUGEPAGE);
        }
        let slack = if request.guard == Some(Edge::End) {
            open_bytes - request.bytes
        } else {
            0
        };
        Some(Memory::new(Address(open + slack), mapping))
    }
}
