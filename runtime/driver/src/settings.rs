//! What the environment asks of the driver.

use std::fmt::Display;

use level_zero_sys::ZE_RESULT_ERROR_UNINITIALIZED;

use crate::error::{Result, refusal};

/// The value of an environment variable, unless it is unset or empty.
pub(crate) fn variable<T, E: Display>(
    name: &str,
    parse: impl FnOnce(&str) -> std::result::Result<T, E>,
) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    let text = value.trim();
    let parsed = (!text.is_empty()).then(|| parse(text)).transpose();
    parsed.map_err(|error| refusal!(ZE_RESULT_ERROR_UNINITIALIZED, "{name}={text}: {error}"))
}

/// The optional features that the devices pretend to lack, as some Intel GPUs do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hidden {
    pub images: bool,
    pub fp64: bool,
}

impl Hidden {
    pub fn from_environment() -> Result<Self> {
        let hidden = variable("ZERUN_WITHOUT", |text| {
            let mut hidden = Self::default();
            for feature in text.split(',') {
                match feature.trim() {
                    "images" => hidden.images = true,
                    "fp64" => hidden.fp64 = true,
                    other => return Err(format!("`{other}` is neither images nor fp64")),
                }
            }
            Ok(hidden)
        });
        Ok(hidden?.unwrap_or_default())
    }
}

/// The indices of the devices that Level Zero's affinity mask admits, if there is one. The entry
/// `1.0` names the first tile of device 1, which is the whole of any of ours.
pub(crate) fn affinity_mask() -> Result<Option<Vec<usize>>> {
    variable("ZE_AFFINITY_MASK", |text| {
        let entries = text.split(',').map(str::trim);
        let devices = entries.map(|entry| entry.split_once('.').map_or(entry, |(root, _)| root));
        devices.map(str::parse).collect()
    })
}
