//! The three kinds of unified memory.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;

use crate::{Result, Session, call, is_exiting, tagged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryType {
    Host,
    Device,
    Shared,
}

/// An allocation. It must not be dropped while a command may still use it.
pub struct Memory {
    /// Zero once it is freed.
    address: u64,
    bytes: u64,
    session: Arc<Session>,
}

impl Memory {
    pub fn new(session: &Arc<Session>, kind: MemoryType, bytes: u64, align: u64) -> Result<Self> {
        let relaxed = tagged!(
            ze_relaxed_allocation_limits_exp_desc_t,
            ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        );
        let mut on_host = tagged!(
            ze_host_mem_alloc_desc_t,
            ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC
        );
        let mut on_device = tagged!(
            ze_device_mem_alloc_desc_t,
            ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC
        );
        if bytes > session.report.general.maxMemAllocSize {
            match kind {
                MemoryType::Host => on_host.pNext = (&raw const relaxed).cast(),
                _ => on_device.pNext = (&raw const relaxed).cast(),
            }
        }
        let (context, device) = (session.context(), session.device());
        let (size, align, mut start) = (bytes as usize, align as usize, null_mut());
        let out = &raw mut start;
        // SAFETY: the handles, the descriptors and the result are live.
        unsafe {
            match kind {
                MemoryType::Host => call!(zeMemAllocHost(context, &on_host, size, align, out)),
                MemoryType::Device => {
                    call!(zeMemAllocDevice(
                        context, &on_device, size, align, device, out
                    ))
                }
                MemoryType::Shared => {
                    call!(zeMemAllocShared(
                        context, &on_device, &on_host, size, align, device, out
                    ))
                }
            }
        }?;
        Ok(Self {
            address: start as u64,
            bytes,
            session: Arc::clone(session),
        })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Leaves it to the driver when to free it. A plain free may wait for any running kernel that
    /// is allowed to reach all memory.
    pub fn free_later(mut self) {
        let policy = tagged!(
            ze_memory_free_ext_desc_t,
            ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
            freePolicy: ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE,
        );
        let start = self.address as *mut c_void;
        // SAFETY: the memory is ours, and the descriptor is live.
        if unsafe { call!(zeMemFreeExt(self.session.context(), &policy, start)) }.is_ok() {
            self.address = 0;
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.address != 0 && !is_exiting() {
            // SAFETY: the memory is ours, and no command uses it any more.
            _ = unsafe { call!(zeMemFree(self.session.context(), self.address as _)) };
        }
    }
}
