//! zerun's engine: Level Zero's semantics on raw addresses, and the back ends.
//!
//! The safe API and the Level Zero driver are both thin layers on it. A [`List`] checks and
//! compiles commands, a [`Queue`] runs them in order, and [`Event`]s order queues among each other
//! and with the host. This crate is internal to zerun: programs use the `zerun` crate.
//!
//! # Layers
//!
//! A module imports only from those below it, which `tests/engine/layers.rs` checks.
//!
//! | Module | Holds |
//! |---|---|
//! | `discovery` | Finding and opening devices |
//! | `commands` | Lists, which check and compile commands |
//! | `scheduling` | Queues, events, and who uses a resource |
//! | `resources` | Devices, contexts, allocations, images, modules and kernels |
//! | `backend` | `cpu`, `cuda` and `ze` |
//! | `compile` | The compile service: the cache, LLVM and its threads |
//! | `checking` | The checked heap, the judging of accesses, and reports |
//! | `sync` | Locks that the model checker can replace |
//! | `process` | Threads, pages, clocks, `fork` and exit |
//! | `settings` | The environment's variables |
//! | `device_id` | The names of devices |
//! | `demangle` | The names of C++ kernels |
//! | `error` | What can go wrong |
//!
//! # Tracing
//!
//! All at the debug level. The spans are `discover`, `load`, `compile` (`kernel`, `cached`),
//! `append` (`command`, `kind`), `submit` (`queue`, `submission`) and `transfer` (`bytes`). Each
//! launch or transfer that has run is an event with the target `zerun::device` and the fields
//! `device`, `queue`, `submission`, `command`, `kernel`, `variant`, `reason`, `bytes`, `start_ns`
//! and `end_ns`, on the clock of [`now`]. Commands are timed only while that target is enabled.

mod backend;
mod checking;
mod commands;
mod compile;
mod demangle;
mod device_id;
mod discovery;
mod error;
#[cfg(test)]
mod model_tests;
mod process;
mod resources;
mod scheduling;
mod settings;
mod sync;

pub use backend::{
    CpuOptions, ImageFormat, ImageKind, ImageLimits, ImageShape, KernelResources, LaunchLimits,
    MemoryProperties, PciAddress, PhysicalMemory, Properties, SharedMemory, VirtualMemory,
};
pub use checking::{Checker, Declaration, EndProcess, Order, Reporter, start_report};
pub use commands::{ImageRegion, List};
pub use compile::{
    Output, host_isa, inspect, installed_at, shipped_llvm, trusted_folder, warm_up_compiler,
};
pub use demangle::demangled;
pub use device_id::{DeviceId, Family};
pub use error::{Error, Result};
pub use process::{
    Interval, contain_panic, file_mapped_at, fork, now, raw_now, with_default_floats,
};
pub use resources::{Allocation, Argument, Context, Device, Image, Kernel, Module, ModulePart};
pub use scheduling::{
    Access, Dependencies, Event, EventOptions, Label, Queue, SharedEvents, Ticket, Usage, Use,
};
pub use settings::{Check, CheckList, CheckSettings, HiddenFeatures, MAX_CPUS, Settings};
pub use zerun_spirv::{ParameterKind, Specialization};
pub use zerun_types::{
    Address, AllocationRequest, Edge, Isa, MemoryKind, Range, Sampler, Span, View,
};
