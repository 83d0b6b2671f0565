//! What can go wrong.

use zerun_core::Error as Core;

/// What can go wrong. Each message names the value at fault and, where it is known, the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device does not exist, or a library that it needs is missing.
    #[error("no device `{id}`: {reason}")]
    #[non_exhaustive]
    NoDevice {
        /// The name that was asked for.
        id: String,
        /// What is missing, and what to install.
        reason: String,
    },
    /// An argument breaks a rule. Nothing has been recorded or written.
    #[error("{0}")]
    InvalidArgument(String),
    /// The request is sound, but this device cannot do it.
    #[error("{0}")]
    Unsupported(String),
    /// Memory of this size cannot be had.
    #[error("{0}")]
    OutOfMemory(String),
    /// A module cannot be read, linked or compiled.
    #[error("{0}")]
    Build(String),
    /// The system or a GPU's driver failed. A queue that met this runs nothing more.
    #[error("{0}")]
    Device(String),
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

#[doc(hidden)]
impl From<Core> for Error {
    fn from(error: Core) -> Self {
        use zerun_spirv::Error::{Argument, NoSuchKernel};
        let text = error.to_string();
        match error {
            Core::NoDevice { id, reason } => Self::NoDevice { id, reason },
            Core::Builtin(zerun_types::Error::Unsupported(_)) | Core::Unsupported(_) => {
                Self::Unsupported(text)
            }
            Core::Invalid(_)
            | Core::GroupSize { .. }
            | Core::Builtin(_)
            | Core::Spirv(Argument { .. } | NoSuchKernel(_)) => Self::InvalidArgument(text),
            Core::AllocationSize { .. } | Core::OutOfMemory { .. } => Self::OutOfMemory(text),
            Core::Spirv(_) | Core::Build(_) => Self::Build(text),
            Core::System { .. } | Core::DeviceLost(_) => Self::Device(text),
        }
    }
}

#[doc(hidden)]
impl From<zerun_types::Error> for Error {
    fn from(error: zerun_types::Error) -> Self {
        Core::from(error).into()
    }
}

macro_rules! invalid {
    ($($text:tt)*) => { $crate::Error::InvalidArgument(format!($($text)*)) };
}

pub(crate) use invalid;
