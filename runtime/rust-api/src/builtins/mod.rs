//! The builtins, as methods of [`CommandList`](crate::CommandList). One module to a family.

mod array;
mod components;
mod copy;
mod generate;
mod image_copy;
mod labels;
#[cfg(feature = "ndarray")]
mod ndarrays;
mod pitched;
pub mod raycast;
mod remap;

pub use array::ArrayView;
pub use components::{ComponentCount, Connectivity, LabelOptions};
pub use generate::{SequenceElement, TaskElement};
pub use image_copy::ImagePart;
pub use labels::{ExcludeOptions, LabelCounts, Labels};
#[cfg(feature = "ndarray")]
pub use ndarrays::Element;
pub use pitched::Pitched;
pub use remap::{Border, Interpolation, Picture, Positions, Precision, RemapOptions};
