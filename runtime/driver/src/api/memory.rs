//! Allocating, freeing and looking up memory.

use std::ffi::c_void;
use std::ptr;

use level_zero_sys::*;
use zerun_core::{Address, Allocation, AllocationRequest, MemoryKind, Span};

use super::{Context, Device, answer, ipc};
use crate::abi::{Shared, Structure};
use crate::error::{Result, check_enumeration, ensure, refusal};
use crate::faults;

/// An allocation of a context.
#[derive(Clone)]
pub(crate) struct Owned {
    pub allocation: Allocation,
    /// The device that the program named, if it named one.
    device: Option<Shared<Device>>,
    /// How often it has been opened from an IPC handle and not closed.
    opened: u32,
    /// Whether it goes when it is closed for the last time.
    is_borrowed: bool,
}

impl Context {
    fn allocate(
        &self,
        request: AllocationRequest,
        device: Option<Shared<Device>>,
    ) -> Result<*mut c_void> {
        faults::on_allocation(request.kind)?;
        // The CPU reaches a GPU's host memory, but not the other way round.
        let allocator = device.as_ref().unwrap_or(&self.devices[0]);
        let allocation = self.core.allocate(&allocator.core, request)?;
        if let Some(checker) = allocator.core.checker() {
            checker.number(allocation.span().start);
        }
        Ok(self.keep(allocation, device, 0))
    }

    /// Makes an allocation the context's, or counts that it was opened once more.
    pub(super) fn keep(
        &self,
        allocation: Allocation,
        device: Option<Shared<Device>>,
        opened: u32,
    ) -> *mut c_void {
        let (start, mut allocations) = (allocation.span().start.0, self.allocations.write());
        let new = Owned {
            allocation,
            device,
            opened: 0,
            is_borrowed: opened > 0,
        };
        allocations.entry(start).or_insert(new).opened += opened;
        start as *mut c_void
    }

    /// Undoes one opening of an IPC handle.
    pub(super) fn close(&self, start: Address) -> Result<()> {
        let is_done = self
            .allocations
            .write()
            .get_mut(&start.0)
            .and_then(|owned| {
                owned.opened = owned.opened.checked_sub(1)?;
                Some(owned.opened == 0 && owned.is_borrowed)
            });
        match is_done {
            Some(true) => self.take(start).map(Allocation::free),
            Some(false) => Ok(()),
            None => Err(refusal!(
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "{start:?} was not opened from an IPC handle in this context"
            )),
        }
    }

    pub(super) fn find(&self, Address(address): Address) -> Option<Owned> {
        let allocations = self.allocations.read();
        let (start, owned) = allocations.range(..=address).next_back()?;
        (address - start < owned.allocation.span().bytes).then(|| owned.clone())
    }

    fn take(&self, Address(start): Address) -> Result<Allocation> {
        let owned = self.allocations.write().remove(&start);
        owned.map(|owned| owned.allocation).ok_or_else(|| {
            refusal!(
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "{start:#x} is not the start of an allocation of this context"
            )
        })
    }
}

fn request(kind: MemoryKind, size: usize, alignment: usize) -> Result<AllocationRequest> {
    ensure!(
        alignment.count_ones() <= 1,
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        "the alignment is {alignment}, but must be 0 or a power of two"
    );
    Ok(AllocationRequest {
        alignment: alignment as u64,
        is_padded: true,
        ..AllocationRequest::new(kind, size as u64)
    })
}

/// Refuses the extensions that cannot be ignored, as they ask for memory from or for elsewhere.
pub(super) fn check_not_external(desc: &impl Structure) -> Result<()> {
    let external = [
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC,
    ];
    ensure!(
        !external
            .into_iter()
            .any(|extension| desc.is_extended_by(extension)),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "zerun neither imports nor exports memory"
    );
    Ok(())
}

fn check_device_desc(desc: &ze_device_mem_alloc_desc_t) -> Result<()> {
    check_enumeration("device_desc->flags", desc.flags, 0x7)?;
    check_not_external(desc)
}

fn check_host_desc(desc: &ze_host_mem_alloc_desc_t) -> Result<()> {
    check_enumeration("host_desc->flags", desc.flags, 0x1f)?;
    check_not_external(desc)
}

