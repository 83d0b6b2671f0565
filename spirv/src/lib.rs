//! zerun's compiler: OpenCL SPIR-V to vectorised LLVM IR for CPUs, and to LLVM IR for NVIDIA GPUs.
//!
//! [`Module::parse`] reads and reflects a module, [`Module::compile`] turns one of its kernels
//! into LLVM IR text for a [`Target`], and [`Interface::pack`] lays out the arguments of a launch.
//! This crate is internal to zerun: programs use the `zerun` crate.

#![forbid(unsafe_code)]

mod analysis;
pub mod checking;
mod divisors;
mod emit;
mod error;
#[cfg(test)]
mod file_tests;
mod header;
mod interface;
mod ir;
mod lane_choice;
mod module;
mod passes;
mod printing;
mod read;
mod reflect;
mod stack;
mod target;
mod translate;

pub use error::Error;
pub use interface::{
    Argument, ENTRY_POINT, ImageDescriptor, Interface, LaunchShape, MAX_GROUP_SIZE,
    PRINT_BUFFER_BYTES, Packed, StreamMemory, Trap, Turn,
};
pub use module::{Compiled, Module, Specialization, Translated};
pub use printing::take_printed;
pub use read::Part;
pub use reflect::{GlobalVariable, Globals, Kernel, Parameter, ParameterKind};
pub use target::{CpuTarget, LaneLayout, PtxTarget, Target, WARP_SIZE};
