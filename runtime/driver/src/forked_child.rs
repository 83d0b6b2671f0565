//! What the driver answers in a forked child that can run nothing.
//!
//! The child finds the device lost. It can still describe work, and gets an error when it appends,
//! waits, allocates or builds.

use crate::error::Result;

/// The starts of the names of functions that take no lock which a thread of the parent may have
/// held, and do not reach a GPU's driver.
const HARMLESS: [&str; 12] = [
    "zeCommandListCreate",
    "zeCommandQueueCreate",
    "zeContextCreate",
    "zeDeviceGet",
    "zeDriverGetLastErrorDescription",
    "zeEventCreate",
    "zeEventPoolCreate",
    "zeFenceCreate",
    "zeKernelCreate",
    "zeKernelSet",
    "zeKernelSuggestGroupSize",
    "zerGetLastErrorDescription",
];

/// The result of the function `name`, unless it can run as usual.
pub(crate) fn answer(name: &str) -> Option<Result<()>> {
    let refusal = zerun_core::fork::check().err()?;
    if HARMLESS.iter().any(|start| name.starts_with(start)) {
        return None;
    }
    // What the child holds goes when it ends, so its exit handlers may release it without errors.
    if name.ends_with("Destroy") || name.contains("MemFree") {
        return Some(Ok(()));
    }
    Some(Err(refusal.into()))
}
