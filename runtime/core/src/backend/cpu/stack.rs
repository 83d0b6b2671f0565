//! The stack that kernels run on in a thread that is not the pool's.
//!
//! That thread may be the program's, with any stack, and a kernel's frame has no bound.

use zerun_types::{AllocationRequest, Edge, MemoryKind};

use super::memory;
use crate::backend::Memory;
use crate::error::Result;

pub(super) struct Stack {
    memory: Memory,
    bytes: usize,
}

impl Stack {
    pub fn new(bytes: usize) -> Result<Self> {
        let memory = memory::map_sparse(&AllocationRequest {
            guard: Some(Edge::Start),
            ..AllocationRequest::new(MemoryKind::Host, bytes as u64)
        })?;
        Ok(Self { memory, bytes })
    }

    /// # Safety
    /// `body` does not unwind.
    pub unsafe fn run(&mut self, body: impl FnOnce()) {
        // SAFETY: the memory is whole pages that nothing else uses, above an unmapped one.
        unsafe { psm::on_stack(self.memory.address.0 as *mut u8, self.bytes, body) }
    }
}
