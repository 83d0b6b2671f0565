//! The vector units of CPUs.

use std::fmt;

/// A vector instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// x86-64 with AVX-512 F, BW, DQ and VL: 16 lanes.
    Avx512,
    /// x86-64 with AVX2 and FMA: 16 lanes.
    Avx2,
    /// Any x86-64: 8 lanes.
    Sse,
    /// AArch64: 8 lanes.
    Neon,
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avx512 => "AVX-512",
            Self::Avx2 => "AVX2",
            Self::Sse => "SSE",
            Self::Neon => "NEON",
        })
    }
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
