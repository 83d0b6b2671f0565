//! The compile service: a kernel of a SPIR-V module in, machine code or PTX out.
//!
//! A kernel comes from the disk cache, or goes through zerun's compiler and then LLVM.

mod cache;
mod inspect;
pub(crate) mod llvm;
mod service;
mod workers;

pub use cache::trusted_folder;
pub use inspect::{host_isa, inspect};
pub use llvm::{Output, installed_at, shipped_llvm};
pub use service::warm_up_compiler;
pub(crate) use service::{Artifact, Build, Compiler, ProgramSource};
