//! A Level Zero runtime with builtin image and volume kernels, for CPUs and NVIDIA and Intel GPUs.
//!
//! Open a [`Device`], put data in [`Buffer`]s and [`Image`]s, and append commands to a
//! [`CommandList`]. An immediate list runs each command as it comes. A recorded one runs when it is
//! submitted to a [`Queue`], as often as you like.
//!
//! ```
//! # fn main() -> zerun::Result<()> {
//! let device = zerun::Device::open_default()?;
//! let source = device.buffer_from(&[1u32, 2, 3, 4])?;
//! let destination = device.buffer(source.len())?;
//! let mut list = device.immediate_list()?;
//! list.copy(&destination, &source)?;
//! assert_eq!(destination.to_vec::<u32>()?, [1, 2, 3, 4]);
//! # Ok(())
//! # }
//! ```
//!
//! Commands keep what they use alive, and host access waits for the commands that conflict with it.
//! Only launching your own SPIR-V and wrapping your own memory are `unsafe`.

#![warn(missing_docs, missing_debug_implementations)]

mod buffer;
mod builtins;
mod device;
mod error;
mod event;
mod host_access;
mod image;
mod kernel;
mod list;
mod queue;

pub use buffer::{Buffer, BufferOptions};
pub use builtins::*;
pub use bytemuck::Pod;
pub use device::{CpuOptions, Device, DeviceKind};
pub use error::{Error, Result};
pub use event::Event;
pub use image::{Addressing, Channel, Image, ImageFormat, Sampler};
pub use kernel::{Kernel, Launch, Module, ModuleBuilder};
pub use list::{Choice, CommandList};
pub use queue::{Queue, Submission};
/// Profiles a program from within its own subscriber.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// # fn main() -> zerun::Result<()> {
/// let profiler = zerun::Profiler::new();
/// tracing_subscriber::registry().with(profiler.clone()).init();
///
/// let device = zerun::Device::open_default()?;
/// let mut list = device.immediate_list()?;
/// list.copy(&device.buffer(1 << 20)?, &device.buffer(1 << 20)?)?;
/// list.finish()?;
/// assert!(profiler.summary().contains("copy.aligned"));
/// # Ok(())
/// # }
/// ```
#[cfg(feature = "profiler")]
#[doc(inline)]
pub use zerun_profile::Profiler;
/// [`Scalar`], as the type of a pixel's channels or of a voxel's components.
#[doc(no_inline)]
pub use zerun_types::Scalar as ElementType;
/// [`Scalar`], as the type of a label's id.
#[doc(no_inline)]
pub use zerun_types::Scalar as IdType;
#[doc(inline)]
pub use zerun_types::{Edge, Isa, MemoryKind, Scalar};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
