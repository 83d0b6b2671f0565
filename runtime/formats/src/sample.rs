//! The types of samples.

use std::fmt;

use half::f16;
use zerun_types::Scalar;

use crate::Number;

/// What the formats need to know of a type of samples.
pub(crate) trait StoredScalar: Sized {
    /// The type of this size and of NumPy's `kind`.
    fn of_kind(kind: char, bytes: usize) -> Option<Self>;

    /// NumPy's `b`, `u`, `i` or `f`.
    fn kind(self) -> char;

    fn size(self) -> usize;

    /// Reverses the bytes of each sample, unless they are in this machine's order already.
    fn swap_order(self, big_endian: bool, samples: &mut [u8]);
}

impl StoredScalar for Scalar {
    fn of_kind(kind: char, bytes: usize) -> Option<Self> {
        use Scalar::*;
        let all = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64];
        all.into_iter()
            .find(|known| known.kind() == kind && known.size() == bytes)
    }

    fn kind(self) -> char {
        match self {
            Self::Bool => 'b',
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => 'u',
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => 'i',
            _ => 'f',
        }
    }

    fn size(self) -> usize {
        self.bytes() as usize
    }

    fn swap_order(self, big_endian: bool, samples: &mut [u8]) {
        if big_endian != cfg!(target_endian = "big") {
            with_sample!(self, T => {
                for sample in samples.as_chunks_mut::<{ size_of::<T>() }>().0 {
                    sample.reverse();
                }
            });
        }
    }
}

/// A Rust type that samples can have.
pub trait Sample: bytemuck::Pod + PartialOrd + fmt::Display + std::str::FromStr {
    const TYPE: Scalar;

    fn to_f64(self) -> f64;

    fn to_number(self) -> Number {
        Number::Real(self.to_f64())
    }

    /// A float type rounds `value`. An integer type holds it exactly, or not at all.
    fn from_f64(value: f64) -> Option<Self>;
}

macro_rules! integer_samples {
    ($($rust:ty: $name:ident),*) => {$(
        impl Sample for $rust {
            const TYPE: Scalar = Scalar::$name;

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            fn to_number(self) -> Number {
                Number::Integer(self.into())
            }

            #[inline]
            fn from_f64(value: f64) -> Option<Self> {
                Some(value as Self).filter(|&whole| whole as f64 == value)
            }
        }
    )*};
}

macro_rules! float_samples {
    ($($rust:ty: $name:ident = $round:expr),*) => {$(
        impl Sample for $rust {
            const TYPE: Scalar = Scalar::$name;

            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline]
            fn from_f64(value: f64) -> Option<Self> {
                Some(value).map($round)
            }
        }
    )*};
}

integer_samples!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64);
float_samples!(f16: F16 = f16::from_f64, f32: F32 = |v| v as f32, f64: F64 = f64::from);

/// Evaluates `$body` with `$alias` standing for the Rust type of a [`Scalar`].
macro_rules! with_sample {
    ($type:expr, $alias:ident => $body:expr) => {
        with_sample!($type, $alias => $body;
            Bool u8, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 half::f16, F32 f32, F64 f64)
    };
    ($type:expr, $alias:ident => $body:expr; $($name:ident $rust:ty),*) => {
        match $type {
            $($crate::Scalar::$name => {
                type $alias = $rust;
                $body
            })*
            other => unreachable!("no format reads {other}"),
        }
    };
}

pub(crate) use with_sample;
