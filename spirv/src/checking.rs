//! The contract between a checked kernel and the runtime that reports what it finds.
//!
//! All memory that such a kernel may use lies in one heap of three regions. The first holds host
//! and shared memory. The second has the addresses of device memory, but is never mapped, so that
//! the host cannot touch it. Its bytes lie in the third, one region further on.

use std::mem::offset_of;

/// The size of each region of the heap.
pub const REGION_BYTES: u64 = 1 << 41;
/// The first two regions are cut into granules, and no two allocations share one.
pub const GRANULE_BYTES: u64 = 1 << 16;
/// The table has an entry for each granule, then an empty one for all other addresses.
pub const GRANULES: u64 = 2 * REGION_BYTES / GRANULE_BYTES;

/// What [`LaunchShape::checker`](crate::LaunchShape::checker) points to.
#[repr(C)]
pub struct CheckHooks {
    /// If it returns, the kernel goes on.
    pub report: unsafe extern "C" fn(*const CheckHooks, *const Finding),
    pub heap: u64,
    /// The address of the table: for each granule, the start and the size of its allocation.
    pub table: u64,
}

impl CheckHooks {
    pub(crate) const HEAP: u64 = offset_of!(Self, heap) as u64;
    pub(crate) const TABLE: u64 = offset_of!(Self, table) as u64;
}

/// What a check found, as the kernel writes it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finding {
    site: u64,
    pub group_id: [u64; 3],
    pub local_id: [u64; 3],
    details: [u64; 4],
}

/// The kind of object that a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Memory {
    /// An allocation, or nothing if the pointer is wild.
    Heap,
    Private,
    Local,
    Constant,
    /// A program-scope variable.
    Variable,
    Arguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Access(BadAccess),
    /// Only so many work-items of the group waited at the barrier.
    Barrier {
        arrived: u64,
    },
}

/// An access that leaves its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadAccess {
    pub writes: bool,
    pub bytes: u64,
    /// Zero for private memory that has no address of its own.
    pub address: u64,
    /// From the start of the object.
    pub offset: i64,
    pub object_bytes: u64,
    pub memory: Memory,
}

/// What is known of a check when it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    /// One more than an index into the interface's lines, or 0 if unknown.
    pub line: u32,
    /// The size of the access, or 0 for a barrier.
    pub bytes: u16,
    pub writes: bool,
}

impl Site {
    pub fn bits(self) -> u64 {
        u64::from(self.line) << 32 | u64::from(self.writes) << 16 | u64::from(self.bytes)
    }
}

impl Finding {
    pub(crate) const WORDS: usize = size_of::<Self>() / size_of::<u64>();

    /// Only `arrived` work-items of the group waited at the [`Turn::barrier`](crate::Turn::barrier).
    pub fn partial_barrier(barrier: u64, group_id: [u64; 3], arrived: u64) -> Self {
        Self {
            site: barrier >> 32 << 32,
            group_id,
            local_id: [0; 3],
            details: [arrived, 0, 0, 0],
        }
    }

    /// An index into [`Interface::lines`](crate::Interface::lines), if the source line is known.
    pub fn line(&self) -> Option<usize> {
        ((self.site >> 32) as usize).checked_sub(1)
    }

    pub fn fault(&self) -> Fault {
        use Memory::*;
        let (bytes, [first, offset, object_bytes, memory]) = (self.site & 0xffff, self.details);
        if bytes == 0 {
            return Fault::Barrier { arrived: first };
        }
        let mut kinds = [Private, Local, Constant, Variable, Arguments].into_iter();
        Fault::Access(BadAccess {
            writes: self.site >> 16 & 1 == 1,
            bytes,
            address: first,
            offset: offset as i64,
            object_bytes,
            memory: kinds.find(|&kind| kind as u64 == memory).unwrap_or(Heap),
        })
    }
}
