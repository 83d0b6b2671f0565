//! Copies, fills and generators.
//!
//! Each function checks one request and plans it as a single launch, or as none if it is empty.

mod buffer;
mod generate;
mod image;
#[rustfmt::skip]
mod interface;
mod launch;
mod tables;
mod variants;

pub use buffer::{boxed, buffer};
pub use generate::{MAX_PATTERN_BYTES, SEQUENCE_TYPES, fill, sequence, tasks};
pub use image::{ImageBox, ImageShape, buffer_to_image, image_to_buffer, image_to_image};
pub(crate) use variants::VARIANTS;
