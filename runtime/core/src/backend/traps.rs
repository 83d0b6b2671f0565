//! The words in host memory through which a module's kernels say that they have trapped.
//!
//! Nothing waits for them, so a kernel that merely contains a trap runs as any other. A trap, or a
//! failed assertion, loses the device, so a word is never cleared.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use zerun_spirv::{Kernel, Trap};
use zerun_types::{AllocationRequest, MemoryKind};

use super::{Backend, Memory};
use crate::error::{Error, Result};

const FLAG_BYTES: u64 = size_of::<u32>() as u64;

/// One for each kernel, allocated when the first that can trap is launched.
#[derive(Default)]
pub(super) struct TrapFlags(OnceLock<Memory>);

impl TrapFlags {
    /// The address of the flag of one of `kernels`.
    pub fn lend(&self, backend: &dyn Backend, kernels: &[Kernel], index: usize) -> Result<u64> {
        let flags = match self.0.get() {
            Some(flags) => flags,
            None => {
                let bytes = FLAG_BYTES * kernels.len() as u64;
                let request = AllocationRequest {
                    zeroed: true,
                    ..AllocationRequest::new(MemoryKind::Host, bytes)
                };
                let flags = backend.allocate(&request)?;
                self.0.get_or_init(|| flags)
            }
        };
        Ok(flags.address.0 + FLAG_BYTES * index as u64)
    }

    /// Fails if any launch of that kernel has trapped.
    pub fn check(&self, kernels: &[Kernel], index: usize) -> Result<()> {
        let (Some(flags), name) = (self.0.get(), &kernels[index].name) else {
            return Ok(());
        };
        // SAFETY: the memory is the host's and has an aligned word for each kernel, which kernels
        // only ever store whole.
        let flag = unsafe { AtomicU32::from_ptr((flags.address.0 as *mut u32).add(index)) };
        match Trap::from_flag(flag.load(Ordering::Relaxed)) {
            Some(trap) => Err(Error::DeviceLost(format!("in kernel `{name}`, {trap}"))),
            None => Ok(()),
        }
    }
}
