//! Why a call fails, and how C learns of it.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use level_zero_sys::*;

/// Why a call does not return `ZE_RESULT_SUCCESS`.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// An answer rather than a failure, so it leaves the last error alone.
    #[error("not ready")]
    NotReady,
    /// The call breaks a rule for which the specification names a code.
    #[error("{reason}")]
    Refused { code: ze_result_t, reason: String },
    #[error(transparent)]
    Core(#[from] zerun_core::Error),
    #[error(transparent)]
    Builtin(#[from] zerun_builtins::Error),
    #[error(transparent)]
    Spirv(#[from] zerun_spirv::Error),
    #[error("bug in zerun: {0}")]
    Panic(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

macro_rules! refusal {
    ($code:expr, $($reason:tt)*) => {
        $crate::error::Error::Refused { code: $code, reason: format!($($reason)*) }
    };
}

macro_rules! ensure {
    ($condition:expr, $($refusal:tt)*) => {
        if !$condition {
            return Err($crate::error::refusal!($($refusal)*));
        }
    };
}

pub(crate) use {ensure, refusal};

/// Requires flags or an enumerator to be at most the highest that the specification defines.
pub(crate) fn check_enumeration(name: &str, value: u32, highest: u32) -> Result<()> {
    ensure!(
        value <= highest,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "{name} is {value:#x}, but must be at most {highest:#x}"
    );
    Ok(())
}

impl Error {
    fn code(&self) -> ze_result_t {
        match self {
            Self::NotReady => ZE_RESULT_NOT_READY,
            Self::Refused { code, .. } => *code,
            Self::Core(error) => core_code(error),
            Self::Builtin(error) => builtin_code(error),
            Self::Spirv(error) => spirv_code(error),
            Self::Panic(_) => ZE_RESULT_ERROR_UNKNOWN,
        }
    }
}

fn core_code(error: &zerun_core::Error) -> ze_result_t {
    use zerun_core::{Error::*, MemoryKind::Host};
    match error {
        NoDevice { .. } => ZE_RESULT_ERROR_UNINITIALIZED,
        Invalid(_) => ZE_RESULT_ERROR_INVALID_ARGUMENT,
        GroupSize { .. } => ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
        Builtin(error) => builtin_code(error),
        Spirv(error) => spirv_code(error),
        Unsupported(_) => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        AllocationSize { .. } => ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        OutOfMemory { kind: Host, .. } => ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        OutOfMemory { .. } => ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        Build(_) => ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
        System { .. } => ZE_RESULT_ERROR_UNKNOWN,
        DeviceLost(_) => ZE_RESULT_ERROR_DEVICE_LOST,
    }
}

fn builtin_code(error: &zerun_builtins::Error) -> ze_result_t {
    use zerun_builtins::Error::*;
    match error {
        OutOfBounds { .. } => ZE_RESULT_ERROR_INVALID_SIZE,
        Overlap { .. } => ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
        Misaligned { .. } => ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        Limit { .. } => ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        Unsupported(_) => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        _ => ZE_RESULT_ERROR_INVALID_ARGUMENT,
    }
}

fn spirv_code(error: &zerun_spirv::Error) -> ze_result_t {
    use zerun_spirv::Error::*;
    match error {
        NoSuchKernel(_) => ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
        Argument { .. } => ZE_RESULT_ERROR_INVALID_ARGUMENT,
        _ => ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of the C function `name`. No panic gets past, and an error's text is kept.
pub(crate) fn guard(name: &str, body: impl FnOnce() -> Result<()>) -> ze_result_t {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => ZE_RESULT_SUCCESS,
        Ok(Err(Error::NotReady)) => ZE_RESULT_NOT_READY,
        Ok(Err(error)) => report(name, &error),
        Err(panic) => {
            let literal = panic.downcast_ref::<&str>().map(|text| text.to_string());
            let message = literal.or_else(|| panic.downcast_ref().cloned());
            report(name, &Error::Panic(message.unwrap_or_default()))
        }
    }
}

#[cold]
fn report(name: &str, error: &Error) -> ze_result_t {
    let text = format!("{name}: {error}").replace('\0', "");
    tracing::warn!(target: "zerun::api", "{text}");
    // In an exit handler the thread's variables are gone already.
    let _ = LAST_ERROR.try_with(|last| last.replace(CString::new(text).unwrap_or_default()));
    error.code()
}

/// The text of this thread's last error, which is valid until its next one.
pub(crate) fn last_error() -> *const c_char {
    let text = LAST_ERROR.try_with(|last| last.borrow().as_ptr());
    text.unwrap_or(c"".as_ptr())
}
