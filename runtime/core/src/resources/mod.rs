//! What a program makes on a device: allocations, images, modules and kernels.

mod allocation;
mod builtin_kernels;
mod context;
mod deferred_free;
mod device;
mod image;
mod kernel;
mod module;
mod queues;

pub use allocation::Allocation;
pub use context::Context;
pub use device::Device;
pub use image::Image;
pub use kernel::{Argument, Kernel};
pub use module::{Module, ModulePart};
pub(crate) use queues::{PendingWork, Queues};
