//! Kinds of memory, and requests for it.

use std::fmt;

/// Where a buffer lies. Kernels reach all three kinds, and on a CPU they are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The device's own memory, which is the fastest for kernels.
    #[default]
    Device,
    /// Pinned host memory, which is the fastest to copy to and from a GPU.
    Host,
    /// Memory that moves to whichever side uses it.
    Shared,
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Shared => "shared",
        })
    }
}

/// One end of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    /// Its first byte.
    Start,
    /// Its last byte.
    End,
}

/// What to allocate.
#[derive(Clone, Copy, Debug)]
pub struct AllocationRequest {
    pub kind: MemoryKind,
    pub bytes: u64,
    /// A power of two, or 0. Allocations are 256-byte aligned in any case.
    pub alignment: u64,
    pub zeroed: bool,
    /// Puts this end against an unmapped page, where the device can. At the end, that overrides
    /// the alignment.
    pub guard: Option<Edge>,
    /// As a GPU's driver allocates: no page is shared with other data, and
    /// [`AllocationRequest::SLACK_BYTES`] past the end can be read.
    pub is_padded: bool,
}

impl AllocationRequest {
    pub const SLACK_BYTES: u64 = 4 << 10;

    pub fn new(kind: MemoryKind, bytes: u64) -> Self {
        Self {
            kind,
            bytes,
            alignment: 0,
            zeroed: false,
            guard: None,
            is_padded: false,
        }
    }

    /// The size with the slack behind it.
    pub fn readable_bytes(&self) -> u64 {
        let slack = if self.is_padded { Self::SLACK_BYTES } else { 0 };
        self.bytes.saturating_add(slack)
    }

    /// The alignment that the allocation gets.
    pub fn alignment(&self) -> u64 {
        self.alignment.max(256)
    }
}
