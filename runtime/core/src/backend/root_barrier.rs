//! The word through which the groups of a launch wait for each other.

use std::sync::OnceLock;

use zerun_types::{AllocationRequest, MemoryKind};

use super::{Backend, Memory};
use crate::error::Result;

/// One for each stream, whose launches run one at a time and leave it ready for the next.
#[derive(Default)]
pub(super) struct RootBarrier(OnceLock<Memory>);

impl RootBarrier {
    pub fn address(&self, backend: &dyn Backend) -> Result<u64> {
        if let Some(word) = self.0.get() {
            return Ok(word.address.0);
        }
        let word = backend.allocate(&AllocationRequest {
            zeroed: true,
            ..AllocationRequest::new(MemoryKind::Device, size_of::<u64>() as u64)
        })?;
        Ok(self.0.get_or_init(|| word).address.0)
    }
}
