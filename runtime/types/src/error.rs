//! Why the arguments of a request are refused.

use std::fmt::Display;

use crate::Address;

/// Why a request for a builtin is refused. Nothing has been recorded or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument breaks a rule, which is worded to follow "but".
    #[error("{argument} is {value}, but {rule}")]
    Invalid {
        argument: String,
        value: String,
        rule: String,
    },
    /// A region ends past the end of its memory.
    #[error("{argument} needs {needed} bytes, but its memory holds {available}")]
    OutOfBounds {
        argument: String,
        needed: u128,
        available: u64,
    },
    /// An output shares a byte with another argument.
    #[error("{output} and {other} overlap, first at address {address:?}")]
    Overlap {
        output: String,
        other: String,
        address: Address,
    },
    /// An address or a pitch does not suit the type of the elements.
    #[error("{argument} is {value:#x}, but must be a multiple of {alignment}")]
    Misaligned {
        argument: String,
        value: u64,
        alignment: u64,
    },
    /// The request is sound, but larger than zerun takes.
    #[error("{argument} is {value}, which exceeds the limit of {limit}")]
    Limit {
        argument: String,
        value: u64,
        limit: u64,
    },
    /// The request is sound, but the device lacks something.
    #[error("unsupported on this device: {0}")]
    Unsupported(String),
}

impl Error {
    /// For example `Error::invalid("the level", 300, "must be at most 255")`.
    pub fn invalid(argument: impl Display, value: impl Display, rule: impl Display) -> Self {
        Self::Invalid {
            argument: argument.to_string(),
            value: value.to_string(),
            rule: rule.to_string(),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Requires `value` to be at most `limit`.
pub fn check_limit(argument: impl Display, value: u64, limit: u64) -> Result<()> {
    if value > limit {
        return Err(Error::Limit {
            argument: argument.to_string(),
            value,
            limit,
        });
    }
    Ok(())
}
