//! Reads and writes the image and volume files of the zerun command.
//!
//! [`read`] gives an [`Array`]: samples, and a [`Layout`] that holds all that they mean. Every
//! reader fills a layout, and every writer keeps what its format can. [`read_as`] also settles what
//! each axis means to a command. An [`Output`] is checked before the work starts and written after
//! it. This crate is internal to zerun.

#![forbid(unsafe_code)]

mod annotations;
mod arrange;
mod array;
mod colours;
mod convert;
mod derive;
mod draft;
mod error;
mod exif_data;
mod foreign;
mod geometry;
mod input;
mod jpeg;
mod layout;
mod losses;
mod nifti;
mod npy;
mod nrrd;
mod output;
mod png;
mod role;
mod sample;
mod scale;
mod statistics;
mod tiff;
mod units;

pub use array::Array;
pub use derive::Resampling;
pub use draft::{Destination, remove_drafts_and};
pub use error::{Error, Problem};
pub use geometry::Geometry;
pub use input::{read, read_as};
pub use layout::{Axis, Layout, TimeStep};
pub use output::{Encoding, Format, Output};
pub use role::{AxisNames, Role};
pub use sample::Sample;
pub use scale::Scale;
pub use statistics::{Number, Statistics};
pub use zerun_types::Scalar;
