//! The three kinds of unified memory.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;
use zerun_types::{Address, AllocationRequest, MemoryKind};
use zerun_ze::{MemoryType, Session, call, tagged};

use super::error::is_out_of_memory;
use crate::backend::Memory;
use crate::error::{Error, Result};

pub(super) fn allocate(session: &Arc<Session>, request: &AllocationRequest) -> Result<Memory> {
    let kind = match request.kind {
        MemoryKind::Host => MemoryType::Host,
        MemoryKind::Shared => MemoryType::Shared,
        _ => MemoryType::Device,
    };
    match zerun_ze::Memory::new(session, kind, request.bytes, request.alignment()) {
        Ok(memory) => Ok(Memory::new(Address(memory.address()), memory)),
        Err(error) if is_out_of_memory(&error) => Err(Error::out_of_memory(request)),
        Err(error) => Err(error.into()),
    }
}

/// Asks the driver, which would accept a plain host pointer as an argument and then fault.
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
