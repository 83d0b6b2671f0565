//! The driver's codes as the engine's errors. Each message names the call and the code.

use level_zero_sys::*;

use crate::error::Error;

impl From<zerun_ze::Error> for Error {
    fn from(error: zerun_ze::Error) -> Self {
        match error.code {
            ZE_RESULT_ERROR_DEVICE_LOST | ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET => {
                Self::DeviceLost(error.to_string())
            }
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE | ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT => {
                Self::Unsupported(error.to_string())
            }
            _ if error.call == "zeModuleCreate" => Self::Build(error.to_string()),
            _ => Self::System {
                call: error.call,
                cause: error.cause(),
            },
        }
    }
}

/// Whether the driver has no room for an allocation or an image.
pub(super) fn is_out_of_memory(error: &zerun_ze::Error) -> bool {
    matches!(
        error.code,
        ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
            | ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
            | ZE_RESULT_ERROR_UNSUPPORTED_SIZE
    )
}
