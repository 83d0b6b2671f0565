//! Starting the engine, and naming its devices.

use std::path::PathBuf;

use pyo3::prelude::*;
use zerun::Device;

use crate::failure::Result;

/// `path` is where this library is installed. A copy in a forked child cannot tell.
#[pyfunction]
pub fn start(path: PathBuf) -> Result<()> {
    zerun_core::installed_at(&path);
    crate::traces::start_log()
}

/// The fields of Python's `Device`.
type Facts = (String, String, String, u32, u64);

#[pyfunction]
pub fn devices() -> Result<Vec<Facts>> {
    // Without it the list would be empty, and hide why.
    Device::open("cpu")?;
    let facts = |device: &Device| {
        let (name, description) = (device.name().into(), device.description().into());
        let (units, bytes) = (device.compute_units(), device.memory_bytes());
        (device.id(), name, description, units, bytes)
    };
    Ok(Device::all().iter().map(facts).collect())
}

/// The full name of a device that exists: `cuda:0` for `cuda`.
#[pyfunction]
pub fn device_id(name: &str) -> Result<String> {
    Ok(Device::open(name)?.id())
}
