//! zerun's builtin kernels, their registry and the choice between variants.
//!
//! Each family offers pure functions that check a request and turn it into a [`Plan`]. This crate
//! is internal to zerun: programs use the `zerun` crate.

#![forbid(unsafe_code)]

pub mod components;
pub mod copy;
pub mod labels;
mod plan;
pub mod raycast;
mod registry;
pub mod remap;

pub use plan::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};
pub use registry::{modules, variants};
