//! The builtins, as methods of [`CommandList`](crate::CommandList). One module to a family.

mod labels;
mod remap;

pub use labels::{ExcludeOptions, IdType, LabelCounts, Labels};
pub use remap::{Border, ElementType, Interpolation, Picture, Positions, Precision, RemapOptions};
