//! Addresses, and runs of bytes.

use std::fmt;

/// An address that a device's kernels can reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A run of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Address,
    pub bytes: u64,
}

impl Span {
    /// Memory whose size only the caller knows.
    pub fn unbounded(start: Address) -> Self {
        let bytes = u64::MAX - start.0;
        Self { start, bytes }
    }
}
