//! Plain device memory, pinned host memory, managed memory, and memory between unmapped pages.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use zerun_types::{Address, AllocationRequest, Edge, MemoryKind};

use super::Gpu;
use super::api::{self as cu, CUresult};
use super::context::{Context, call, check};
use crate::backend::Memory;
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
        .bytes
        .saturating_add(request.alignment() - DRIVER_ALIGNMENT) as usize;
    let memory = match (request.kind, request.guard) {
        _ if is_pinned => pinned(context, request, bytes)?,
        (MemoryKind::Device, Some(edge)) => guarded(context, request, edge)?,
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
struct Undo<F: FnMut() -> Result<()>>(&'static Context, F);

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
    let claim = Claim::new(&gpu.0.managed_bytes, bytes as u64, free_bytes(context)?);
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

/// A part of a total, which is given back when this is dropped.
struct Claim(Arc<AtomicU64>, u64);

impl Claim {
    fn new(total: &Arc<AtomicU64>, bytes: u64, limit: u64) -> Option<Self> {
        let add = |total: u64| total.checked_add(bytes).filter(|&sum| sum <= limit);
        let added = total.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        added.ok().map(|_| Self(Arc::clone(total), bytes))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

/// Reserves addresses for a page more on each side than it maps.
fn guarded(context: &'static Context, request: &AllocationRequest, edge: Edge) -> Result<Memory> {
    // SAFETY: zero is valid for each field of these structs. The results are live, and each step
    // is undone once, in reverse order, when nothing uses the memory.
    unsafe {
        let mut kind: cu::CUmemAllocationProp = std::mem::zeroed();
        kind.type_ = cu::CU_MEM_ALLOCATION_TYPE_PINNED;
        kind.location.type_ = cu::CU_MEM_LOCATION_TYPE_DEVICE;
        kind.location.id = context.device;
        let least = cu::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        let (mut page, mut base, mut pages) = (0, 0, 0);
        call!(cuMemGetAllocationGranularity(&mut page, &kind, least))?;
        let bytes = (request.bytes as usize).next_multiple_of(page);

        call!(cuMemAddressReserve(&mut base, bytes + 2 * page, page, 0, 0))?;
        let addresses = Undo(context, move || {
            call!(cuMemAddressFree(base, bytes + 2 * page))
        });
        check_allocation(
            "cuMemCreate",
            cu::cuMemCreate(&mut pages, bytes, &kind, 0),
            request,
        )?;
        let backing = Undo(context, move || call!(cuMemRelease(pages)));
        let start = base + page as u64;
        call!(cuMemMap(start, bytes, 0, pages, 0))?;
        let mapping = Undo(context, move || call!(cuMemUnmap(start, bytes)));
        let access = cu::CUmemAccessDesc {
            location: kind.location,
            flags: cu::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        call!(cuMemSetAccess(start, bytes, &access, 1))?;
        let slack = if edge == Edge::End {
            bytes as u64 - request.bytes
        } else {
            0
        };
        Ok(Memory::new(
            Address(start + slack),
            (mapping, backing, addresses),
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
    // Each attribute is at most eight bytes, of which the driver writes the low ones.
    let attribute = |attribute| {
        let mut value = 0u64;
        // SAFETY: the result is live. An address that the driver does not know is an error.
        let status = unsafe {
            call!(cuPointerGetAttribute(
                (&raw mut value).cast(),
                attribute,
                address.0
            ))
        };
        status.ok().map(|()| value)
    };
    if attribute(cu::CU_POINTER_ATTRIBUTE_DEVICE_POINTER)? != address.0 {
        None
    } else if attribute(cu::CU_POINTER_ATTRIBUTE_IS_MANAGED)? != 0 {
        Some(MemoryKind::Shared)
    } else if attribute(cu::CU_POINTER_ATTRIBUTE_MEMORY_TYPE)? == u64::from(cu::CU_MEMORYTYPE_HOST)
    {
        Some(MemoryKind::Host)
    } else {
        Some(MemoryKind::Device)
    }
}
