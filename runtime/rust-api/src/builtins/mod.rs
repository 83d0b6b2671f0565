//! The builtins, as methods of [`CommandList`](crate::CommandList). One module to a family.

mod components;
mod copy;
mod generate;
mod image_copy;
mod labels;
mod pitched;
pub mod raycast;
mod remap;

pub use components::{ComponentCount, Connectivity, LabelOptions};
pub use generate::{SequenceElement, TaskElement};
pub use image_copy::ImagePart;
pub use labels::{ExcludeOptions, IdType, LabelCounts, Labels};
pub use pitched::Pitched;
pub use remap::{Border, ElementType, Interpolation, Picture, Positions, Precision, RemapOptions};
