//! The basic types that the compiler, the builtins and the engine share.
//!
//! This crate depends on none of zerun's, and is internal: programs use the `zerun` crate.

#![forbid(unsafe_code)]

mod address;
mod error;
mod isa;
mod memory;
mod range;
mod region;
mod sampler;
mod scalar;

pub use address::{Address, Span};
pub use error::{Error, Result, check_limit};
pub use isa::Isa;
pub use memory::{AllocationRequest, Edge, MemoryKind};
pub use range::Range;
pub use region::{Region, View};
pub use sampler::Sampler;
pub use scalar::{Scalar, check_scalar};
