//! The handlers of the entry points, and the objects behind the handles.
//!
//! Each checks the rules for which the specification names an error code. `zerun-core` checks the
//! rest and does the work.

pub mod commands;
pub mod context;
pub mod copies;
pub mod device;
pub mod driver;
pub mod event;
pub mod image;
mod image_format;
pub mod ipc;
mod ipc_handle;
pub mod kernel;
pub mod launches;
pub mod list;
pub mod memory;
pub mod module;
mod module_source;
pub mod queue;
mod reservations;
pub mod sampler;
pub mod sysman;
pub mod virtual_memory;

use std::ffi::c_char;
use std::time::Duration;

pub(crate) use context::Context;
pub(crate) use device::Device;
pub(crate) use driver::Driver;
pub(crate) use event::{Event, EventPool};
pub(crate) use image::Image;
pub(crate) use kernel::Kernel;
pub(crate) use list::CommandList;
pub(crate) use module::{BuildLog, Module};
pub(crate) use queue::{CommandQueue, Fence};
pub(crate) use sampler::Sampler;
pub(crate) use sysman::MemoryModule;
pub(crate) use virtual_memory::PhysicalMemory;

use crate::abi::{Destroyed, copy_text};
use crate::error::{Error, Result};
use crate::faults;

/// Destroys an object that has nothing to do but drop.
pub(crate) fn destroy<T>(_: Destroyed<T>) -> Result<()> {
    Ok(())
}

/// Ends a call by writing its one result.
fn answer<T>(place: &mut T, value: T) -> Result<()> {
    *place = value;
    Ok(())
}

/// Waits for something of the core's with a timeout as Level Zero gives it.
fn wait(
    timeout_ns: u64,
    wait: impl FnOnce(Option<Duration>) -> zerun_core::Result<bool>,
) -> Result<()> {
    let mut timeout = (timeout_ns != u64::MAX).then(|| Duration::from_nanos(timeout_ns));
    if faults::is_lost() {
        // Work from before the loss may still use memory that the program is about to free.
        timeout = Some(Duration::from_nanos(timeout_ns).min(Duration::from_secs(1)));
    }
    let has_ended = wait(timeout)?;
    faults::check_not_lost()?;
    match has_ended {
        true => Ok(()),
        false => Err(Error::NotReady),
    }
}

/// A name for a field of properties.
fn fixed_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut field = [0; N];
    copy_text(text, &mut field);
    field
}

fn fingerprint(bytes: &[u8]) -> [u8; 16] {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}
