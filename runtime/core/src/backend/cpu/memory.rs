//! Host memory: from the heap if it is small, else mapped, on huge pages where they fit.

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};

use zerun_types::{Address, AllocationRequest, Edge};

use super::{CLAIMS, host};
use crate::backend::Memory;
use crate::checking::{Checker, SHADOW_RATIO};
use crate::error::{Error, Result};
use crate::process::{Pages, page_bytes};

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
    memory.ok_or_else(|| Error::out_of_memory(request))
}

/// For memory of which little is ever touched, such as a stack. It takes no huge pages.
pub(super) fn map_sparse(request: &AllocationRequest) -> Result<Memory> {
    map(request, false).ok_or_else(|| Error::out_of_memory(request))
}

pub(super) fn allocate_checked(
    checker: &'static Checker,
    request: &AllocationRequest,
) -> Result<Memory> {
    check_free(request)?;
    let shadow_bytes = request.bytes.saturating_mul(SHADOW_RATIO);
    let is_short = |free| CLAIMS.free_bytes(free) < shadow_bytes;
    let has_room = shadow_bytes < CHECKED_FROM_BYTES || !host::free_bytes().is_some_and(is_short);
    let claim = has_room.then(|| CLAIMS.claim(shadow_bytes, u64::MAX));
    let memory = checker.allocate(request, has_room);
    let memory = memory.ok_or_else(|| Error::out_of_memory(request))?;
    Ok(Memory::new(memory.start, (memory, claim)))
}

fn check_free(request: &AllocationRequest) -> Result<()> {
    let bytes = request.bytes;
    if bytes >= CHECKED_FROM_BYTES && host::free_bytes().is_some_and(|free| free < bytes) {
        return Err(Error::out_of_memory(request));
    }
    Ok(())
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
    let (margin, bytes) = match request.is_padded {
        true => (
            page_bytes(),
            request.readable_bytes().max(request.bytes + page_bytes()),
        ),
        false => (0, request.bytes.max(1).next_multiple_of(page_bytes())),
    };
    let padded = bytes.checked_add(margin + request.alignment())?;
    let layout = Layout::from_size_align(padded as usize, HEAP_ALIGNMENT).ok()?;
    let allocate = if request.zeroed {
        alloc::alloc_zeroed
    } else {
        alloc::alloc
    };
    // SAFETY: the size is not zero.
    let start = unsafe { allocate(layout) } as usize;
    let aligned = Address((start as u64 + margin).next_multiple_of(request.alignment()));
    (start != 0).then(|| Memory::new(aligned, HeapBlock(start, layout)))
}

/// Owns its pages, and counts towards [`MOST_MAPPINGS`].
struct Mapping(Pages);

impl Mapping {
    fn reserve(bytes: u64) -> Option<Self> {
        let pages = Pages::reserve(None, bytes).ok()?;
        MAPPINGS.fetch_add(1, Ordering::Relaxed);
        Some(Self(pages))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        MAPPINGS.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: the pages are ours, and nothing uses them any more.
        unsafe { self.0.release() };
    }
}

/// Reserves more than is needed and opens only the middle, so both neighbouring pages fault.
fn map(request: &AllocationRequest, is_huge: bool) -> Option<Memory> {
    let page = page_bytes();
    let open_bytes = request.readable_bytes().checked_next_multiple_of(page)?;
    let alignment = request
        .alignment()
        .max(if is_huge { HUGE_PAGE_BYTES } else { page });
    let mapping = Mapping::reserve(open_bytes.checked_add(alignment)?.checked_add(page)?)?;
    let middle = Pages {
        start: (mapping.0.start + page).next_multiple_of(alignment),
        bytes: open_bytes,
    };
    // SAFETY: the pages lie within the new mapping.
    unsafe { middle.open() }.ok()?;
    if is_huge {
        middle.prefer_huge();
    }
    let slack = match request.guard {
        Some(Edge::End) => open_bytes - request.bytes,
        _ => 0,
    };
    Some(Memory::new(Address(middle.start + slack), mapping))
}
