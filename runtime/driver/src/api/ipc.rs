//! Memory and events that several processes use.
//!
//! What a handle refers to lasts until its maker frees it, so putting a handle back does nothing.

use std::ffi::c_void;

use level_zero_sys::*;
use zerun_core::{
    Address, Allocation, Family, MemoryKind, PhysicalMemory, SharedEvents, SharedMemory,
};

use super::ipc_handle::{Content, IpcHandle};
use super::{Context, Device, EventPool, answer};
use crate::abi::Shared;
use crate::error::{Result, check_enumeration, ensure, refusal};

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Host, MemoryKind::Shared];

fn memory_of(device: &zerun_core::Device) -> Content {
    match device.id().family {
        Family::Cpu => Content::CpuMemory,
        _ => Content::GpuMemory,
    }
}

fn handle_for(
    shared: &SharedMemory,
    content: Content,
    kind: MemoryKind,
    bytes: u64,
) -> Result<IpcHandle> {
    let mut handle = IpcHandle::new(&shared.file, content)?;
    (handle.offset, handle.size, handle.flags) = (shared.offset, bytes, kind as u64);
    Ok(handle)
}

fn handle_for_physical(memory: &PhysicalMemory, offset: u64, bytes: u64) -> Result<IpcHandle> {
    let shared = memory.shared.as_ref();
    let shared = shared.ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "a GPU's physical memory cannot be shared"
        )
    })?;
    let mut handle = handle_for(shared, Content::CpuMemory, memory.kind, bytes)?;
    handle.offset += offset;
    Ok(handle)
}

/// For the whole allocation or mapping that holds `address`, which may also be a handle of physical memory.
fn memory_handle(context: &Context, address: Address) -> Result<IpcHandle> {
    if let Some(owned) = context.find(address) {
        let allocation = &owned.allocation;
        let (content, bytes) = (memory_of(allocation.device()), allocation.span().bytes);
        return handle_for(&*allocation.share()?, content, allocation.kind(), bytes);
    }
    if let Some(mapping) = context.reservations.lock().mapping_at(address)
        && let Some(memory) = mapping.memory.upgrade()
    {
        return handle_for_physical(&memory, mapping.offset, mapping.span.bytes);
    }
    match context.physical_memories.lock().get(&address) {
        Some(memory) => handle_for_physical(memory, 0, memory.bytes),
        None => Err(refusal!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "no allocation or physical memory of this context lies at {address:?}"
        )),
    }
}

pub(crate) fn share_memory(
    context: &Context,
    address: Address,
    handle: &mut ze_ipc_mem_handle_t,
) -> Result<()> {
    export(context, address)?;
    answer(&mut handle.data, memory_handle(context, address)?.data())
}

/// There is one type of handle, which reaches every process of this machine.
pub(crate) fn share_memory_extended(
    context: &Context,
    address: Address,
    _: *mut c_void,
    handle: &mut ze_ipc_mem_handle_t,
) -> Result<()> {
    share_memory(context, address, handle)
}

/// A descriptor that only [`handle_of_descriptor`] understands. No other API can import it.
pub(super) fn export(context: &Context, address: Address) -> Result<i32> {
    let descriptor = memory_handle(context, address)?.descriptor();
    context.exported.lock().insert(descriptor as u64, address);
    Ok(descriptor)
}

pub(crate) fn handle_of_descriptor(
    context: &Context,
    descriptor: u64,
    out: &mut ze_ipc_mem_handle_t,
) -> Result<()> {
    let address = context.exported.lock().get(&descriptor).copied();
    let handle = address.and_then(|address| memory_handle(context, address).ok());
    let handle = handle.filter(|handle| handle.descriptor() as u64 == descriptor);
    let handle = handle.ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "file descriptor {descriptor} stands for no live memory of this context"
        )
    })?;
    answer(&mut out.data, handle.data())
}

pub(crate) fn descriptor_of_handle(
    _: &Context,
    handle: ze_ipc_mem_handle_t,
    out: &mut u64,
) -> Result<()> {
    answer(out, IpcHandle::read(handle.data)?.descriptor() as u64)
}

pub(crate) fn put_memory_handle(_: &Context, handle: ze_ipc_mem_handle_t) -> Result<()> {
    IpcHandle::read(handle.data).map(drop)
}

pub(crate) fn open_memory(
    context: &Context,
    device: Shared<Device>,
    handle: ze_ipc_mem_handle_t,
    flags: u32,
    pointer: &mut *mut c_void,
) -> Result<()> {
    check_enumeration("flags", flags, 0x3)?;
    let handle = IpcHandle::read(handle.data)?;
    let shared = SharedMemory {
        file: handle.open(memory_of(&device.core))?,
        offset: handle.offset,
    };
    let kind = KINDS
        .into_iter()
        .find(|&kind| kind as u64 == handle.flags && handle.size > 0);
    let kind = kind.ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the IPC handle is damaged"
        )
    })?;
    // CUDA does not open a process's own handles.
    let own = (handle.is_own() && device.core.id().family != Family::Cpu)
        .then(|| own_allocation(context, &handle));
    let allocation = match own.transpose()? {
        Some(allocation) => allocation,
        None => context
            .core
            .open(&device.core, &shared, kind, handle.size)?,
    };
    answer(
        pointer,
        context.keep(allocation, (kind != MemoryKind::Host).then_some(device), 1),
    )
}

/// A second use of the memory that the handle was made for.
fn own_allocation(context: &Context, handle: &IpcHandle) -> Result<Allocation> {
    let start = context
        .exported
        .lock()
        .get(&(handle.senders_descriptor() as u64))
        .copied();
    let found = start.and_then(|start| context.find(start));
    found.map(|owned| owned.allocation).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "on a GPU, a process can open its own IPC handle only in the context that made it"
        )
    })
}

pub(crate) fn close_memory(context: &Context, start: Address) -> Result<()> {
    context.close(start)
}

pub(crate) fn share_events(pool: &EventPool, out: &mut ze_ipc_event_pool_handle_t) -> Result<()> {
    let shared = pool.shared.as_ref().ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the pool was created without ZE_EVENT_POOL_FLAG_IPC, or is counter-based"
        )
    })?;
    let mut handle = IpcHandle::new(shared.share()?, Content::Events)?;
    (handle.size, handle.flags) = (pool.count.into(), pool.flags.into());
    answer(&mut out.data, handle.data())
}

pub(crate) fn put_events_handle(_: &Context, handle: ze_ipc_event_pool_handle_t) -> Result<()> {
    IpcHandle::read(handle.data).map(drop)
}

pub(crate) fn open_events(
    context: Shared<Context>,
    handle: ze_ipc_event_pool_handle_t,
    out: &mut ze_event_pool_handle_t,
) -> Result<()> {
    let handle = IpcHandle::read(handle.data)?;
    let (count, flags) = (handle.size as u32, handle.flags as u32);
    ensure!(
        count > 0,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the IPC handle is damaged"
    );
    let pool = EventPool {
        context,
        flags,
        count,
        counter_flags: 0,
        shared: Some(SharedEvents::open(&handle.open(Content::Events)?, count)?),
    };
    answer(out, Shared::new(pool).into_handle())
}
