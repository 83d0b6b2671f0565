//! Plain device memory, pinned host memory, managed memory, and memory between unmapped pages.

use std::ptr::null_mut;

use zerun_types::{Address, AllocationRequest, Edge, MemoryKind};

use super::Gpu;
use super::api::{self as cu, CUresult};
use super::context::{Context, call, check};
use super::virtual_memory::{Pages, allow_access};
use crate::backend::{Memory, VirtualMemory};
use crate::error::{Error, Result};

/// What each of the driver's allocations is aligned to.
const DRIVER_ALIGNMENT: u64 = 256;

pub(super) fn allocate(gpu: &Gpu, request: &AllocationRequest) -> Result<Memory> {
    let context = gpu.context()?;
    let _entered = context.enter()?;
    let is_pinned = match request.kind {
        MemoryKind::Host => true,
        MemoryKind::Shared => !gpu.0.shares_managed_memory,
        _ => false,
    };
    let bytes = request
        .readable_bytes()
        .saturating_add(request.alignment() - DRIVER_ALIGNMENT) as usize;
    let memory = match (request.kind, request.guard) {
        _ if is_pinned => pinned(context, request, bytes)?,
        (MemoryKind::Device, Some(edge)) => guarded(gpu, request, edge)?,
        (MemoryKind::Device, None) => plain(context, request, bytes)?,
        _ => managed(gpu, request, bytes)?,
    };
    let (start, bytes) = (memory.address.0, request.bytes as usize);
    // SAFETY: the memory is new, and the host reaches it if it is pinned.
    unsafe {
        match request.zeroed {
            true if is_pinned => (start as *mut u8).write_bytes(0, bytes),
            true => context.run_now(|stream| call!(cuMemsetD8Async(start, 0, bytes, stream)))?,
            false => {}
        }
    }
    Ok(memory)
}

fn check_allocation(
    call: &'static str,
    status: CUresult,
    request: &AllocationRequest,
) -> Result<()> {
    match status {
        cu::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::out_of_memory(request)),
        status => check(call, status),
    }
}

/// Undoes one step of an allocation when it is dropped.
pub(super) struct Undo<F: FnMut() -> Result<()>>(pub &'static Context, pub F);

impl<F: FnMut() -> Result<()>> Drop for Undo<F> {
    fn drop(&mut self) {
        self.0.release(&mut self.1);
    }
}

fn aligned(start: u64, request: &AllocationRequest) -> Address {
    Address(start.next_multiple_of(request.alignment()))
}

fn plain(context: &'static Context, request: &AllocationRequest, bytes: usize) -> Result<Memory> {
    let mut start = 0;
    // SAFETY: the result is live, and is freed once, when nothing uses it.
    unsafe {
        check_allocation("cuMemAlloc", cu::cuMemAlloc_v2(&mut start, bytes), request)?;
        let owner = Undo(context, move || call!(cuMemFree_v2(start)));
        Ok(Memory::new(aligned(start, request), owner))
    }
}

fn pinned(context: &'static Context, request: &AllocationRequest, bytes: usize) -> Result<Memory> {
    let flags = cu::CU_MEMHOSTALLOC_PORTABLE | cu::CU_MEMHOSTALLOC_DEVICEMAP;
    let mut pointer = null_mut();
    // SAFETY: the result is live, and is freed once, when nothing uses it.
    unsafe {
        let status = cu::cuMemHostAlloc(&mut pointer, bytes, flags);
        check_allocation("cuMemHostAlloc", status, request)?;
        let start = pointer as u64;
        let owner = Undo(context, move || call!(cuMemFreeHost(start as _)));
        Ok(Memory::new(aligned(start, request), owner))
    }
}

/// The driver grants any amount of managed memory and then thrashes. Untouched pages do not count
/// against what is free, so all that we have been granted is counted against it here.
fn managed(gpu: &Gpu, request: &AllocationRequest, bytes: usize) -> Result<Memory> {
    let context = gpu.context()?;
    let claim = gpu.0.managed.claim(bytes as u64, free_bytes(context)?);
    let claim = claim.ok_or_else(|| Error::out_of_memory(request))?;
    let flags = cu::CU_MEM_ATTACH_GLOBAL;
    let mut start = 0;
    // SAFETY: the result is live, and is freed once, when nothing uses it.
    unsafe {
        let status = cu::cuMemAllocManaged(&mut start, bytes, flags);
        check_allocation("cuMemAllocManaged", status, request)?;
        let owner = Undo(context, move || call!(cuMemFree_v2(start)));
        Ok(Memory::new(aligned(start, request), (owner, claim)))
    }
}

/// Reserves addresses for a page more on each side than it maps.
fn guarded(gpu: &Gpu, request: &AllocationRequest, edge: Edge) -> Result<Memory> {
    let (context, page) = (gpu.context()?, gpu.page_bytes()?);
    let bytes = request.bytes.next_multiple_of(page);
    let pages = Pages::create(context, bytes)?;
    let base = gpu.reserve(None, bytes + 2 * page)?.0;
    let start = base + page;
    // SAFETY: each step is undone once, in reverse order, when nothing uses the memory.
    unsafe {
        let addresses = Undo(context, move || {
            call!(cuMemAddressFree(base, (bytes + 2 * page) as usize))
        });
        pages.map(start)?;
        let mapping = Undo(context, move || call!(cuMemUnmap(start, bytes as usize)));
        allow_access(context.device, start, bytes)?;
        let slack = if edge == Edge::End {
            bytes - request.bytes
        } else {
            0
        };
        Ok(Memory::new(
            Address(start + slack),
            (mapping, pages, addresses),
        ))
    }
}

pub(super) fn free_bytes(context: &Context) -> Result<u64> {
    let _entered = context.enter()?;
    let (mut free, mut total) = (0, 0);
    // SAFETY: the results are live.
    unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
    Ok(free as u64)
}

pub(super) fn locate(context: &Context, address: Address) -> Option<MemoryKind> {
    let _entered = context.enter().ok()?;
    let mut attributes = [
        cu::CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        cu::CU_POINTER_ATTRIBUTE_IS_MANAGED,
        cu::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
    ];
    // Each is at most eight bytes, of which the driver writes the low ones.
    let mut values = [0u64; 3];
    let mut places = values.each_mut().map(|value| (&raw mut *value).cast());
    // SAFETY: the results are live. An address that the driver does not know gives zeros, in a fifth
    // of the time that asking for one attribute takes to fail.
    unsafe {
        call!(cuPointerGetAttributes(
            3,
            attributes.as_mut_ptr(),
            places.as_mut_ptr(),
            address.0
        ))
    }
    .ok()?;
    match values {
        [reached_at, ..] if reached_at != address.0 || address.0 == 0 => None,
        [_, is_managed, _] if is_managed != 0 => Some(MemoryKind::Shared),
        [_, _, kind] if kind == u64::from(cu::CU_MEMORYTYPE_HOST) => Some(MemoryKind::Host),
        _ => Some(MemoryKind::Device),
    }
}
