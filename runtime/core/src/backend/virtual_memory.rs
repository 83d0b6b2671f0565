//! Reserved addresses, and memory without an address that is mapped to them.

use zerun_types::{Address, MemoryKind, Span};

use super::{Opaque, SharedMemory};
use crate::error::Result;

/// Sizes, addresses and offsets are multiples of [`VirtualMemory::page_bytes`].
pub trait VirtualMemory {
    fn page_bytes(&self) -> Result<u64>;

    /// From `hint` on, if those addresses are free.
    fn reserve(&self, hint: Option<Address>, bytes: u64) -> Result<Address>;

    /// # Safety
    /// The addresses are reserved, and nothing is mapped to them.
    unsafe fn release(&self, addresses: Span) -> Result<()>;

    fn create(&self, kind: MemoryKind, bytes: u64) -> Result<PhysicalMemory>;

    /// The mapping keeps the memory alive.
    ///
    /// # Safety
    /// The addresses are reserved, and nothing is mapped to them. The memory reaches to their end.
    unsafe fn map(&self, addresses: Span, memory: &PhysicalMemory, offset: u64) -> Result<()>;

    /// # Safety
    /// The addresses are mapped, and nothing uses them any more.
    unsafe fn unmap(&self, addresses: Span) -> Result<()>;
}

/// Memory that has no address until it is mapped.
pub struct PhysicalMemory {
    pub kind: MemoryKind,
    pub bytes: u64,
    /// None if other processes cannot open it.
    pub shared: Option<SharedMemory>,
    pub(super) pages: Opaque,
}
