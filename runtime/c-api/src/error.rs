//! Why a call fails, and how C learns of it.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::LocalKey;

use level_zero_sys::*;
use zerun_builtins::raycast::InvalidSetting;

#[derive(Debug)]
pub(crate) struct Error {
    pub code: ze_result_t,
    pub reason: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

macro_rules! refusal {
    ($code:expr, $($reason:tt)*) => {
        $crate::error::Error { code: $code, reason: format!($($reason)*) }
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

/// The driver's own code reaches the caller.
impl From<zerun_ze::Error> for Error {
    fn from(error: zerun_ze::Error) -> Self {
        refusal!(error.code, "{error}")
    }
}

impl From<zerun_types::Error> for Error {
    fn from(error: zerun_types::Error) -> Self {
        use zerun_types::Error::*;
        let code = match error {
            OutOfBounds { .. } => ZE_RESULT_ERROR_INVALID_SIZE,
            Overlap { .. } => ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
            Misaligned { .. } => ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
            Limit { .. } => ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
            Unsupported(_) => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            _ => ZE_RESULT_ERROR_INVALID_ARGUMENT,
        };
        refusal!(code, "{error}")
    }
}

impl From<InvalidSetting> for Error {
    fn from(setting: InvalidSetting) -> Self {
        zerun_types::Error::from(setting).into()
    }
}

/// Text for C, of which each thread has its own.
pub(crate) type ThreadText = RefCell<CString>;

/// In an exit handler the thread's variables are gone already, and the text is then empty.
pub(crate) fn set_text(place: &'static LocalKey<ThreadText>, text: &str) {
    let text = CString::new(text.replace('\0', "")).unwrap_or_default();
    _ = place.try_with(|place| place.replace(text));
}

pub(crate) fn text_in(place: &'static LocalKey<ThreadText>) -> *const c_char {
    let text = place.try_with(|place| place.borrow().as_ptr());
    text.unwrap_or(c"".as_ptr())
}

thread_local! {
    static LAST_ERROR: ThreadText = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn zerunGetLastError() -> *const c_char {
    text_in(&LAST_ERROR)
}

/// Runs the body of the C function `name`. No panic gets past, and an error's text is kept.
pub(crate) fn guard(name: &str, body: impl FnOnce() -> Result<()>) -> ze_result_t {
    let result = with_default_float_modes(|| catch_unwind(AssertUnwindSafe(body)));
    let error = match result {
        Ok(Ok(())) => return ZE_RESULT_SUCCESS,
        Ok(Err(error)) => error,
        Err(_) => refusal!(
            ZE_RESULT_ERROR_UNKNOWN,
            "a bug in zerun; see standard error"
        ),
    };
    set_text(&LAST_ERROR, &format!("{name}: {}", error.reason));
    error.code
}

/// The planners compute tables and test for NaN, so the caller's rounding, flushing and trapping
/// must not reach them.
fn with_default_float_modes<T>(body: impl FnOnce() -> T) -> T {
    /// Room for `fenv_t` on every processor.
    type Modes = [u64; 8];
    const FE_DFL_ENV: *const Modes = std::ptr::without_provenance(usize::MAX);
    #[link(name = "m")]
    unsafe extern "C" {
        fn fegetenv(modes: *mut Modes) -> c_int;
        fn fesetenv(modes: *const Modes) -> c_int;
    }
    let mut callers = Modes::default();
    // SAFETY: the modes have room, and Rust code runs only in the default ones.
    unsafe { (fegetenv(&mut callers), fesetenv(FE_DFL_ENV)) };
    let result = body();
    // SAFETY: these are the modes in which the caller goes on.
    unsafe { fesetenv(&callers) };
    result
}
