//! What can go wrong in the engine.

use zerun_types::{AllocationRequest, MemoryKind};

/// What can go wrong in the engine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The reason ends with the remedy.
    #[error("no device `{id}`: {reason}")]
    NoDevice { id: String, reason: String },
    #[error("{0}")]
    Invalid(String),
    #[error("kernel `{kernel}` cannot run groups of {size:?}: {rule}")]
    GroupSize {
        kernel: String,
        size: [u32; 3],
        rule: String,
    },
    #[error(transparent)]
    Builtin(#[from] zerun_types::Error),
    #[error(transparent)]
    Spirv(#[from] zerun_spirv::Error),
    #[error("{0}")]
    Unsupported(String),
    #[error("cannot allocate {bytes} bytes: the size must be from 1 to {limit}")]
    AllocationSize { bytes: u64, limit: u64 },
    #[error("out of memory: cannot allocate {bytes} bytes of {kind} memory")]
    OutOfMemory { bytes: u64, kind: MemoryKind },
    /// The log of LLVM or of a GPU's driver.
    #[error("cannot build the kernel: {0}")]
    Build(String),
    /// A call into the system or a GPU's driver failed, and the device still works.
    #[error("{call} failed: {cause}")]
    System { call: &'static str, cause: String },
    #[error("the device is lost: {0}")]
    DeviceLost(String),
}

impl Error {
    /// For `map_err`: the system has refused `call`.
    pub(crate) fn system(call: &'static str) -> impl Fn(std::io::Error) -> Self + Copy {
        move |error| Self::System {
            call,
            cause: error.to_string(),
        }
    }

    pub(crate) fn out_of_memory(
        &AllocationRequest { bytes, kind, .. }: &AllocationRequest,
    ) -> Self {
        Self::OutOfMemory { bytes, kind }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! invalid {
    ($($text:tt)*) => { $crate::error::Error::Invalid(format!($($text)*)) };
}

macro_rules! unsupported {
    ($($text:tt)*) => { $crate::error::Error::Unsupported(format!($($text)*)) };
}

pub(crate) use {invalid, unsupported};
