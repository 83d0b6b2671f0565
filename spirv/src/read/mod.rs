//! Reads SPIR-V: indexes a module's declarations and functions, and links modules.
//!
//! Function bodies stay as words until a kernel that calls them is translated.

mod calls;
pub mod debugging;
mod globals;
mod instruction;
mod kernels;
mod mangled;
mod program;
mod sub_groups;
mod support;
mod types;
mod unit;

pub use globals::Section;
pub use instruction::{Id, Instruction};
pub use mangled::MangledName;
pub use program::{Item, Part, Program, library_function};
pub use types::{Kind, Run, TypeInfo};
pub use unit::{BLOCK_ALIGNMENT, BasicBlock, Body, Unit};
