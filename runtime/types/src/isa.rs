//! The vector units of CPUs.

/// A vector instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Avx512,
    Avx2,
    Sse,
    Neon,
}

impl Isa {
    /// The width for a kernel that does not require a sub-group size. Two registers of floats keep
    /// a narrower unit busy while one of them waits, and halve the share of scalar bookkeeping.
    pub fn preferred_lanes(self) -> u32 {
        match self {
            Self::Avx512 | Self::Avx2 => 16,
            Self::Sse | Self::Neon => 8,
        }
    }
}
