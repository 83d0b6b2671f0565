//! Host memory: from the heap if it is small, else mapped, on huge pages where they fit.

use std::alloc::{self, Layout};

use zerun_builtins::Address;

use super::host;
use crate::backend::Memory;
use crate::{AllocationRequest, Edge, Result};

const MAPPED_FROM_BYTES: u64 = 256 << 10;
const HUGE_PAGE_BYTES: u64 = 2 << 20;
/// Linux grants more than it has and ends the process later, so large requests are checked first.
const CHECKED_FROM_BYTES: u64 = 256 << 20;

pub(super) fn allocate(request: &AllocationRequest) -> Result<Memory> {
    check_free(request)?;
    let is_mapped = request.bytes >= MAPPED_FROM_BYTES || request.guard.is_some();
    let memory = if is_mapped {
        map(request)
    } else {
        from_heap(request)
    };
    memory.ok_or_else(|| request.out_of_memory())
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
    let layout = Layout::from_size_align(bytes as usize, request.alignment() as usize);
    let layout = layout.ok()?;
    let allocate = if request.zeroed {
        alloc::alloc_zeroed
    } else {
        alloc::alloc
    };
    // SAFETY: the size is not zero.
    let start = unsafe { allocate(layout) } as usize;
    (start != 0).then(|| Memory::new(Address(start as u64), HeapBlock(start, layout)))
}

struct Mapping {
    start: u64,
    bytes: u64,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping of ours, which nothing uses any more.
        unsafe { libc::munmap(self.start as _, self.bytes as usize) };
    }
}

/// Reserves more than is needed and opens only the middle, so both neighbouring pages fault.
fn map(request: &AllocationRequest) -> Option<Memory> {
    let page = host::page_bytes();
    let open_bytes = request.bytes.checked_next_multiple_of(page)?;
    let is_huge = open_bytes >= HUGE_PAGE_BYTES;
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
        let mapping = (start != libc::MAP_FAILED).then(|| Mapping {
            start: start as u64,
            bytes,
        })?;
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
