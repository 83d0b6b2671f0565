//! Reserved addresses, and physical memory mapped to them.
//!
//! Access attributes are kept but not enforced.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use level_zero_sys::*;
use zerun_core::{Address, MemoryKind};

use super::memory::check_not_external;
use super::reservations::{Mapping, span_of};
use super::{Context, Device, answer};
use crate::abi::{Destroyed, Shared};
use crate::error::{Result, check_enumeration, ensure};
use crate::faults;

pub(crate) struct PhysicalMemory {
    core: Arc<zerun_core::PhysicalMemory>,
    /// The device that the program named, if it named one.
    device: Option<Shared<Device>>,
}

fn whole_pages(context: &Context, Address(start): Address, size: usize) -> Result<Range<u64>> {
    let (size, page) = (size as u64, context.virtual_memory()?.page_bytes()?);
    ensure!(
        size > 0 && size.is_multiple_of(page) && start.checked_add(size).is_some(),
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the size is {size}, but must be a positive multiple of {page}"
    );
    ensure!(
        start.is_multiple_of(page),
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        "{start:#x} is not a multiple of {page}"
    );
    Ok(start..start + size)
}

fn check_suits(context: &Context, device: &Device) -> Result<()> {
    let (ours, first) = (device.core.id(), context.devices[0].core.id());
    ensure!(
        ours.family == first.family,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "{ours} has virtual memory only in a context without {first}"
    );
    Ok(())
}

fn check_access(access: u32) -> Result<()> {
    check_enumeration("access", access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY)
}

pub(crate) fn page_size(
    context: &Context,
    device: &Device,
    _: usize,
    page: &mut usize,
) -> Result<()> {
    check_suits(context, device)?;
    answer(page, context.virtual_memory()?.page_bytes()? as usize)
}

pub(crate) fn reserve(
    context: &Context,
    hint: Option<Address>,
    size: usize,
    start: &mut *mut c_void,
) -> Result<()> {
    let bytes = whole_pages(context, Address(0), size)?.end;
    answer(
        start,
        context.reservations.lock().reserve(hint, bytes)?.0 as *mut c_void,
    )
}

pub(crate) fn free(context: &Context, start: Address, size: usize) -> Result<()> {
    context
        .reservations
        .lock()
        .release(&whole_pages(context, start, size)?)
}

pub(crate) fn create_physical(
    context: &Context,
    device: Option<Shared<Device>>,
    desc: &mut ze_physical_mem_desc_t,
    handle: &mut ze_physical_mem_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0x3)?;
    check_not_external(desc)?;
    let holder = device.as_ref().unwrap_or(&context.devices[0]);
    check_suits(context, holder)?;
    let bytes = whole_pages(context, Address(0), desc.size)?.end;
    let kind = match desc.flags {
        ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST => MemoryKind::Host,
        _ => MemoryKind::Device,
    };
    faults::on_allocation(kind)?;
    if bytes > holder.properties().memory.max_allocation_bytes {
        return Err(zerun_core::Error::OutOfMemory { bytes, kind }.into());
    }
    let core = Arc::new(holder.core.virtual_memory()?.create(kind, bytes)?);
    let listed = Arc::clone(&core);
    *handle = Shared::new(PhysicalMemory { core, device }).into_handle();
    context
        .physical_memories
        .lock()
        .insert(Address(*handle as u64), listed);
    Ok(())
}

pub(crate) fn destroy_physical(
    context: &Context,
    Destroyed(memory): Destroyed<PhysicalMemory>,
) -> Result<()> {
    context
        .physical_memories
        .lock()
        .remove(&Address(memory.handle() as u64));
    Ok(())
}

pub(crate) fn map(
    context: &Context,
    start: Address,
    size: usize,
    PhysicalMemory { core, device }: &PhysicalMemory,
    offset: usize,
    access: u32,
) -> Result<()> {
    check_access(access)?;
    let part = whole_pages(context, Address(offset as u64), size)?;
    ensure!(
        part.end <= core.bytes,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the mapping ends at {}, but the physical memory holds {} bytes",
        part.end,
        core.bytes
    );
    let pages = whole_pages(context, start, size)?;
    let mapping = Mapping {
        span: span_of(&pages),
        memory: Arc::downgrade(core),
        offset: part.start,
        kind: core.kind,
        device: device.clone(),
    };
    let mut reservations = context.reservations.lock();
    reservations.map(mapping, core)?;
    reservations.set_access(&pages, access)
}

pub(crate) fn unmap(context: &Context, start: Address, size: usize) -> Result<()> {
    context
        .reservations
        .lock()
        .unmap(&whole_pages(context, start, size)?)
}

pub(crate) fn set_access(
    context: &Context,
    start: Address,
    size: usize,
    access: u32,
) -> Result<()> {
    check_access(access)?;
    context
        .reservations
        .lock()
        .set_access(&whole_pages(context, start, size)?, access)
}

pub(crate) fn access(
    context: &Context,
    start: Address,
    size: usize,
    access: &mut u32,
    same_for: &mut usize,
) -> Result<()> {
    let (found, end) = context
        .reservations
        .lock()
        .access(&whole_pages(context, start, size)?)?;
    (*access, *same_for) = (found, (end - start.0) as usize);
    Ok(())
}
