//! Level Zero objects that own their handles, under any driver.
//!
//! The `ze` back end and the library of `zerun.h` are both built on them. Nothing here waits for
//! the device. This crate is internal to zerun.

mod api;
mod device;
mod error;
mod events;
mod exit;
mod image;
mod kernel;
mod list;
mod memory;
mod module;

pub use api::{Handle, enumerate, loader};
pub use device::{DeviceReport, Session};
pub use error::{Error, Result, check};
pub use events::{Event, EventPools};
pub use exit::{is_exiting, watch_for_exit, with_loader};
pub use image::{ImageHandle, create_view, plain_format, raw_format};
pub use kernel::{Argument, Kernel, Launch, Range};
pub use level_zero_sys as sys;
pub use list::barrier;
pub use memory::{Memory, MemoryType};
pub use module::{Binary, Module};
