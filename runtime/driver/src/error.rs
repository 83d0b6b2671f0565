//! Why a call fails, and how C learns of it.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use level_zero_sys::*;
use zerun_core::{contain_panic, fork, with_default_floats};

use crate::forked_child;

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
    Builtin(#[from] zerun_types::Error),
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

fn builtin_code(error: &zerun_types::Error) -> ze_result_t {
    use zerun_types::Error::*;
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

/// Runs the body of the C function `name` in the default floating-point environment. No panic gets
/// past, and an error's text is kept.
pub(crate) fn guard(name: &str, body: impl FnOnce() -> Result<()>) -> ze_result_t {
    let answer = || forked_child::answer(name).unwrap_or_else(|| with_default_floats(body));
    match contain_panic(answer) {
        Ok(Ok(())) => ZE_RESULT_SUCCESS,
        Ok(Err(Error::NotReady)) => ZE_RESULT_NOT_READY,
        Ok(Err(error)) => report(name, &error),
        Err(message) => report(name, &Error::Panic(message)),
    }
}

#[cold]
fn report(name: &str, error: &Error) -> ze_result_t {
    // The code is all that is left to give if a subscriber panics.
    _ = contain_panic(|| {
        let text = format!("{name}: {error}").replace('\0', "");
        let copy = CString::new(text.as_str()).unwrap_or_default();
        // In an exit handler the thread's variables are gone already.
        _ = LAST_ERROR.try_with(|last| last.replace(copy));
        if !fork::is_unusable_child() {
            with_default_floats(|| tracing::warn!(target: "zerun::api", "{text}"));
        }
    });
    error.code()
}

/// Runs the body of a C function that has no result code, or of an exit handler. None if it panics,
/// or in a child that can use nothing.
pub(crate) fn guard_value<T>(body: impl FnOnce() -> T) -> Option<T> {
    fork::check().ok()?;
    contain_panic(|| with_default_floats(body)).ok()
}

/// The text of this thread's last error, which is valid until its next one.
pub(crate) fn last_error() -> *const c_char {
    let text = LAST_ERROR.try_with(|last| last.borrow().as_ptr());
    text.unwrap_or(c"".as_ptr())
}