pub(crate) fn allocate_host(
    context: &Context,
    desc: &ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    pointer: &mut *mut c_void,
) -> Result<()> {
    check_host_desc(desc)?;
    answer(
        pointer,
        context.allocate(request(MemoryKind::Host, size, alignment)?, None)?,
    )
}

pub(crate) fn allocate_device(
    context: &Context,
    desc: &ze_device_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: Shared<Device>,
    pointer: &mut *mut c_void,
) -> Result<()> {
    check_device_desc(desc)?;
    answer(
        pointer,
        context.allocate(request(MemoryKind::Device, size, alignment)?, Some(device))?,
    )
}

pub(crate) fn allocate_shared(
    context: &Context,
    device_desc: &ze_device_mem_alloc_desc_t,
    host_desc: &ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: Option<Shared<Device>>,
    pointer: &mut *mut c_void,
) -> Result<()> {
    check_device_desc(device_desc)?;
    check_host_desc(host_desc)?;
    answer(
        pointer,
        context.allocate(request(MemoryKind::Shared, size, alignment)?, device)?,
    )
}

pub(crate) fn free(context: &Context, start: Address) -> Result<()> {
    context.take(start).map(Allocation::free)
}

/// A kernel may reach the memory through a stored pointer, so both policies wait for all work.
pub(crate) fn free_by_policy(
    context: &Context,
    desc: &ze_memory_free_ext_desc_t,
    start: Address,
) -> Result<()> {
    check_enumeration("pMemFreeDesc->freePolicy", desc.freePolicy, 0x3)?;
    let allocation = context.take(start)?;
    let devices = context.devices.iter().map(|device| &device.core);
    match desc.freePolicy {
        0 => allocation.free(),
        ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE => allocation.free_after(devices),
        _ => {
            for device in devices {
                // Work that failed has ended too, and its own waiters hear of it.
                _ = device.synchronize();
            }
            allocation.free();
        }
    }
    Ok(())
}

pub(crate) fn properties(
    context: &Context,
    address: Address,
    out: &mut ze_memory_allocation_properties_t,
    device: Option<&mut ze_device_handle_t>,
) -> Result<()> {
    let type_of = |kind| match kind {
        MemoryKind::Host => ZE_MEMORY_TYPE_HOST,
        MemoryKind::Shared => ZE_MEMORY_TYPE_SHARED,
        _ => ZE_MEMORY_TYPE_DEVICE,
    };
    let mut named = None;
    out.fill(Default::default());
    if let Some(Owned {
        allocation, device, ..
    }) = context.find(address)
    {
        (out.type_, out.id, named) = (type_of(allocation.kind()), allocation.id(), device);
        out.pageSize = allocation.device().properties().memory.page_bytes;
    } else if let Some(mapping) = context.reservations.lock().mapping_at(address) {
        (out.type_, named) = (type_of(mapping.kind), mapping.device.clone());
        out.pageSize = context.virtual_memory()?.page_bytes()?;
    }
    if let Some(export) = out.extension_mut::<ze_external_memory_export_fd_t>() {
        export.fd = ipc::export(context, address)?;
    }
    if let Some(device) = device {
        *device = named.map_or(ptr::null_mut(), |named| named.handle());
    }
    Ok(())
}

pub(crate) fn address_range(
    context: &Context,
    address: Address,
    start: Option<&mut *mut c_void>,
    size: Option<&mut usize>,
) -> Result<()> {
    let mapped = || Some(context.reservations.lock().mapping_at(address)?.span);
    let allocated = context.find(address).map(|owned| owned.allocation.span());
    let span = allocated.or_else(mapped).ok_or_else(|| {
        let Address(address) = address;
        refusal!(
            ZE_RESULT_ERROR_ADDRESS_NOT_FOUND,
            "no allocation of this context holds {address:#x}"
        )
    })?;
    answer_span(span, start, size);
    Ok(())
}

pub(super) fn answer_span(span: Span, start: Option<&mut *mut c_void>, size: Option<&mut usize>) {
    if let Some(start) = start {
        *start = span.start.0 as *mut c_void;
    }
    if let Some(size) = size {
        *size = span.bytes as usize;
    }
}
