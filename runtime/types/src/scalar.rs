//! The numbers that arrays are made of.

use std::fmt::{self, Display};

use crate::error::{Error, Result};

/// The type of an array's elements. Each builtin says which ones it takes.
///
/// It is displayed under NumPy's name, such as `uint8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// A byte that is 0 or 1.
    Bool,
    /// `u8`
    U8,
    /// `i8`
    I8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `u32`
    U32,
    /// `i32`
    I32,
    /// `u64`
    U64,
    /// `i64`
    I64,
    /// `f16`
    F16,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

impl Scalar {
    /// The size of one.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Its name in Rust, such as `u8`.
    pub fn rust_name(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Bool => ("bool", "bool"),
            Self::U8 => ("u8", "uint8"),
            Self::I8 => ("i8", "int8"),
            Self::U16 => ("u16", "uint16"),
            Self::I16 => ("i16", "int16"),
            Self::U32 => ("u32", "uint32"),
            Self::I32 => ("i32", "int32"),
            Self::U64 => ("u64", "uint64"),
            Self::I64 => ("i64", "int64"),
            Self::F16 => ("f16", "float16"),
            Self::F32 => ("f32", "float32"),
            Self::F64 => ("f64", "float64"),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.names().1)
    }
}

/// Requires `scalar` to be one of `allowed`.
pub fn check_scalar(argument: impl Display, scalar: Scalar, allowed: &[Scalar]) -> Result<()> {
    if allowed.contains(&scalar) {
        return Ok(());
    }
    let names: Vec<_> = allowed.iter().map(|it| it.rust_name()).collect();
    let rule = format!("must be one of {}", names.join(", "));
    Err(Error::invalid(argument, scalar.rust_name(), rule))
}
