//! The three kinds of unified memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use level_zero_sys::*;
use zerun_builtins::Address;

use super::Session;
use super::api::{call, check, status, tagged};
use crate::backend::Memory;
use crate::{AllocationRequest, MemoryKind, Result, exit};

struct Block(Arc<Session>, Address);

impl Drop for Block {
    fn drop(&mut self) {
        if !exit::is_exiting() {
            // SAFETY: the memory is ours, and all work that used it has ended, since each held it.
            _ = unsafe { call!(zeMemFree(self.0.context(), self.1.0 as _)) };
        }
    }
}

pub(super) fn allocate(session: &Arc<Session>, request: &AllocationRequest) -> Result<Memory> {
    let relaxed = tagged!(
        ze_relaxed_allocation_limits_exp_desc_t,
        ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
    );
    let is_large = request.bytes > session.description.plain_allocation_bytes;
    let next: *const c_void = if is_large {
        (&raw const relaxed).cast()
    } else {
        null()
    };
    let on_host =
        tagged!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, pNext: next);
    let on_device =
        tagged!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, pNext: next);
    let (context, device) = (session.context(), session.device());
    let (bytes, align) = (request.bytes as usize, request.alignment() as usize);
    let mut pointer = null_mut();
    let out = &raw mut pointer;
    // SAFETY: the handles, the descriptors and the result are live.
    let status = unsafe {
        match request.kind {
            MemoryKind::Host => status!(zeMemAllocHost(context, &on_host, bytes, align, out)),
            MemoryKind::Device => status!(zeMemAllocDevice(
                context, &on_device, bytes, align, device, out
            )),
            MemoryKind::Shared => {
                let on_host = ze_host_mem_alloc_desc_t {
                    pNext: null(),
                    ..on_host
                };
                status!(zeMemAllocShared(
                    context, &on_device, &on_host, bytes, align, device, out
                ))
            }
        }
    };
    match status {
        ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
        | ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
        | ZE_RESULT_ERROR_UNSUPPORTED_SIZE => return Err(request.out_of_memory()),
        status => check("allocating Level Zero memory", status)?,
    }
    let address = Address(pointer as u64);
    Ok(Memory::new(address, Block(Arc::clone(session), address)))
}

/// A kernel would take a plain host pointer without a word, and then fault.
pub(super) fn locate(session: &Session, address: Address) -> Option<MemoryKind> {
    let mut found = tagged!(
        ze_memory_allocation_properties_t,
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES
    );
    let (context, pointer) = (session.context(), address.0 as *const c_void);
    // SAFETY: the result is live, and the pointer is only looked up.
    unsafe {
        call!(zeMemGetAllocProperties(
            context,
            pointer,
            &mut found,
            null_mut()
        ))
    }
    .ok()?;
    match found.type_ {
        ZE_MEMORY_TYPE_UNKNOWN => None,
        ZE_MEMORY_TYPE_DEVICE => Some(MemoryKind::Device),
        ZE_MEMORY_TYPE_SHARED => Some(MemoryKind::Shared),
        _ => Some(MemoryKind::Host),
    }
}
