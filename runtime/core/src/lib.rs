//! zerun's engine: Level Zero's semantics on raw addresses, and the back ends.
//!
//! The safe API and the Level Zero driver are both thin layers on it. A [`List`] checks and
//! compiles commands, a [`Queue`] runs them in order, and [`Event`]s order queues among each other
//! and with the host. This crate is internal to zerun: programs use the `zerun` crate.
//!
//! # Tracing
//!
//! All at the debug level. The spans are `discover`, `load`, `compile` (`kernel`, `cached`),
//! `append` (`command`, `kind`), `submit` (`queue`, `submission`) and `transfer` (`bytes`). Each
//! launch or transfer that has run is an event with the target `zerun::device` and the fields
//! `device`, `queue`, `submission`, `command`, `kernel`, `variant`, `reason`, `bytes`, `start_ns`
//! and `end_ns`, on the clock of [`now`]. Commands are timed only while that target is enabled.

mod backend;
mod builtin_kernels;
mod cache;
pub mod checking;
mod clock;
mod command;
mod deferred_free;
mod demangle;
mod device;
mod discovery;
mod error;
mod event;
mod image;
mod inspect;
mod kernel;
mod list;
mod llvm;
mod memory;
mod module;
mod panics;
mod process;
mod properties;
mod queue;
mod signal;
mod stdout;
mod switch;
mod sync;
mod usage;

use process::exit;

pub use backend::CpuOptions;
pub use cache::{cache_folder, trusted_folder};
pub use clock::{Interval, now};
pub use command::{Dependencies, Label};
pub use demangle::demangled;
pub use device::Device;
pub use discovery::{DeviceId, Family};
pub use error::{Error, Result};
pub use event::{Event, EventOptions};
pub use image::{Image, ImageFormat, ImageKind, ImageShape};
pub use inspect::{host_isa, inspect};
pub use kernel::{Argument, Kernel, KernelResources, Range};
pub use list::{ImageRegion, List};
pub use llvm::Output;
pub use memory::{Allocation, AllocationRequest, Edge, MemoryKind};
pub use module::Module;
pub use panics::contain_panic;
pub use process::float_environment::with_default_floats;
pub use process::fork;
pub use properties::{ImageLimits, LaunchLimits, MemoryProperties, PciAddress, Properties};
pub use queue::{Queue, Ticket};
pub use switch::switch;
pub use usage::{Access, Usage, Use};
pub use zerun_spirv::{ParameterKind, Specialization};
pub use zerun_types::{Address, Span, View};
pub use zerun_types::{Isa, Sampler};
