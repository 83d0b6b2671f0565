//! Memory that several processes use.
//!
//! An allocation moves into an anonymous file when it is first shared, and keeps its address. So all
//! others stay private, on huge pages, and without a file descriptor each.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use parking_lot::{RwLock, RwLockReadGuard};
use zerun_types::{Address, AllocationRequest, MemoryKind, Span};

use super::{Cpu, memory};
use crate::backend::{Memory, Opaque, SharedMemory};
use crate::error::{Error, Result, invalid};
use crate::process::{Backing, Pages, anonymous_file, page_bytes};

/// So much is looked at together, and left out of the file if it is all zeros.
const CHUNK_BYTES: usize = 1 << 20;

/// Held for writing while memory moves, so that no command's write is left behind.
static MOVING: RwLock<()> = RwLock::new(());

pub(super) fn use_memory() -> RwLockReadGuard<'static, ()> {
    MOVING.read()
}

/// Pages of an allocation that a file lies behind. They are private again before it is freed.
struct FilePages(Pages);

impl FilePages {
    /// # Safety
    /// The pages are the caller's for as long as the result lives, and nothing needs their contents.
    unsafe fn new(pages: Pages, file: &File, offset: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let mapped = unsafe { pages.replace(Backing::File(file.as_fd(), offset)) };
        mapped
            .map(|()| Self(pages))
            .map_err(Error::system("mapping shared memory"))
    }
}

impl Drop for FilePages {
    fn drop(&mut self) {
        // SAFETY: the pages are still the allocation's, which is about to be freed.
        _ = unsafe { self.0.replace(Backing::Zeros) };
    }
}

/// The pages that really hold these bytes.
fn pages_of(cpu: &Cpu, Span { start, bytes }: Span) -> Pages {
    let first = cpu
        .0
        .checker
        .map_or(start.0, |checker| checker.heap.backing(start.0));
    let start = first - first % page_bytes();
    let bytes = (first + bytes).next_multiple_of(page_bytes()) - start;
    Pages { start, bytes }
}

/// # Safety
/// The allocation has its pages to itself, and outlives the second result.
pub(super) unsafe fn share(cpu: &Cpu, allocation: Span) -> Result<(SharedMemory, Opaque)> {
    let (pages, failed) = (pages_of(cpu, allocation), Error::system("sharing memory"));
    let file = anonymous_file(pages.bytes).map_err(failed)?;
    let (zeros, _moving) = (vec![0; CHUNK_BYTES], MOVING.write());
    // SAFETY: the pages are live, and no command runs now.
    let contents =
        unsafe { std::slice::from_raw_parts(pages.start as *const u8, pages.bytes as usize) };
    for (offset, chunk) in (0..).step_by(CHUNK_BYTES).zip(contents.chunks(CHUNK_BYTES)) {
        if *chunk != zeros[..chunk.len()] {
            file.write_all_at(chunk, offset).map_err(failed)?;
        }
    }
    // SAFETY: the file has their contents, and the caller keeps them.
    let pages = unsafe { FilePages::new(pages, &file, 0) }?;
    if let Some(checker) = cpu.0.checker {
        checker.heap.stop_tracking(allocation.start);
    }
    let offset = allocation.start.0 % page_bytes();
    Ok((SharedMemory { file, offset }, Box::new(pages)))
}

pub(super) fn open(
    cpu: &Cpu,
    shared: &SharedMemory,
    kind: MemoryKind,
    bytes: u64,
) -> Result<Memory> {
    let SharedMemory { file, offset } = shared;
    let length = file
        .metadata()
        .map_err(Error::system("opening shared memory"))?
        .len();
    if offset.checked_add(bytes).is_none_or(|end| end > length) {
        return Err(invalid!(
            "{bytes} bytes at {offset} do not lie in shared memory of {length}"
        ));
    }
    let lead = offset % page_bytes();
    let request = AllocationRequest {
        is_padded: true,
        // So a checker takes its bytes to be defined.
        zeroed: true,
        ..AllocationRequest::new(kind, lead + bytes)
    };
    let memory = match cpu.0.checker {
        Some(checker) => memory::allocate_checked(checker, &request),
        None => memory::map_sparse(&request),
    }?;
    let start = Address(memory.address.0 + lead);
    // SAFETY: the memory is new, starts with a page, and is dropped after these.
    let pages =
        unsafe { FilePages::new(pages_of(cpu, Span { start, bytes }), file, offset - lead) }?;
    Ok(Memory::new(start, (pages, memory)))
}
