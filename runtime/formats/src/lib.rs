//! Reads and writes the image and volume files of the zerun command.
//!
//! [`read`] gives an [`Array`]: samples, and a [`Layout`] that names their axes. [`read_image`],
//! [`read_labels`] and [`read_volume`] also settle what each axis means to a command. An [`Output`]
//! is checked before the work starts and written after it. This crate is internal to zerun.

#![forbid(unsafe_code)]

mod arrange;
mod array;
mod draft;
mod error;
mod input;
mod jpeg;
mod layout;
mod npy;
mod nrrd;
mod output;
mod png;
mod role;
mod sample;
mod statistics;
mod tiff;

pub use array::Array;
pub use draft::{Destination, remove_drafts_and};
pub use error::{Error, Problem};
pub use input::{read, read_image, read_labels, read_volume};
pub use layout::{Axis, Layout};
pub use output::{Format, Output};
pub use sample::{Sample, SampleType};
pub use statistics::{Number, Statistics};
