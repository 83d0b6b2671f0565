//! Bad settings, as Level Zero reports them.

use level_zero_sys::ZE_RESULT_ERROR_UNINITIALIZED;

use crate::error::{Result, refusal};

/// The value of one of the [`zerun_core::Settings`]. A bad one keeps the driver from starting.
pub(crate) fn setting<T: Clone>(value: &zerun_core::Result<T>) -> Result<T> {
    let value = value.clone();
    value.map_err(|error| refusal!(ZE_RESULT_ERROR_UNINITIALIZED, "{error}"))
}
