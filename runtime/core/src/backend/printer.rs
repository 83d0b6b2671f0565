//! What kernels print, and their failed assertions.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zerun_spirv::{Interface, PRINT_BUFFER_BYTES, PrintHeader, printed};
use zerun_types::{Address, AllocationRequest, MemoryKind};

use super::{Backend, Memory, Transfer};
use crate::error::{Error, Result};
use crate::process::stdout;

/// The buffer that all of a device's kernels print to, one at a time.
pub(super) struct Printer {
    pub buffer: Memory,
    turn: Mutex<()>,
}

impl Printer {
    /// The device's printer, if the kernel needs it.
    pub fn lend(
        slot: &OnceLock<Arc<Self>>,
        backend: &dyn Backend,
        interface: &Interface,
    ) -> Result<Option<Arc<Self>>> {
        if interface.prints && slot.get().is_none() {
            let request = AllocationRequest::new(MemoryKind::Device, PRINT_BUFFER_BYTES);
            let (buffer, turn) = (backend.allocate(&request)?, Mutex::new(()));
            slot.get_or_init(|| Arc::new(Self { buffer, turn }));
        }
        Ok(slot.get().filter(|_| interface.prints).cloned())
    }

    /// Calls `run`, which must wait for the kernel's end, and prints what the kernel wrote.
    pub fn around(&self, backend: &dyn Backend, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let _turn = self.turn.lock();
        let (start, mut header) = (self.buffer.address, PrintHeader::default());
        // SAFETY: it is our turn with the buffer, and no kernel is using it.
        unsafe { backend.transfer(&Transfer::from_host(start, &header.0)?) }?;
        run()?;
        // SAFETY: as above.
        unsafe { backend.transfer(&Transfer::to_host(&mut header.0, start)?) }?;
        let (start, mut records) = (
            Address(start.0 + header.0.len() as u64),
            vec![0; header.record_bytes()],
        );
        if !records.is_empty() {
            // SAFETY: as above, and the header keeps the records within the buffer.
            unsafe { backend.transfer(&Transfer::to_host(&mut records, start)?) }?;
            stdout::print(&printed(&records));
        }
        if header.assertion_failed() {
            return Err(Error::DeviceLost("an assertion failed in a kernel".into()));
        }
        Ok(())
    }
}
