//! A call that the loader or the driver refused.

use std::fmt;

use level_zero_sys::*;

/// A call that the loader or the driver refused, with the code that it gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub call: &'static str,
    pub code: ze_result_t,
    /// The log of a build. Empty for all else.
    pub log: String,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn check(call: &'static str, code: ze_result_t) -> Result<()> {
    let log = String::new();
    match code {
        ZE_RESULT_SUCCESS => Ok(()),
        _ => Err(Error { call, code, log }),
    }
}

macro_rules! names {
    ($($code:ident)*) => { &[$(($code, stringify!($code))),*] };
}

const NAMES: &[(ze_result_t, &str)] = names! {
    ZE_RESULT_NOT_READY
    ZE_RESULT_ERROR_DEVICE_LOST
    ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
    ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
    ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
    ZE_RESULT_ERROR_MODULE_LINK_FAILURE
    ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET
    ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE
    ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
    ZE_RESULT_ERROR_NOT_AVAILABLE
    ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
    ZE_RESULT_ERROR_UNINITIALIZED
    ZE_RESULT_ERROR_UNSUPPORTED_VERSION
    ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
    ZE_RESULT_ERROR_INVALID_ARGUMENT
    ZE_RESULT_ERROR_INVALID_NULL_HANDLE
    ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE
    ZE_RESULT_ERROR_INVALID_NULL_POINTER
    ZE_RESULT_ERROR_INVALID_SIZE
    ZE_RESULT_ERROR_UNSUPPORTED_SIZE
    ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT
    ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT
    ZE_RESULT_ERROR_INVALID_ENUMERATION
    ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION
    ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT
    ZE_RESULT_ERROR_INVALID_KERNEL_NAME
    ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION
    ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION
    ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX
    ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE
    ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED
    ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE
    ZE_RESULT_ERROR_OVERLAPPING_REGIONS
    ZE_RESULT_ERROR_UNKNOWN
};

impl Error {
    /// Whether the loader or the driver lacks the function. Loaders differ in how they say so.
    pub fn is_missing_function(&self) -> bool {
        matches!(
            self.code,
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                | ZE_RESULT_ERROR_UNSUPPORTED_VERSION
                | ZE_RESULT_ERROR_UNINITIALIZED
        )
    }

    /// The code, by name and number.
    pub fn cause(&self) -> String {
        let known = NAMES.iter().find(|(code, _)| *code == self.code);
        let name = known.map_or("a Level Zero error", |(_, name)| name);
        format!("{name} ({:#x})", self.code)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} gave {}", self.call, self.cause())?;
        match self.log.trim_end() {
            "" => Ok(()),
            log => write!(f, "\n{log}"),
        }
    }
}

impl std::error::Error for Error {}
