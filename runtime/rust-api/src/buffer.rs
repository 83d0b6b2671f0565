//! Buffers: making them and slicing them.

use std::fmt;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;
use zerun_core::{
    Access, Address, Allocation, AllocationRequest, Edge, MemoryKind, Span, Usage, Use,
};

use crate::Device;
use crate::error::{Result, invalid};

/// Settings for [`Device::allocate`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct BufferOptions {
    kind: MemoryKind,
    guard: Option<Edge>,
}

impl BufferOptions {
    /// Puts the buffer in this kind of memory.
    pub fn kind(self, kind: MemoryKind) -> Self {
        Self { kind, ..self }
    }

    /// Puts one end against an unmapped page, so that a kernel that overruns it faults. The `cpu`
    /// device can, and `cuda` can for device memory; elsewhere this has no effect. A buffer whose
    /// end is guarded is only as aligned as its length.
    pub fn guard(self, edge: Edge) -> Self {
        let guard = Some(edge);
        Self { guard, ..self }
    }
}

impl From<MemoryKind> for BufferOptions {
    fn from(kind: MemoryKind) -> Self {
        Self::default().kind(kind)
    }
}

/// Bytes that a device's kernels can reach.
///
/// Clones and slices share the same memory, which is freed when the last of them is dropped and
/// no command needs it.
#[derive(Clone)]
pub struct Buffer {
    allocation: Allocation,
    usage: Usage,
    span: Span,
}

impl Device {
    /// A buffer of `bytes` zeros in device memory, 256-byte aligned.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        self.allocate(bytes, MemoryKind::Device)
    }

    /// A buffer of `bytes` zeros, given a [`MemoryKind`] or [`BufferOptions`].
    pub fn allocate(&self, bytes: usize, options: impl Into<BufferOptions>) -> Result<Buffer> {
        let BufferOptions { kind, guard } = options.into();
        let guard = guard.filter(|_| bytes > 0);
        let request = AllocationRequest {
            zeroed: true,
            guard,
            ..AllocationRequest::new(kind, bytes.max(1) as u64)
        };
        Buffer::new(self.core.allocate(request)?).slice(..bytes)
    }

    /// Zeros for a few numbers that a builtin reports. Making it does not wait for the device.
    pub(crate) fn result_buffer(&self, bytes: usize) -> Result<Buffer> {
        let request = AllocationRequest {
            zeroed: true,
            ..AllocationRequest::new(self.core.memory_kind_for_results(), bytes as u64)
        };
        Ok(Buffer::new(self.core.allocate(request)?))
    }

    /// A buffer in device memory that holds a copy of `data`.
    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.buffer(size_of_val(data))?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// A buffer that holds `data`. On a CPU it is the vector's own memory, with no copy, and so is
    /// only as aligned as the vector.
    pub fn buffer_from_vec<T: Pod + Send + Sync>(&self, mut data: Vec<T>) -> Result<Buffer> {
        let bytes = size_of_val(data.as_slice()) as u64;
        if bytes == 0 || !self.core.properties().shares_address_space {
            return self.buffer_from(&data);
        }
        let start = Address(data.as_mut_ptr() as u64);
        Ok(Buffer::new(self.core.adopt(Span { start, bytes }, data)?))
    }

    /// A buffer over memory that you own, such as a simulation's field, with no copy.
    ///
    /// On `cpu` that is any memory. On `cuda` it is memory that the CUDA driver knows, on this GPU.
    ///
    /// # Safety
    /// The `bytes` at `pointer` are initialised, and stay allocated until the buffer and all lists
    /// that hold it are dropped and their commands have ended. While a command or a host access
    /// uses the buffer, nothing else writes the memory, nor reads it if that use writes it. A
    /// second buffer over the same memory counts as something else.
    pub unsafe fn wrap<T: Pod>(&self, pointer: *mut T, bytes: usize) -> Result<Buffer> {
        let (start, bytes) = (Address(pointer as u64), bytes as u64);
        Ok(Buffer::new(self.core.adopt(Span { start, bytes }, ())?))
    }
}

impl Buffer {
    fn new(allocation: Allocation) -> Self {
        Self {
            usage: Usage::new(allocation.clone()),
            span: allocation.span(),
            allocation,
        }
    }

    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.span.bytes as usize
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }

    /// The address of its first byte, as kernels see it.
    pub fn address(&self) -> u64 {
        self.span.start.0
    }

    /// Where it lies.
    pub fn kind(&self) -> MemoryKind {
        self.allocation.kind()
    }

    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        let core = self.allocation.device().clone();
        Device { core }
    }

    /// A range of its bytes, as a buffer that shares them.
    pub fn slice(&self, bytes: impl RangeBounds<usize>) -> Result<Self> {
        let start = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            let len = self.len();
            return Err(invalid!(
                "the range {start}..{end} is not within a buffer of {len} bytes"
            ));
        }
        let span = Span {
            start: Address(self.address() + start as u64),
            bytes: (end - start) as u64,
        };
        Ok(Self {
            span,
            ..self.clone()
        })
    }

    /// What the builtins' planners take.
    pub(crate) fn span(&self) -> Span {
        self.span
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.allocation
    }

    pub(crate) fn to(&self, access: Access) -> Use {
        self.usage.to(access).within(self.span)
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span { start, bytes } = self.span;
        write!(
            f,
            "{bytes} bytes of {} memory at {start:?}",
            self.allocation.kind()
        )
    }
}
