//! The numbers that pictures and volumes are made of.

/// The type of one channel of a pixel, or one component of a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `f32`
    F32,
    /// `i32`
    I32,
    /// `u32`
    U32,
}

impl ElementType {
    /// The size of one.
    pub fn bytes(self) -> u64 {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
        }
    }

    /// The bits of `value`, which for an integer type is rounded and saturated.
    pub(crate) fn bits_of(self, value: f64) -> u32 {
        let whole = value.round_ties_even();
        match self {
            Self::U8 => u32::from(whole as u8),
            Self::U16 => u32::from(whole as u16),
            Self::I16 => u32::from((whole as i16).cast_unsigned()),
            Self::F32 => (value as f32).to_bits(),
            Self::I32 => (whole as i32).cast_unsigned(),
            Self::U32 => whole as u32,
        }
    }
}
