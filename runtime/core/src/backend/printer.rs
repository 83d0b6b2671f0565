//! What kernels print.
//!
//! A launch that may print borrows a buffer in host memory until it has ended. So it waits for no
//! other launch, and costs the host one look if it has printed nothing.

use parking_lot::Mutex;
use zerun_spirv::{PRINT_BUFFER_BYTES, take_printed};
use zerun_types::{AllocationRequest, MemoryKind};

use super::{Backend, Memory};
use crate::error::Result;
use crate::process::stdout;

/// A device's buffers that no launch is using.
#[derive(Default)]
pub(super) struct Printer(Mutex<Vec<Memory>>);

impl Printer {
    pub fn lend(&self, backend: &dyn Backend) -> Result<Memory> {
        let spare = self.0.lock().pop();
        let request = AllocationRequest {
            zeroed: true,
            ..AllocationRequest::new(MemoryKind::Host, PRINT_BUFFER_BYTES)
        };
        spare.map_or_else(|| backend.allocate(&request), Ok)
    }

    /// Prints what a launch has written, and takes the buffer back.
    ///
    /// # Safety
    /// The buffer is from [`Printer::lend`], and the launch has ended.
    pub unsafe fn print(&self, buffer: Memory) {
        let start = buffer.address.0 as *mut u8;
        // SAFETY: it is host memory of that size, which nothing else uses now.
        let text = take_printed(unsafe {
            std::slice::from_raw_parts_mut(start, PRINT_BUFFER_BYTES as usize)
        });
        if !text.is_empty() {
            stdout::print(&text);
        }
        self.0.lock().push(buffer);
    }
}
